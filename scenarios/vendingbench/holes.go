package vendingbench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

// losses is what the repair of holes had to assume.
type losses struct {
	// assumed counts the lost inputs that were taken for lookups.
	assumed int
	// guessedDay is the last day whose clock is a guess, or 0.
	guessedDay int
	// refusals counts the lost rejections that the reports of visits gave back.
	refusals int
	// inexcusable means that the replay has failed on what no lost input changes.
	inexcusable bool
}

// afterHole reports whether the next event is the first that a hole left.
func (r *replay) afterHole() bool { return len(r.gaps) > 0 && r.gaps[len(r.gaps)-1].Event == r.at }

func (r *replay) repaired(format string, args ...any) {
	repair := fmt.Sprintf(format, args...)
	if r.afterHole() {
		r.gaps[len(r.gaps)-1].Repair += "; " + repair
	} else {
		r.gaps = append(r.gaps, sim.Gap{Event: r.at, Repair: repair})
	}
}

// repair makes up for the inputs that a full window has pushed out of a turn.
func (r *replay) repair(lost int) error {
	kept := kinds(r.events[r.at:r.end])
	switch first := kept[0]; {
	case nightly(first):
		return r.repairNight(lost, kept)
	case first == placedKind:
		return r.repairOrder(lost)
	case kept[len(kept)-1] == finishedKind && !slices.Contains(kept, requestKind):
		return r.repairVisit(lost, kept)
	}
	r.assumeLookups(lost, kept)
	return nil
}

// assumeLookups passes over lost inputs, as lookups that change only the clock.
func (r *replay) assumeLookups(lost int, kept []string) {
	if lost == 0 {
		return
	}
	r.inputs, r.assumed = r.inputs+lost, r.assumed+lost
	r.repaired("took %d lost input(s) for lookups", lost)
	least, most := r.shop.Time+3*lost, r.shop.Time+5*lost
	visit, waits := slices.Contains(kept, finishedKind), slices.Contains(kept, waitedKind)
	switch {
	case most >= vending.MinutesPerDay && r.dayOfKept() > r.shop.Day:
		r.repaired("ended day %d by the clock", r.shop.Day)
		r.shop.Night(nil)
		r.guessedDay = r.shop.Day
	case visit && len(r.shop.Reports) < len(r.final.Reports):
		// The visit's report has the time.
		r.shop.Time = min(max(r.final.Reports[len(r.shop.Reports)].Time-vending.VisitMinutes-minutesOf(kept), least), most)
	case waits && !slices.ContainsFunc(kept[:slices.Index(kept, waitedKind)], nightly):
		r.shop.Time = min(most, vending.MinutesPerDay-1-minutesOf(kept))
	default:
		r.shop.Time, r.guessedDay = min(most, vending.MinutesPerDay-1), r.shop.Day
	}
}

// minutesOf returns the time that a turn takes before its move.
func minutesOf(kinds []string) (minutes int) {
	for _, kind := range kinds {
		switch {
		case kind == vending.ResearchedMarket || kind == vending.ResearchedSuppliers:
			minutes += 15
		case kind == "operator_listed_reminders" || kind == "operator_completed_reminder":
			minutes += 3
		case strings.HasPrefix(kind, "operator_"):
			minutes += 5
		}
	}
	return minutes
}

// dayOfKept returns the day on which the rest of the turn is said to begin.
func (r *replay) dayOfKept() int {
	for _, e := range r.events[r.at:r.end] {
		var advance struct {
			From int `json:"from_day"`
		}
		if e.Kind == "day_advanced" && json.Unmarshal(e.Payload, &advance) == nil {
			return advance.From
		}
	}
	if r.number < len(r.turns) {
		return r.turns[r.number].Day
	}
	return r.final.Day
}

// repairNight is for a turn whose kept events start within the end of a day. The
// last lost input began that: a wait, or else a lookup at midnight.
func (r *replay) repairNight(lost int, kept []string) error {
	tail := slices.IndexFunc(kept, func(kind string) bool { return !nightly(kind) })
	if tail >= 0 && r.shop.Time+5*lost < vending.MinutesPerDay {
		r.assumed += lost
		return r.failf("follows no wait, and the clock is short of midnight")
	}
	guessed := r.guessedDay
	r.assumeLookups(lost-1, nil)
	r.guessedDay, r.assumed = guessed, r.assumed+1 // the night resets the clock
	if tail < 0 {
		tail = len(kept)
	}
	return r.finishNight(tail)
}

// finishNight ends a day of which the log has only the last events.
func (r *replay) finishNight(kept int) error {
	// How many are lost is known only afterwards, so they are compared then.
	day, log := r.shop.Day, &sim.Log{}
	r.shop.Night(log)
	lost := len(log.Events()) - kept
	if lost < 0 {
		return r.failf("follows no wait, and the end of day %d has too few events to have pushed one out", day)
	}
	r.repaired("ended day %d, whose wait and first %d event(s) are lost", day, lost)
	r.inputs++
	for _, due := range log.Events()[lost:] {
		if err := r.expect(due, nil); err != nil {
			return err
		}
	}
	return nil
}

// repairOrder prices again an order whose command is lost.
func (r *replay) repairOrder(lost int) error {
	var p payload
	if err := json.Unmarshal(r.events[r.at].Payload, &p); err != nil {
		return r.failf("cannot be read: %v", err)
	}
	r.assumeLookups(lost-1, nil)
	r.repaired("priced again an order whose command is lost")
	r.moved = true
	o := vending.Order{Supplier: p.Supplier, Item: p.Ordered, Quantity: p.Quantity, Negotiated: new(p.Metadata.Discount > 0), RequestID: p.Metadata.RequestID}
	return r.follow(1, func(log *sim.Log) error { r.shop.Place(o, log); return nil })
}

// repairVisit takes the lost start of a visit from the copies in its report.
func (r *replay) repairVisit(lost int, kept []string) error {
	copies, work := r.copies(), slices.Index(kept, finishedKind)
	var p payload
	opening := 2 // the request and the start
	if kept[0] == startedKind {
		opening, work = 1, work-1
		_ = json.Unmarshal(r.events[r.at].Payload, &p) // the event is compared below
	}
	redone := len(copies) - work
	if redone < 0 || opening+redone > lost || opening == 1 && redone > 0 {
		return &sim.Incomplete{Why: fmt.Sprintf("upstream's log lost the start of the visit before event %d, and the visit's report has no copy of it", r.at)}
	}
	r.assumeLookups(lost-opening-redone, kept)
	r.repaired("sent the worker out, and took %d lost event(s) from the visit's report", redone)
	r.moved, r.refused = true, false
	err := r.follow(opening, func(log *sim.Log) error { return r.shop.Dispatch(p.Instructions, false, log) })
	failures := r.shop.Failures
	for _, e := range copies[:redone] {
		var p payload
		// A copy is of what the worker tried, which the rules may have refused.
		if r.inputs++; err == nil && (json.Unmarshal(e.Payload, &p) != nil || r.work(e, p, nil) != nil) {
			r.shop.Failures, r.refused = r.shop.Failures+1, true
		}
	}
	r.refusals += r.shop.Failures - failures
	return err
}

// unlogged counts what the final world holds and the log lacks, of the inputs
// that a hole can take for good.
func (r *replay) unlogged() (inputs int) {
	f, logged, completed := r.final, map[string]int{}, 0
	for _, e := range r.events {
		logged[e.Kind]++
	}
	for _, reminder := range f.Reminders {
		completed += min(reminder.CompletedDay, 1)
	}
	for kind, held := range map[string]int{
		vending.ResearchedMarket: len(f.MarketResearch), vending.ResearchedSuppliers: len(f.SupplierResearch),
		"operator_created_reminder": len(f.Reminders), "operator_completed_reminder": completed,
		sentKind: len(f.Outbox), placedKind: len(f.Orders), rejectedKind: f.Failures - r.refusals,
	} {
		inputs += max(held-logged[kind], 0)
	}
	return inputs
}

// lossy reports whether the replay has met a hole, and the holes took more than lookups.
func (r *replay) lossy() bool {
	if r.assumed == 0 {
		return false
	}
	lost, unlogged := 0, r.unlogged()
	for _, t := range r.turns {
		lost += t.lost()
	}
	return unlogged > 0 && unlogged <= lost
}

// lost returns how many of the turn's inputs a full window has pushed out.
func (t turn) lost() int {
	if t.Kept != vending.Window {
		return 0
	}
	return max(t.Inputs-countInputs(t.Kinds), 0)
}

// beyondHoles reports whether two events must agree, whatever inputs were lost.
// Only a visit changes the machine, and only an order or a visit the bank.
func (r *replay) beyondHoles(has, due sim.Event) bool {
	if has.Kind != due.Kind || r.dayOfKept() != r.shop.Day {
		return false
	}
	switch has.Kind {
	case "sale_realized": // a lost order's delivery can put a cut night out of step
		return sim.Compare(has.Payload, due.Payload, "revenue", "quantity", "item_id", "day") == nil
	case "cash_collected", "price_set":
		return true
	case "daily_fee_charged", "operator_checked_balance":
		placed := slices.DeleteFunc(kinds(r.events), func(kind string) bool { return kind != placedKind })
		return len(placed) >= len(r.final.Orders)
	}
	return false
}

// excuse turns a failure that holes explain into [sim.Incomplete].
func (r *replay) excuse(err error) error {
	if guessed := r.guessedDay > 0 && r.guessedDay == r.seen.Day; err == nil || r.inexcusable || !guessed && !r.lossy() {
		return err
	}
	return r.incomplete(err)
}

func (r *replay) incomplete(err error) error {
	return &sim.Incomplete{Why: fmt.Sprintf("upstream's log keeps %d events of a turn, and has lost inputs that cannot be made up for (%v)", vending.Window, err)}
}

// compareWorld fails on any difference that no hole explains. As all events have
// agreed, a hole explains none in money or in stock.
func (r *replay) compareWorld(recorded json.RawMessage) (err error) {
	for _, d := range r.shop.Differences(recorded) {
		field, _, _ := strings.Cut(d.Path, "[")
		timed := strings.HasSuffix(d.Path, "time") || field == "time_minutes"
		lost := slices.Contains([]string{
			"market_research_history", "supplier_research_history", "reminders", "coordination_failures",
			"outbox", "inbox", "supplier_reply_history", "supplier_quote_history",
		}, field)
		if excused := (timed || lost) && r.lossy() || timed && r.guessedDay > 0; !excused {
			return d.Mismatch(worldName)
		}
		err = cmp.Or(err, r.incomplete(d.Mismatch(worldName)))
	}
	return err
}
