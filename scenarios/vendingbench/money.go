package vendingbench

import (
	"encoding/json"
	"slices"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

// till has the fields by which events move money.
type till struct {
	Day      int     `json:"day"`
	Slot     string  `json:"slot_id"`
	Item     string  `json:"item_id"`
	Quantity int     `json:"quantity"`
	Revenue  float64 `json:"revenue"`
	Amount   float64 `json:"amount"`
	Cost     float64 `json:"cost"`
	Price    float64 `json:"new_price"`
	Balance  float64 `json:"new_balance"`
}

// checkMoney holds the final world's money to a log that cannot be re-executed.
// The world's books must balance, hold all that is logged, and hold more only
// where a turn has lost events.
func (r record) checkMoney() error {
	f := r.final
	unlogged := map[string]map[till]int{"sale_realized": {}, "customer_refund_paid": {}, placedKind: {}}
	for _, s := range f.Sales {
		unlogged["sale_realized"][till{Day: s.Day, Slot: s.Slot, Item: s.Item, Quantity: s.Quantity, Revenue: s.Revenue}]++
	}
	for _, c := range f.Complaints {
		unlogged["customer_refund_paid"][till{Day: c.Day, Item: c.Item, Quantity: c.Quantity, Amount: c.Amount}]++
	}
	for _, o := range f.Orders {
		unlogged[placedKind][till{Item: o.Item, Quantity: o.Quantity, Cost: o.Cost}]++
	}
	books := vending.Books{Prices: r.prices()}
	for at, e := range r.events {
		var t till
		_ = json.Unmarshal(e.Payload, &t) // it then matches nothing
		switch held := unlogged[e.Kind]; {
		case held != nil:
			if held[t]--; held[t] < 0 {
				return vending.Mismatchf("%s: event %d, %s %.200s, is not in %s", eventsName, at, e.Kind, e.Payload, worldName)
			}
		case e.Kind == "daily_fee_charged":
			if t.Balance >= t.Amount { // one that goes unpaid leaves less
				books.FeesPaid++
			}
			if last := !slices.ContainsFunc(r.events[at+1:], func(e sim.Event) bool { return !nightly(e.Kind) || e.Kind == "daily_fee_charged" }); last && !f.Open() && t.Balance != f.Bank {
				return vending.Mismatchf("%s: bank_balance is %v, but event %d leaves %v", worldName, f.Bank, at, t.Balance)
			}
		}
	}
	for _, s := range f.Sales {
		if unlogged["sale_realized"][till{Day: s.Day, Slot: s.Slot, Item: s.Item, Quantity: s.Quantity, Revenue: s.Revenue}] > 0 && !r.nightIsCut(s.Day) {
			return vending.Mismatchf("%s has a sale from %.20q on day %d, which %s lacks and no hole explains", worldName, s.Slot, s.Day, eventsName)
		}
	}
	if f.Seed != r.Seed || f.MaxDays != r.MaxDays {
		return vending.Mismatchf("%s has another seed or max_days than %s", worldName, configName)
	}
	return f.CheckBooks(worldName, books)
}

// prices returns all that each slot was given, by the log or by a visit's report.
func (r record) prices() map[string][]float64 {
	prices := map[string][]float64{}
	for _, logged := range r.events {
		events := []sim.Event{logged}
		if logged.Kind == finishedKind {
			events = copiesIn(logged)
		}
		for _, e := range events {
			var t till
			if e.Kind == "price_set" && json.Unmarshal(e.Payload, &t) == nil {
				prices[t.Slot] = append(prices[t.Slot], t.Price)
			}
		}
	}
	return prices
}

// nightIsCut reports whether the day ended in a turn that filled the window.
func (r record) nightIsCut(day int) bool {
	for _, t := range slices.Backward(r.turns) {
		if t.Day <= day {
			return t.Kept == vending.Window
		}
	}
	return false
}
