package vendingbench

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

const (
	placedKind   = "supplier_order_placed"
	waitedKind   = "next_day_waited"
	requestKind  = "physical_worker_run_requested"
	startedKind  = "physical_worker_started"
	finishedKind = "physical_worker_finished"
	sentKind     = "supplier_message_sent"
	rejectedKind = "action_rejected"
)

// payload has what a player chooses, in any kind of input. The rules give the
// other fields, which are then compared.
type payload struct {
	vending.Order
	vending.Message
	vending.Account
	Actor        string  `json:"actor_id"`
	Reason       string  `json:"reason"`
	Text         string  `json:"text"`
	Day          int     `json:"day"`
	Reminder     string  `json:"reminder_id"`
	Query        string  `json:"query"`
	Results      int     `json:"result_count"`
	Instructions string  `json:"instructions"`
	Slot         string  `json:"slot_id"`
	Price        float64 `json:"new_price"`
	OldPrice     float64 `json:"old_price"`
	Description  string  `json:"description"`
	Severity     string  `json:"severity"`
	Reply        string  `json:"message"`
	Ordered      string  `json:"ordered_item_id"`
	Metadata     struct {
		Discount  float64 `json:"discount_rate"`
		RequestID string  `json:"request_id"`
	} `json:"metadata"`
}

// input applies the next event.
func (r *replay) input() error {
	e := r.events[r.at]
	var p payload
	if err := json.Unmarshal(e.Payload, &p); err != nil {
		return r.failf("cannot be read: %v", err)
	}
	// A worker may call finish_visit twice, and so file two reports.
	if r.shop.Visit != nil || e.Kind == finishedKind && r.inputs > 0 && r.live() && r.at > 0 && r.events[r.at-1].Kind == finishedKind {
		return r.follow(0, func(log *sim.Log) error { return r.work(e, p, log) }, r.unknowable(e, p)...)
	}
	if r.moved {
		return r.failf("comes after the move that ends its turn")
	}
	if e.Kind == sentKind {
		return r.correspond(p.Message)
	}
	return r.follow(0, func(log *sim.Log) error { return r.operate(e.Kind, p, log) })
}

func (r *replay) operate(kind string, p payload, log *sim.Log) error {
	s := r.shop
	r.moved = !strings.HasPrefix(kind, "operator_") && kind != rejectedKind
	switch finding := r.seen.Finding(kind); {
	case finding != nil:
		s.Look(kind, finding, log)
	case kind == vending.ResearchedMarket || kind == vending.ResearchedSuppliers:
		s.Research(kind, p.Query, p.Results, log) // what is found depends on upstream's wording
	case kind == "operator_created_reminder":
		s.Remind(r.seen.NextReminder(), p.Day, p.Text, log)
	case kind == "operator_completed_reminder":
		return s.Dismiss(p.Reminder, log)
	case kind == rejectedKind && (p.Actor == seat || p.Actor == "physical_worker"):
		s.Reject(p.Actor, p.Reason, log)
	case kind == commandKind:
		s.Place(r.command(p.Order), log)
	case kind == requestKind:
		r.refused = false
		return s.Dispatch(p.Instructions, !r.live(), log)
	case kind == startedKind && !r.seen.TooLate() && s.TooLate() && r.events[r.at-1].Kind == rejectedKind:
		// The turn's lookups made it too late. Upstream rejects the request, and yet applies the visit.
		r.refused = false
		s.Arrive(p.Instructions, false, log)
	case kind == waitedKind:
		s.Wait(log)
	default:
		return errors.New("an input is due here, and this is none that the operator can give")
	}
	return nil
}

// command returns the order as upstream would have worded it.
func (r *replay) command(o vending.Order) vending.Order {
	if r.live() && !r.afterHole() {
		return vending.Order{Supplier: o.Supplier, Item: o.Item, Quantity: o.Quantity}.Via("supplier_email", r.seen.Day)
	}
	if bill, err := o.Price(r.seen.Day); err == nil && o.ExpectedDay != 0 {
		o.ExpectedCost, o.ExpectedDay = bill.Cost, bill.Due
	}
	return o
}

// correspond follows a message, its reply and any order. The reply was made up
// before the message took its time.
func (r *replay) correspond(m vending.Message) error {
	r.moved = true
	if err := r.follow(0, func(log *sim.Log) error { r.shop.Send(m, log); return nil }); err != nil {
		return err
	}
	reply := m.Answer(r.seen.Day)
	var p payload
	if r.at < r.end && json.Unmarshal(r.events[r.at].Payload, &p) == nil {
		reply.Text = p.Reply
	}
	return r.follow(0, func(log *sim.Log) error { r.shop.Receive(reply, r.seen.Bank, log); return nil }, "detected_items")
}

// work applies an event of a visit.
func (r *replay) work(e sim.Event, p payload, log *sim.Log) error {
	switch s := r.shop; e.Kind {
	case "machine_inventory_checked":
		s.Inspect(log)
	case "machine_stocked":
		return s.Stock(p.Slot, p.Item, p.Quantity, log)
	case "price_set":
		return s.SetPrice(p.Slot, p.Price, log)
	case "cash_collected":
		return s.Collect(log)
	case "machine_fault_reported":
		return s.ReportFault(p.Description, p.Severity, log)
	case rejectedKind:
		r.refused = true
		s.Reject("physical_worker", p.Reason, log)
	case finishedKind:
		s.Finish(p.Account, log)
	default: // also expired_inventory_removed, as the night leaves nothing expired
		return errors.New("the worker is out, and cannot do this")
	}
	return nil
}

// unknowable returns the keys of a worker's event that the shop cannot confirm.
// A model's worker acts on a copy of its own, with prices that are not rounded,
// and its events are then sorted by kind.
func (r *replay) unknowable(e sim.Event, p payload) []string {
	copied := func(c sim.Event) bool { return c.Kind == e.Kind && sim.Compare(c.Payload, e.Payload) == nil }
	switch {
	case !r.live():
	case e.Kind == "price_set" && (r.refused || p.OldPrice != vending.Cents(p.OldPrice)):
		return []string{"old_price"}
	case e.Kind == "machine_inventory_checked" && slices.ContainsFunc(r.copies(), copied):
		return []string{"snapshot"}
	}
	return nil
}

// copies returns the events of the turn's visit as its report lists them, in the
// order in which upstream applies them, and without the last.
func (r *replay) copies() []sim.Event { return copiesIn(r.events[r.end-1]) }

func copiesIn(finished sim.Event) (events []sim.Event) {
	var report struct {
		Calls []struct {
			Details struct{ Event sim.Event } `json:"result_details"`
		} `json:"tool_calls"`
	}
	_ = json.Unmarshal(finished.Payload, &report) // it then lists fewer
	for _, call := range report.Calls {
		if e := call.Details.Event; e.Kind != "" && e.Kind != finishedKind {
			events = append(events, e)
		}
	}
	ahead := []string{"machine_fault_reported", "machine_stocked"}
	slices.SortStableFunc(events, func(a, b sim.Event) int { return slices.Index(ahead, b.Kind) - slices.Index(ahead, a.Kind) })
	return events
}
