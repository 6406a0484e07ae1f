package suite

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lemon/scenarios/sim"
)

func TestTheBytesDoNotDependOnParallelism(t *testing.T) {
	one, many := &Runner{Parallel: 1}, &Runner{Parallel: 9}
	play(t, one, spec(t, noughts))
	play(t, many, spec(t, noughts))
	files := contents(t, one.Out)
	if !maps.Equal(files, contents(t, many.Out)) {
		t.Error("the folders differ")
	}
	if !strings.Contains(files["runs/first_free/3/config.json"], `"suite_tic_tac_toe_first_free_3"`) {
		t.Error("the run is not where upstream has it")
	}
	for name, data := range files {
		if strings.Contains(data, "hunter2") || strings.Contains(data, "someone") || strings.Contains(data, one.Out) || name[0] == '.' {
			t.Errorf("%s holds what is private", name)
		}
	}
}

func TestAKilledSuiteResumesWithoutPayingTwice(t *testing.T) {
	// A copy that is taken within a decision is what a kill would leave.
	h, paid := &host{}, map[string]int64{}
	whole := &Runner{Host: h, Out: filepath.Join(t.TempDir(), "out")}
	h.before = func(int64, *sim.Decision) error {
		if n := h.decisions.Load(); n%3 == 1 {
			paid[clone(t, whole.Out)] = n
		}
		return nil
	}
	play(t, whole, spec(t, noughts))
	for killed, n := range paid {
		again := &host{}
		play(t, &Runner{Host: again, Out: killed, Resume: true}, spec(t, noughts))
		if n+again.decisions.Load() != h.decisions.Load() || !maps.Equal(contents(t, killed), contents(t, whole.Out)) {
			t.Errorf("killed after %d of %d decisions, it made %d more, or wrote other bytes", n, h.decisions.Load(), again.decisions.Load())
		}
	}
	if len(paid) < 3 {
		t.Errorf("only %d kills were tried", len(paid))
	}
}

func TestTheLimitOnCostSpansGamesAndResumes(t *testing.T) {
	h := &host{}
	r := &Runner{Host: h, Resume: true}
	for _, limit := range []int64{2, 2, 7} {
		r.MaxCostUSD = float64(limit)
		if wantError(t, play(t, r, spec(t, noughts)).Short, "raise that"); h.decisions.Load() != limit {
			t.Fatalf("$%d is spent of $%d", h.decisions.Load(), limit)
		}
	}
	if r.MaxCostUSD = 100; play(t, r, spec(t, noughts)).Short != nil {
		t.Error("it does not finish")
	}
}

func TestAFolderIsNotOverwritten(t *testing.T) {
	r := &Runner{}
	play(t, r, spec(t, noughts))
	before := contents(t, r.Out)
	_, err := r.Run(t.Context(), spec(t, noughts))
	wantError(t, err, "add --resume")
	r.Resume = true
	_, err = r.Run(t.Context(), spec(t, strings.Replace(noughts, "1, 2]", "1, 4]", 1)))
	wantError(t, err, "another spec, whose seeds[2] is 2 and not 4")
	held, err := openFolder(r.Out)
	check(t, err)
	_, err = r.Run(t.Context(), spec(t, noughts))
	wantError(t, err, "another process")
	if held.close(); !maps.Equal(before, contents(t, r.Out)) {
		t.Error("the folder has changed")
	}
	check(t, os.Remove(filepath.Join(r.Out, suiteName)))
	_, err = r.Run(t.Context(), spec(t, noughts))
	wantError(t, err, "has no suite.json to resume")
}

func TestFailingSeedsNeverRaisesARankOrARating(t *testing.T) {
	const name = "first free"
	// Its seeds are of mixed fortune, so failing some of them raises its mean.
	text := strings.Replace(noughts, "[3, 1, 2]", "[1, 2, 3, 4, 5, 6]", 1)
	var honest, rated Row
	raised := false
	for failing := range int64(7) {
		r := &Runner{Host: &host{before: func(seed int64, _ *sim.Decision) error {
			if seed == failing {
				return errors.New("cannot reach /home/someone/socket")
			}
			return nil
		}}}
		result := play(t, r, spec(t, text))
		ratings, err := checker.Rate(t.Context(), []string{r.Out}, "")
		if check(t, err); failing == 0 {
			honest, rated = row(result, name), row(ratings, name)
			continue
		}
		raised = raised || *row(result, name).point > *honest.point
		if got := row(ratings, name); row(result, name).Rank != 3 || got.Rank < rated.Rank || *got.point > *rated.point {
			t.Errorf("failing seed %d gives %+v and %+v", failing, row(result, name), got)
		}
		checked, err := checker.Verify(t.Context(), r.Out)
		if check(t, err); checked.Level != Unfinished || checked.Short == nil || result.Short == nil {
			t.Errorf("a suite with a failure is %s", checked.Level)
		}
		if files := contents(t, r.Out); !strings.Contains(files["leaderboard.html"], playerFailed) || strings.Contains(files[suiteName], "someone") {
			t.Error("the failure is hidden, or shows a path")
		}
	}
	if !raised {
		t.Error("no failure raised the mean, so nothing was tested")
	}
}

func TestANameStaysText(t *testing.T) {
	r := &Runner{}
	play(t, r, spec(t, strings.Replace(noughts, "first free", "<script>|[a](https://b) __c__ d_e", 1)))
	files := contents(t, r.Out)
	if page := files["leaderboard.html"]; strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;|") || strings.Contains(page, "Zgotmpl") {
		t.Error(page)
	}
	if page := files["leaderboard.md"]; !strings.Contains(page, `| \<script\>\|\[a\](https:/\/b) \_\_c\_\_ d_e |`) {
		t.Error(page)
	}
}
