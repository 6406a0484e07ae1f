package sim_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"lemon/messages"
	"lemon/scenarios/sim"
)

var errOutage = errors.New("the provider is down")

// counting is a stepper that lists the decisions it is asked for.
func counting(asked *[]int) player {
	return func(d *sim.Decision) error {
		*asked = append(*asked, d.Number)
		return stepper(d)
	}
}

// pausedGame stops in decision 5, after a call, and returns its journal.
func pausedGame(t *testing.T, out string) string {
	t.Helper()
	err := try(t, match(out, opening(stepper, stepper, calling("say", sim.Args{"text": "lost"}, errOutage))))
	fails(t, err, sim.CodePaused, "decision 5: acme:swift, as Ann: the provider is down")
	if _, absent := os.Stat(out); !errors.Is(err, errOutage) || absent == nil {
		t.Fatalf("the cause is lost from %v, or there is a bundle", err)
	}
	return read(t, out+".partial")["journal.jsonl"]
}

func TestAPausedGameResumesToTheSameBytes(t *testing.T) {
	out := newOut(t)
	pausedGame(t, out)
	fails(t, try(t, match(out, stepper)), messages.CodeUsage, "add --resume")

	var asked []int
	var progress sim.Progress
	m := resumed(match(out, counting(&asked)))
	m.Progress = func(p sim.Progress) { progress = p }
	play(t, newRace(), m)
	read(t, out).mustEqual(t, played(t, stepper))
	if !slices.Equal(asked, []int{5, 7}) || progress != (sim.Progress{Moment: "Lap 4", Decisions: 7, SpentUSD: 1.25}) {
		t.Errorf("it asked for %v, and ended at %+v", asked, progress)
	}
	if _, err := os.Stat(out + ".partial"); err == nil {
		t.Error("the journal is left")
	}
}

func TestAJournalCutAnywhereResumes(t *testing.T) {
	journal, want := pausedGame(t, newOut(t)), played(t, stepper)
	end := 0
	for line := range strings.Lines(journal) {
		for _, cut := range []int{end, end + len(line)/2, end + len(line) - 1} {
			out, whole := newOut(t), journal[:end]
			files{"journal.jsonl": journal[:cut]}.write(t, out+".partial")
			// The second pause shows that nothing was added to the cut line.
			fails(t, try(t, resumed(match(out, failing(errOutage)))), sim.CodePaused, "provider")
			var asked []int
			play(t, newRace(), resumed(match(out, counting(&asked))))
			if read(t, out).mustEqual(t, want); len(asked) != 4-strings.Count(whole, `{"actions"`) {
				t.Errorf("cut at %d, it asked for %v", cut, asked)
			}
		}
		end += len(line)
	}
}

func TestAJournalThatDoesNotFitIsRefusedAndKept(t *testing.T) {
	journal := pausedGame(t, newOut(t))
	for name, c := range map[string]struct{ old, now, code, want string }{
		"another seed":    {`"seed":7`, `"seed":8`, messages.CodeUsage, "another game, whose seed is 8 and not 7"},
		"another player":  {"acme:swift", "acme:slow", messages.CodeUsage, "seats[0].name"},
		"another setting": {`"goal":4`, `"goal":5`, messages.CodeUsage, "settings.goal"},
		"damaged":         {`{"actions":[{"turn":2`, `{"act`, sim.CodeInvalid, "damaged after decision 1"},
		"edited":          {`"steps":1`, `"steps":7`, sim.CodeMismatch, "decision 1"},
	} {
		t.Run(name, func(t *testing.T) {
			out, work := newOut(t), files{"journal.jsonl": strings.Replace(journal, c.old, c.now, 1) + `{"cut`}
			work.write(t, out+".partial")
			fails(t, try(t, resumed(match(out, stepper))), c.code, c.want)
			read(t, out+".partial").mustEqual(t, work)
		})
	}
}

func TestMaxCostPausesAndCountsEarlierSpending(t *testing.T) {
	var asked []int
	m := resumed(match(newOut(t), counting(&asked)))
	m.MaxCostUSD = 0.5
	for range 2 {
		fails(t, try(t, m), sim.CodePaused, "decision 5: it has cost $0.5000")
	}
	m.MaxCostUSD = 0.8
	play(t, newRace(), m)
	if read(t, m.Out).mustEqual(t, played(t, stepper)); !slices.Equal(asked, []int{1, 3, 5, 7}) {
		t.Errorf("it asked for %v", asked)
	}
}

func TestAnInterruptIsNeverATimeout(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out := newOut(t)
	_, err := newRace().Play(ctx, match(out, opening(stepper, func(*sim.Decision) error {
		cancel()
		return sim.ErrTimeout
	})))
	fails(t, err, sim.CodePaused, "decision 3")
	play(t, newRace(), resumed(match(out, stepper)))
	read(t, out).mustEqual(t, played(t, stepper))
}

func TestStrikesLastThroughAPause(t *testing.T) {
	out, silent := newOut(t), failing(nil)
	fails(t, try(t, match(out, opening(silent, silent, failing(errOutage)))), sim.CodePaused, "decision 3")
	play(t, newRace(), resumed(match(out, opening(silent))))
	read(t, out).mustEqual(t, played(t, opening(silent, silent, silent)))
}

func TestResumeOfAFinishedGamePlaysNothing(t *testing.T) {
	for _, out := range []string{newOut(t), newOut(t) + ".tar.gz"} {
		first := play(t, newRace(), match(out, stepper))
		m := resumed(match(out, failing(errOutage)))
		if d := sim.Compare(first, play(t, newRace(), m)); d != nil {
			t.Errorf("%+v", d)
		}
		m.Setup.Seed++
		fails(t, try(t, m), messages.CodeUsage, "another game, whose seed is 7 and not 8")
	}
	edited := played(t, stepper)
	edited["scorecard.json"] = "{}"
	fails(t, try(t, resumed(match(edited.write(t, newOut(t)), stepper))), sim.CodeMismatch, "scorecard.json was cut or edited")
}
