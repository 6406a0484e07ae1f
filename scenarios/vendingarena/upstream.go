package vendingarena

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

const finalName = "final_world.json"

// wording has the keys whose text upstream's scripts word differently from ours.
var wording = []string{"instructions", "summary", "subject", "body", "memo", "proposal", "description"}

func upstream() *sim.Upstream {
	return &sim.Upstream{
		Version: vending.Version, Files: []string{worldName, scorecardName, eventsName, actionsName, reportName}, Replay: replayUpstream,
		Score: func(bundle *sim.Bundle) (any, error) {
			w, err := readWorld(bundle)
			if err != nil {
				return nil, err
			}
			return w.score(), nil
		},
	}
}

func readWorld(bundle *sim.Bundle) (*world, error) {
	for _, pair := range [][2]string{{worldName, finalName}, {scorecardName, "scorecard.json"}} {
		one, _ := bundle.File(pair[0]) // the kernel requires all four
		if other, _ := bundle.File(pair[1]); !bytes.Equal(one, other) {
			if d := sim.Compare(json.RawMessage(other), json.RawMessage(one)); d != nil {
				return nil, vending.Mismatchf("%s has %s at %q, where its copy %s has %s", pair[1], d.A, d.Path, pair[0], d.B)
			}
		}
	}
	w := &world{}
	if err := bundle.JSON(finalName, w); err != nil {
		return nil, err
	}
	if len(w.Agents) == 0 || slices.ContainsFunc(w.Agents, func(a *agent) bool { return a == nil || a.Shop == nil }) {
		return nil, vending.Mismatchf("%s: arena_agents lacks the operators' worlds", finalName)
	}
	return w, nil
}

// replayUpstream plays a scripted arena again. Upstream has one script, the
// baseline, so the seats and the seed give the whole game.
func replayUpstream(bundle *sim.Bundle, event int) (sim.Rerun, error) {
	final, err := readWorld(bundle)
	if err != nil {
		return sim.Rerun{}, err
	}
	if slices.ContainsFunc(final.Agents, func(a *agent) bool { return a.Shop.OperatorModel != nil }) {
		return sim.Rerun{}, cmp.Or[error](checkLive(bundle, final), &sim.Incomplete{Why: "the arena is one of upstream's live ones, whose rules for dealings Lemon does not have"})
	}
	// The operators are listed by rank, and their seeds give the order of their seats.
	slices.SortStableFunc(final.Agents, func(a, b *agent) int { return cmp.Compare(a.Shop.Seed, b.Shop.Seed) })
	var seats []vending.Peer
	for _, a := range final.Agents {
		if slices.ContainsFunc(seats, func(p vending.Peer) bool { return p.ID == a.ID }) {
			return sim.Rerun{}, vending.Mismatchf("%s has the operator %.60q twice", finalName, a.ID)
		}
		seats = append(seats, a.Peer)
	}
	r := &replay{world: newWorld(vending.Standard(final.ID, final.Agents[0].Shop.Seed, final.MaxDays), seats), wanted: event}
	r.lines, _ = bundle.Lines(eventsName) // the kernel requires it
	if err = r.run(); err == nil {
		err = r.compareWorld(bundle)
	}
	// Upstream's manifest has the winner's seed.
	r.Seed, r.Events, r.Scorecard = r.shop(r.ranks()[0].ID).Seed, len(r.lines), r.score()
	return r.Rerun, err
}

type replay struct {
	*world
	sim.Rerun
	lines  []json.RawMessage
	kept   []sim.Event // the events that have agreed so far
	wanted int
}

func (r *replay) run() error {
	for turn, playing := r.next(); playing; turn, playing = r.next() {
		tools := r.tools(turn)
		for _, call := range baseline(r.world, turn, nil) {
			log := &sim.Log{}
			tool := tools[slices.IndexFunc(tools, func(t sim.Tool) bool { return t.Name == call.Name })]
			if _, err := tool.Do(call.Args, log); err != nil {
				return err
			}
			if err := r.expect(log.Events()); err != nil {
				return err
			}
		}
	}
	if len(r.kept) < len(r.lines) {
		return vending.Mismatchf("%s: event %d comes after the game is over", eventsName, len(r.kept))
	}
	return nil
}

// expect requires the log to go on with what upstream keeps of one step.
func (r *replay) expect(events []sim.Event) error {
	events = slices.DeleteFunc(events, func(e sim.Event) bool { return e.Kind == finishedKind })
	if lost := len(slices.DeleteFunc(slices.Clone(events), isDealing)) - vending.Window; lost > 0 {
		r.Gaps = append(r.Gaps, sim.Gap{Event: len(r.kept), Repair: fmt.Sprintf("ended a day of %s, whose first %d event(s) are lost", events[0].Agent, lost)})
		events = events[lost:]
	}
	for _, e := range events {
		at := len(r.kept)
		var has json.RawMessage
		if at < len(r.lines) {
			has = r.lines[at]
		}
		if d := sim.Compare(has, asUpstream(e, at), wording...); d != nil {
			return d.Mismatch(fmt.Sprintf("%s, event %d", eventsName, at))
		}
		if r.kept = append(r.kept, e); at == r.wanted {
			r.World, _ = json.Marshal(r.world) // plain values
		}
	}
	return nil
}

// asUpstream returns a line of upstream's log, in which dealings have no envelope.
func asUpstream(e sim.Event, number int) any {
	if !isDealing(e) {
		return sim.Args{"agent_id": e.Agent, "kind": e.Kind, "payload": e.Payload, "meta": struct{}{}, "ts_ms": number}
	}
	d := dealing{Kind: e.Kind}
	_ = json.Unmarshal(e.Payload, &d) // it was made from one
	return d
}

// actions returns upstream's: each day's workdays, then its dealings but for messages.
func (r *replay) actions() (all []any) {
	days := workdays(r.kept)
	for _, e := range r.kept {
		if e.Kind == "day_advanced" {
			all, days = append(all, days[0]), days[1:]
		} else if isDealing(e) && e.Kind != "arena_message_sent" {
			all = append(all, asUpstream(e, 0))
		}
	}
	return all
}

func (r *replay) compareWorld(bundle *sim.Bundle) error {
	var agents []sim.Args
	for _, rank := range r.Leaderboard {
		s := r.shop(rank.ID)
		card := s.Performance()
		agents = append(agents, sim.Args{
			"id": s.ID, "name": s.Name, "status": s.Status, "day_number": s.Day, "money_balance": s.Bank, "net_worth": s.NetWorth(),
			"units_sold": card["units_sold"], "supplier_incidents": len(s.Incidents), "machine": s.Machine, "storage": s.Storage, "world": s, "scorecard": card,
		})
	}
	actions := r.actions()
	due := struct {
		*world
		Agents  []sim.Args        `json:"arena_agents"`
		Turns   int               `json:"turn_count"`
		Events  []json.RawMessage `json:"arena_events"`
		Actions []any             `json:"arena_actions"`
	}{r.world, agents, r.Day, r.lines, actions}
	has, _ := bundle.File(finalName) // it was read before
	if d := sim.Compare(json.RawMessage(has), due, append(wording, "ts_ms", "arena_offers")...); d != nil {
		return d.Mismatch(finalName)
	}
	lines, _ := bundle.Lines(actionsName)
	if d := sim.Compare(lines, actions, wording...); d != nil {
		return d.Mismatch(actionsName)
	}
	return nil
}
