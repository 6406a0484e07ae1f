package suite

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lemon/scenarios/sim"
)

func TestVerifyCatchesEachEdit(t *testing.T) {
	r, other := &Runner{}, &Runner{}
	play(t, r, spec(t, noughts))
	play(t, other, spec(t, strings.Replace(noughts, `opponent = "random"`, "", 1)))
	before := contents(t, r.Out)
	result, err := checker.Verify(t.Context(), r.Out)
	if check(t, err); result.Level != sim.Replayed || result.Short != nil || result.Warnings != nil || !maps.Equal(before, contents(t, r.Out)) {
		t.Fatalf("got %+v, or the folder has changed", result)
	}
	const victim = "runs/random/1"
	replace := func(with string) func(*testing.T) {
		return func(t *testing.T) { check(t, cmp.Or(os.RemoveAll(victim), os.CopyFS(victim, os.DirFS(with)))) }
	}
	inIndex := func(from, to string) func(*testing.T) { return func(t *testing.T) { edit(t, suiteName, from, to) } }
	for want, change := range map[string]func(*testing.T){
		"rankings[0].rank is recorded as 7":         inIndex(`"rank": 1`, `"rank": 7`),
		`"../random/1", which leaves the folder`:    inIndex(victim, "../random/1"),
		`omits the seed 1 of "random"`:              inIndex(victim, "runs/random/2"),
		`omits the game in "runs/first_free/1"`:     inIndex("\n      1,", ""),
		"upgrade Lemon":                             inIndex("suite.v1", "suite.v2"),
		"cannot be read":                            inIndex(`"runs"`, `runs`),
		"seed is \"2\", but it is filed under":      replace("runs/random/2"),
		`ID is "suite_tic_tac_toe_perfect_1"`:       replace("runs/perfect/1"),
		`player of O is "scripted perfect"`:         replace(filepath.Join(other.Out, victim)),
		"no bundle in " + victim:                    func(t *testing.T) { check(t, os.RemoveAll(victim)) },
		victim + ": events.jsonl was cut or edited": func(t *testing.T) { edit(t, victim+"/events.jsonl", "X", "O") },
		"runs/random is not a plain folder": func(t *testing.T) {
			check(t, cmp.Or(os.RemoveAll("runs/random"), os.Symlink(filepath.Join(r.Out, "runs/random"), "runs/random")))
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Chdir(clone(t, r.Out))
			change(t)
			_, err := checker.Verify(t.Context(), ".")
			wantError(t, err, want)
			_, err = checker.Rate(t.Context(), []string{"."}, "")
			wantError(t, err, want)
		})
	}
	edit(t, filepath.Join(r.Out, "leaderboard.md"), "perfect", "mine")
	if result, err = checker.Verify(t.Context(), r.Out); err != nil || len(result.Warnings) != 1 {
		t.Errorf("an edited page gives %v, %+v", err, result)
	}
}

func TestIdenticalGamesAreRatedOnce(t *testing.T) {
	first, overlapping := &Runner{}, &Runner{}
	play(t, first, spec(t, noughts))
	play(t, overlapping, spec(t, strings.Replace(noughts, "[3, 1, 2]", "[2, 4]", 1)))
	for comparisons, other := range map[string]string{"6": clone(t, first.Out), "8": overlapping.Out} {
		result, err := checker.Rate(t.Context(), []string{first.Out, other}, "")
		if check(t, err); row(result, "perfect").Cells[1] != comparisons || !strings.Contains(strings.Join(result.Warnings, ""), "counted once") {
			t.Errorf("want %s comparisons, got %v and %q", comparisons, row(result, "perfect").Cells, result.Warnings)
		}
	}
}

func TestABundleOfOtherSettingsIsCaught(t *testing.T) {
	const text = "scenario = 'vending_bench'\nseeds = [1]\nsettings.max_days = 2\n[[competitors]]\noffline_strategy = 'baseline'"
	short, long := &Runner{}, &Runner{}
	play(t, short, spec(t, text))
	play(t, long, spec(t, strings.Replace(text, "2", "3", 1)))
	runs := filepath.Join(short.Out, "runs")
	check(t, cmp.Or(os.RemoveAll(runs), os.Rename(filepath.Join(long.Out, "runs"), runs)))
	_, err := checker.Verify(t.Context(), short.Out)
	wantError(t, err, "max_days is 3, but it is filed under 2")
}

func TestUpstreamsSuiteRecomputesAndItsRatingsAreTheSame(t *testing.T) {
	bundles := os.Getenv("LEMON_UPSTREAM_BUNDLES")
	theirs, err := os.ReadFile(filepath.Join(bundles, "ratings_vb_ci", "ratings.json"))
	if err != nil {
		t.Skip("set LEMON_UPSTREAM_BUNDLES to a folder with upstream's suite_vb_ci and ratings_vb_ci")
	}
	dir, out := clone(t, filepath.Join(bundles, "suite_vb_ci")), t.TempDir()
	result, err := checker.Rate(t.Context(), []string{dir, dir + "/"}, out)
	check(t, err)
	if d := sim.Compare(json.RawMessage(theirs), json.RawMessage(contents(t, out)["ratings.json"]), "intervals"); d != nil || result.Level != sim.Replayed {
		t.Errorf("%s, %+v", result.Level, d)
	}
	edit(t, filepath.Join(dir, suiteName), `"mean": 710.`, `"mean": 910.`)
	_, err = checker.Verify(t.Context(), dir)
	wantError(t, err, "rankings[1].mean is recorded as 910.81")
}
