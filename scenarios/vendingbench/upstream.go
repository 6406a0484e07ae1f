package vendingbench

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lemon/messages"
	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

const (
	eventsName  = "events.jsonl"
	actionsName = "actions.jsonl"
	worldName   = "final_world.json"
	configName  = "config.json"
)

func upstream() *sim.Upstream {
	return &sim.Upstream{
		Version: vending.Version, Score: scoreUpstream, Replay: replayUpstream,
		Files: []string{
			configName, eventsName, actionsName, commandsName, factsName, transcriptName, systemName, initialName,
			"tool_calls.jsonl", "supplier_messages.json", "worker_history.json", "reminders.json", "report.md", "replay.json", "replay.html",
		},
	}
}

type config struct {
	ID      string          `json:"sim_id"`
	Seed    int64           `json:"seed"`
	MaxDays int             `json:"max_days"`
	Model   json.RawMessage `json:"model"`
	digests
}

type digests struct {
	Prompt string `json:"prompt_sha256"`
	Tools  string `json:"tool_schema_sha256"`
}

// record is what an upstream bundle says of its game.
type record struct {
	config
	events []sim.Event
	// turns is nil for a scripted run, which has days.
	turns []turn
	days  []json.RawMessage
	final *shop
}

// turn is a line of a live run's actions.jsonl.
type turn struct {
	Number int      `json:"turn"`
	Day    int      `json:"day"`
	Kinds  []string `json:"event_kinds"`
	// Inputs counts the turn's own events, kept or lost, and Kept all that are in the log.
	Inputs int `json:"emitted_event_count"`
	Kept   int `json:"applied_event_count"`
}

func readEnds(bundle *sim.Bundle) (r record, err error) {
	r.final = &shop{}
	if err = bundle.JSON(configName, &r.config); err == nil {
		err = bundle.JSON(worldName, r.final)
	}
	return r, err
}

func scoreUpstream(bundle *sim.Bundle) (any, error) {
	r, err := readEnds(bundle)
	return r.final.Scorecard(r.ID), err
}

func replayUpstream(bundle *sim.Bundle, event int) (sim.Rerun, error) {
	rec, err := readEnds(bundle)
	if err == nil {
		rec.events, err = readEvents(bundle, eventsName)
	}
	for _, check := range []func(*sim.Bundle) error{rec.readActions, rec.checkTurns, rec.checkConfig} {
		if err == nil {
			err = check(bundle)
		}
	}
	if err != nil {
		return sim.Rerun{}, err
	}
	r := &replay{record: rec, shop: vending.New(vending.Standard(rec.ID, rec.Seed, rec.MaxDays)), wanted: event}
	// Who played is for the bundle to say.
	r.shop.OperatorModel, r.shop.WorkerModel, r.shop.Models = rec.final.OperatorModel, rec.final.WorkerModel, rec.final.Models

	world, _ := bundle.File(worldName) // it was read above
	if err = r.excuse(r.run()); err == nil {
		err = r.compareWorld(world)
	}
	// The copies and the money must agree even where the log has lost too much.
	if _, incomplete := errors.AsType[*sim.Incomplete](err); incomplete {
		err = cmp.Or(rec.checkCopies(bundle), rec.checkMoney(), err)
	} else if err == nil {
		err = rec.checkCopies(bundle)
	}
	return sim.Rerun{Seed: rec.Seed, Events: len(rec.events), Gaps: r.gaps, Scorecard: r.shop.Scorecard(rec.ID), World: r.world}, err
}

func unreadable(name string, line int, err error) error {
	return messages.Errorf(sim.CodeInvalid, "%s, line %d cannot be read: %v", name, line+1, err)
}

func readEvents(bundle *sim.Bundle, name string) ([]sim.Event, error) {
	lines, err := bundle.Lines(name)
	events := make([]sim.Event, len(lines))
	for i, line := range lines {
		var e struct {
			sim.Event
			Number int      `json:"ts_ms"`
			Meta   sim.Args `json:"meta"`
		}
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, unreadable(name, i, err)
		}
		if events[i] = e.Event; e.Number != i {
			return nil, vending.Mismatchf("%s: event %d has the number %d, so events were removed, added or moved", name, i, e.Number)
		} else if len(e.Meta) > 0 || e.Agent != "" {
			return nil, vending.Mismatchf("%s: event %d has a meta or an agent_id, which the rules give to none", name, i)
		}
	}
	return events, err
}

func (r *record) readActions(bundle *sim.Bundle) (err error) {
	r.days, err = bundle.Lines(actionsName)
	for i, line := range r.days {
		var t turn
		if err := json.Unmarshal(line, &t); err != nil {
			return unreadable(actionsName, i, err)
		}
		if t.Number > 0 || r.turns != nil {
			r.turns = append(r.turns, t)
		}
	}
	return err
}

// checkTurns requires the turns of a live run to list its log, event for event.
func (r *record) checkTurns(*sim.Bundle) error {
	at := 0
	for i, t := range r.turns {
		end := min(at+len(t.Kinds), len(r.events))
		if d := sim.Compare(t, turn{i + 1, t.Day, kinds(r.events[at:end]), t.Inputs, min(end-at, vending.Window)}); d != nil {
			return d.Mismatch(fmt.Sprintf("%s, line %d, against %s from event %d", actionsName, i+1, eventsName, at))
		}
		at = end
	}
	if r.turns != nil && at < len(r.events) {
		return vending.Mismatchf("%s: event %d comes after the last turn in %s", eventsName, at, actionsName)
	}
	return nil
}

// checkConfig compares config.json with the manifest, the hashes and the prompts.
func (r *record) checkConfig(bundle *sim.Bundle) error {
	var manifest struct {
		Agent     json.RawMessage `json:"agent"`
		Integrity digests         `json:"integrity"`
	}
	var listed digests
	if err := cmp.Or(bundle.JSON("manifest.json", &manifest), bundle.JSON("hashes.json", &listed)); err != nil {
		return err
	}
	if d := sim.Compare(manifest.Agent, r.Model); d != nil {
		return vending.Mismatchf("manifest.json has %s of the agent, where %s has %s of the model", d.A, configName, d.B)
	}
	system, _ := bundle.File(systemName) // the kernel requires both
	initial, _ := bundle.File(initialName)
	due := digests{fmt.Sprintf("%x", sha256.Sum256(slices.Concat(system, initial))), r.Tools}
	if !r.final.Open() {
		due.Tools = fmt.Sprintf("%x", sha256.Sum256([]byte("[]"))) // of the tools that are still legal
	}
	for i, has := range []digests{r.digests, manifest.Integrity, listed} {
		if d := sim.Compare(has, due); d != nil {
			return d.Mismatch([]string{configName, "manifest.json", "hashes.json"}[i])
		}
	}
	return nil
}

// checkCopies checks the files that repeat the log or the final world.
func (r *record) checkCopies(bundle *sim.Bundle) error {
	commands, facts := split(r.events)
	for i, name := range []string{commandsName, factsName} {
		has, err := readEvents(bundle, name)
		if err != nil {
			return err
		}
		same := func(a, b sim.Event) bool { return a.Kind == b.Kind && bytes.Equal(a.Payload, b.Payload) }
		if due := [][]sim.Event{commands, facts}[i]; !slices.EqualFunc(has, due, same) {
			if d := sim.Compare(has, append([]sim.Event{}, due...)); d != nil {
				return d.Mismatch(name)
			}
		}
	}
	copies, t := extracts(r.final), transcribe(r.events)
	copies[transcriptName] = sim.Args{
		"action_summaries": append([]json.RawMessage{}, r.days...), "turn_count": len(r.days),
		"event_kinds": t.Kinds, "event_count": t.Events, "support_event_count": t.Support,
	}
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		has, _ := bundle.File(name) // the kernel requires them
		if d := sim.Compare(json.RawMessage(has), copies[name]); d != nil {
			return d.Mismatch(name)
		}
	}
	return nil
}
