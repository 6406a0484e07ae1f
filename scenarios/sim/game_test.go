package sim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"lemon/messages"
	"lemon/scenarios/sim"
)

func calling(tool string, args sim.Args, then error) player {
	return func(d *sim.Decision) error {
		call(d, tool, args)
		return then
	}
}

func failing(err error) player { return func(*sim.Decision) error { return err } }

func TestWhatADecisionLeavesInTheLog(t *testing.T) {
	silent, illegal, hire := failing(nil), calling("run", sim.Args{"steps": 9}, nil), calling("hire", nil, nil)
	late := fmt.Errorf("after a minute: %w", sim.ErrTimeout)
	for name, c := range map[string]struct {
		ann                              player
		events                           string
		decisions, rejections, fallbacks int
	}{
		"an illegal move is asked for again": {opening(illegal), "action_rejected ran", 5, 1, 0},
		"so is no move":                      {opening(silent), "action_rejected ran", 5, 1, 0},
		"so is an unknown tool":              {opening(calling(strings.Repeat("€", 99), nil, nil)), "action_rejected ran", 5, 1, 0},
		"three strikes":                      {opening(illegal, silent, illegal), "action_rejected action_rejected action_rejected fallback_move ran", 6, 3, 1},
		"a move clears the strikes":          {opening(silent, silent, stepper, silent), "action_rejected action_rejected ran ran action_rejected ran", 7, 3, 0},
		"a timeout keeps what was done":      {opening(calling("say", sim.Args{"text": "hm"}, late)), "said fallback_move ran", 4, 0, 1},
		"a failure after the move is none":   {opening(calling("run", sim.Args{"steps": 1}, errors.New("lost")), calling("run", sim.Args{"steps": 1}, late)), "ran ran ran", 4, 0, 0},
		"a helper may be declined":           {opening(hire, failing(sim.ErrDeclined)), "hired ran", 4, 0, 0},
		"a helper may be played":             {opening(hire, calling("carry", nil, nil)), "hired ran", 5, 0, 0},
		"a helper may time out":              {opening(hire, failing(late)), "hired fallback_move ran", 5, 0, 1},
		"a seat may not be declined":         {opening(failing(sim.ErrDeclined)), "action_rejected ran", 5, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			out := newOut(t)
			used := play(t, newRace(), match(out, c.ann)).Usage
			if kinds := read(t, out).kinds(t); !strings.HasPrefix(kinds, "started "+c.events) {
				t.Errorf("the events are %s", kinds)
			}
			if used.Decisions != c.decisions || used.Rejections != c.rejections || used.Fallbacks != c.fallbacks || *used.CostUSD != 0.25*float64(c.decisions) {
				t.Errorf("the usage is %+v, at $%v", used, *used.CostUSD)
			}
		})
	}
}

func TestAPlayerIsToldOfItsLastRejectionOnly(t *testing.T) {
	var prompts []string
	ann := opening(stepper, stepper, calling("run", sim.Args{"steps": 3}, nil))
	played(t, func(d *sim.Decision) error {
		for _, tool := range d.Tools {
			if tool.Do != nil {
				t.Errorf("%s can be used without a record", tool.Name)
			}
		}
		prompts = append(prompts, d.Prompt())
		return ann(d)
	})
	holds(t, prompts[3], "## Track\n[2 2]\n\n## Memory", "one of: run, hire.", "rejected: that is past the goal")
	if strings.Contains(prompts[2]+prompts[4], "rejected") {
		t.Errorf("the prompts are %q", prompts)
	}
}

func TestADecisionIsBounded(t *testing.T) {
	calls := 0
	bundle := played(t, opening(func(d *sim.Decision) error {
		for over := false; !over; calls++ {
			over = call(d, "memory_list_files", nil).Over
		}
		if late := call(d, "run", sim.Args{"steps": 3}); !late.Rejected || !late.Over {
			t.Errorf("a call after the end gives %+v", late)
		}
		return nil
	}))
	if calls != 128 || !strings.HasPrefix(bundle.kinds(t), "started action_rejected ran") || strings.Contains(bundle["actions.jsonl"], `"steps":3`) {
		t.Errorf("after %d calls the events are %s", calls, bundle.kinds(t))
	}
}

func TestRulesThatEndTheGameOnARejectionGetNoFallback(t *testing.T) {
	out := newOut(t)
	play(t, newRace(func(r *sim.Rules[race]) {
		r.Strikes, r.Rejected = 1, func(w *race, _ sim.Turn) { w.At[1] = w.Goal }
	}), match(out, failing(nil)))
	if kinds := read(t, out).kinds(t); kinds != "started action_rejected" {
		t.Errorf("the events are %s", kinds)
	}
}

func TestABrokenFallbackIsAnError(t *testing.T) {
	for want, calls := range map[string][]sim.Call{"refuse their own fallback": sim.Move("run", nil), "makes no move": nil} {
		s := newRace(func(r *sim.Rules[race]) { r.Fallback = func(*race, sim.Turn) []sim.Call { return calls } })
		_, err := s.Play(t.Context(), match("", failing(sim.ErrTimeout)))
		holds(t, fmt.Sprint(err), want)
	}
}

func TestSeatsAreChecked(t *testing.T) {
	for want, ann := range map[string]sim.Seat{
		"the seats of this game are [Ann Bob]":   {ID: "Cy", Kind: sim.Scripted, Name: "steady"},
		`no strategy "fast"; use steady, random`: {ID: "Ann", Kind: sim.Scripted, Name: "fast"},
		"needs a strategy or a player":           {ID: "Ann", Kind: sim.Model, Name: "acme:swift"},
		`of the kind "human"`:                    {ID: "Ann", Kind: "human", Player: player(stepper)},
	} {
		m := match("", nil)
		m.Seats[0] = ann
		fails(t, try(t, m), messages.CodeUsage, want)
	}
}

func TestOneUnknownCostMakesTheTotalUnknown(t *testing.T) {
	bundle := played(t, opening(stepper, func(d *sim.Decision) error {
		d.Usage.CostUSD = nil
		return stepper(d)
	}))
	holds(t, bundle["usage.json"], `"cost_known?": false`, `"cost_usd": null`, `"input_tokens": 40`, `"model_id": "acme:swift"`)
	holds(t, played(t, nil)["usage.json"], `"cost_known?": true`, `"cost_usd": 0`, `"actors": {}`)
}

func TestMemory(t *testing.T) {
	note := func(d *sim.Decision, tool, path, want string, args sim.Args) {
		t.Helper()
		args["path"] = path
		if got := call(d, "memory_"+tool, args); got != (sim.Result{Text: want}) {
			t.Errorf("%s of %s gives %+v, want %q", tool, path, got, want)
		}
	}
	const full = "Not saved: you may keep 64 files of 16000 characters."
	m := match(newOut(t), opening(func(d *sim.Decision) error {
		note(d, "read_file", "index.md", "There is no such file.", sim.Args{})
		note(d, "write_file", "index.md", "Saved.", sim.Args{"content": "go slow, slow"})
		note(d, "write_file", "../plan", "Saved.", sim.Args{"content": strings.Repeat("é", 16_000)})
		note(d, "patch_file", "index.md", "Saved.", sim.Args{"target": "slow", "replacement": "fast"})
		note(d, "patch_file", "index.md", "The file does not hold that text.", sim.Args{"target": "stop", "replacement": ""})
		note(d, "patch_file", "../plan", full, sim.Args{"target": "é", "replacement": "ee"})
		return calling("hire", nil, nil)(d)
	}, func(d *sim.Decision) error {
		note(d, "list_files", "", "You have no notes.", sim.Args{})
		return sim.ErrDeclined
	}, func(d *sim.Decision) error {
		holds(t, d.Prompt(), "Files: ../plan, index.md\n\nindex.md:\ngo fast, slow")
		note(d, "delete_file", "../plan", "Deleted.", sim.Args{})
		note(d, "list_files", "", "index.md", sim.Args{})
		for n := range 63 {
			note(d, "write_file", fmt.Sprint(n), "Saved.", sim.Args{"content": ""})
		}
		note(d, "write_file", "one more", full, sim.Args{"content": ""})
		note(d, "write_file", "0", "Saved.", sim.Args{"content": "again"})
		note(d, "read_file", "0", "again", sim.Args{})
		return stepper(d)
	}))
	m.Seats[1] = sim.Seat{ID: "Bob", Kind: sim.External, Name: "bot", Player: opening(func(d *sim.Decision) error {
		note(d, "list_files", "", "You have no notes.", sim.Args{})
		return stepper(d)
	})}
	play(t, newRace(), m)
}

func TestAuditFindsLeaksAndBrokenInvariants(t *testing.T) {
	setup := match("", nil).Setup
	check(t, errors.Join(newRace().Audit(setup, "steady"), newRace().Audit(setup, sim.RandomStrategy)))
	for want, change := range map[string]func(*sim.Rules[race]){
		"depends on a secret: view.System": func(r *sim.Rules[race]) {
			r.View = func(w *race, _ sim.Turn) sim.View { return sim.View{System: fmt.Sprint(w.Bump)} }
		},
		"depends on a secret: move[0].arguments.steps": func(r *sim.Rules[race]) {
			r.Strategies[0].Play = func(w *race, _ sim.Turn, _ *sim.Rand) []sim.Call { return sim.Move("run", sim.Args{"steps": w.Bump}) }
		},
		"after decision 1: broken": func(r *sim.Rules[race]) { r.Check = func(*race) error { return errors.New("broken") } },
	} {
		holds(t, fmt.Sprint(newRace(change).Audit(setup, "steady")), want)
	}
}
