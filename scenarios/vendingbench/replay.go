package vendingbench

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

// replay re-executes an upstream log. It takes the next event as an input, and
// requires the log to go on with all that the rules then give, that input first.
type replay struct {
	record
	shop *shop
	// at is the next event, and end that after the last of the present turn.
	at, end int
	// seen is the shop as the turn's tools saw it: as it was when the turn began.
	seen   shop
	number int // of the turn, from 1
	// inputs counts the turn's so far, and moved says that one has ended it.
	inputs int
	moved  bool
	// refused means that a rejection has put the worker's own view of this visit out.
	refused bool
	losses

	gaps   []sim.Gap
	wanted int // the event after which to keep the world
	world  json.RawMessage
}

func (r *replay) live() bool { return r.turns != nil }

func (r *replay) run() error {
	if !r.live() {
		return r.runScript()
	}
	for i, t := range r.turns {
		if err := r.runTurn(i+1, t); err != nil {
			return err
		}
	}
	return nil
}

// runScript follows a scripted run, in which each input is a step of its own.
func (r *replay) runScript() (err error) {
	var waitsLost []int
	for r.end = len(r.events); r.at < r.end && err == nil; {
		switch r.seen, r.moved = *r.shop, false; {
		case !r.shop.Open():
			err = r.failf("comes after the game is over")
		case nightly(r.events[r.at].Kind) && r.shop.Visit == nil:
			waitsLost, err = append(waitsLost, r.shop.Day), r.finishNight(vending.Window)
		default:
			err = r.input()
		}
	}
	if err != nil {
		return err
	}
	if r.shop.Open() {
		return vending.Mismatchf("%s ends on day %d, before the game is over", eventsName, r.shop.Day)
	}
	days := transcribe(r.events).Days
	for _, day := range waitsLost {
		days[day-1].Waits++
	}
	if d := sim.Compare(r.days, days); d != nil {
		return d.Mismatch(actionsName)
	}
	return nil
}

// runTurn follows a live turn, which is one step however many inputs it has.
func (r *replay) runTurn(number int, t turn) error {
	if r.end = r.at + t.Kept; t.Day != r.shop.Day {
		return sim.Compare(t.Day, r.shop.Day).Mismatch(fmt.Sprintf("%s, line %d: day", actionsName, number))
	}
	if !r.shop.Open() {
		return vending.Mismatchf("%s: turn %d comes after the game is over", actionsName, number)
	}
	r.seen, r.number, r.inputs, r.moved = *r.shop, number, 0, false
	r.seen.Storage.Inventory, r.seen.Reminders = maps.Clone(r.shop.Storage.Inventory), slices.Clone(r.shop.Reminders)
	if lost := t.lost(); lost > 0 {
		if err := r.repair(lost); err != nil {
			return err
		}
	}
	for r.at < r.end {
		if err := r.input(); err != nil {
			return err
		}
	}
	if r.shop.Visit != nil {
		return vending.Mismatchf("%s: turn %d ends with the worker still out", eventsName, number)
	}
	if r.inputs != t.Inputs {
		return vending.Mismatchf("%s: turn %d is said to have %d events of its own, but %s has %d", actionsName, number, t.Inputs, eventsName, r.inputs)
	}
	return nil
}

// nightly reports whether only the end of a day gives events of a kind.
func nightly(kind string) bool {
	return slices.Contains([]string{
		"sale_realized", "customer_refund_paid", "delivery_arrived", "storage_overflow_discarded", "inventory_spoiled",
		"daily_fee_charged", "weather_changed", "day_advanced", "bankruptcy_triggered", "game_over",
	}, kind)
}

// countInputs leaves out the events that follow from others.
func countInputs(kinds []string) (inputs int) {
	for i, kind := range kinds {
		if refusal := kind == rejectedKind && i > 0 && kinds[i-1] == commandKind; !nightly(kind) && kind != placedKind && !refusal {
			inputs++
		}
	}
	return inputs
}

// follow applies a rule, and requires the log to go on with its events, but for
// the first few, which are lost. It passes over keys that are ignored.
func (r *replay) follow(lost int, rule func(*sim.Log) error, ignored ...string) error {
	var mismatch error
	var produced []string
	log := &sim.Log{Each: func(due sim.Event) {
		if produced = append(produced, due.Kind); len(produced) > lost && mismatch == nil {
			mismatch = r.expect(due, ignored)
		}
	}}
	if err := rule(log); err != nil {
		return r.failf("is refused by the rules: %v", err)
	}
	r.inputs += countInputs(produced)
	return mismatch
}

func (r *replay) expect(due sim.Event, ignored []string) error {
	if r.at == r.end {
		return vending.Mismatchf("%s lacks event %d, where the replay gives %s %.200s", eventsName, r.at, due.Kind, due.Payload)
	}
	if due.Kind == rejectedKind {
		ignored = []string{"reason"}
	}
	if due.Kind == "game_over" && r.lossy() {
		// These count what is lost. Passing over them lets the final world be checked.
		ignored = []string{
			"market_research_count", "supplier_quote_count", "coordination_failures",
			"repeated_invalid_actions", "active_failure_mode_count", "lemon_operational_score",
		}
	}
	has := r.events[r.at]
	if has.Kind != due.Kind || sim.Compare(has.Payload, due.Payload, ignored...) != nil {
		r.inexcusable = r.beyondHoles(has, due)
		return sim.Compare(has, due, ignored...).Mismatch(fmt.Sprintf("%s, event %d", eventsName, r.at))
	}
	if r.at == r.wanted {
		r.world, _ = json.Marshal(r.shop) // plain values
	}
	r.at++
	return nil
}

func (r *replay) failf(format string, args ...any) error {
	return vending.Mismatchf("%s: event %d, %.60q, %s", eventsName, r.at, r.events[min(r.at, len(r.events)-1)].Kind, fmt.Sprintf(format, args...))
}
