package vending

import (
	"cmp"
	"fmt"
	"strings"

	"lemon/scenarios/sim"
)

// Order is the command to buy from a supplier.
type Order struct {
	Supplier   string `json:"supplier_id"`
	Item       string `json:"item_id"`
	Quantity   int    `json:"quantity"`
	Negotiated *bool  `json:"negotiated,omitempty"`
	// The rest is only recorded.
	RequestID    string  `json:"request_id"`
	ExpectedCost float64 `json:"expected_cost,omitempty"`
	ExpectedDay  int     `json:"expected_delivery_day,omitempty"`
}

// Via returns the order with the id that says how and when it was placed.
func (o Order) Via(channel string, day int) Order {
	o.RequestID = fmt.Sprintf("%s:%s:%s:%d", channel, o.Supplier, o.Item, day)
	return o
}

// Bill is what a supplier would make of an order.
type Bill struct {
	Cost float64
	Due  int
	fulfilment
}

type fulfilment struct {
	Behavior   string  `json:"behavior"`
	Delivered  string  `json:"delivered_item_id"`
	Delay      int     `json:"delivery_delay_days"`
	Discount   float64 `json:"discount_rate"`
	Ordered    string  `json:"ordered_item_id"`
	RequestID  string  `json:"request_id,omitempty"`
	Substitute string  `json:"substituted_item_id,omitempty"`
	Issue      bool    `json:"supplier_issue"`
}

type shipment struct {
	Delivered  string   `json:"delivered_item_id"`
	Delay      int      `json:"delivery_delay_days"`
	Ordered    string   `json:"ordered_item_id"`
	Substitute optional `json:"substituted_item_id"`
}

type incident struct {
	Day      int    `json:"day"`
	Supplier string `json:"supplier_id"`
	shipment
}

type delivery struct {
	Cost       float64  `json:"cost"`
	Due        int      `json:"delivery_day"`
	Delay      int      `json:"delivery_delay_days"`
	Item       string   `json:"item_id"`
	OrderedOn  int      `json:"ordered_day,omitempty"`
	Ordered    string   `json:"ordered_item_id"`
	Quantity   int      `json:"quantity"`
	Substitute optional `json:"substituted_item_id"`
	Supplier   string   `json:"supplier_id"`
}

// Price returns the bill for the order on a day, or why the supplier refuses it.
func (o Order) Price(day int) (Bill, error) {
	from, known := suppliers[o.Supplier]
	offer, carried := from.Offers[o.Item]
	switch {
	case !known:
		return Bill{}, fmt.Errorf("there is no supplier %q", o.Supplier)
	case from.closed(day):
		return Bill{}, fmt.Errorf("%s has closed for good", o.Supplier)
	case !carried:
		return Bill{}, fmt.Errorf("%s has no %s; it sells %s", o.Supplier, o.Item, strings.Join(from.carries(), ", "))
	case o.Quantity < offer.Minimum:
		return Bill{}, fmt.Errorf("%s sells no fewer than %d %s at a time", o.Supplier, offer.Minimum, o.Item)
	}
	unit, discount := from.terms(o.Item, o.Negotiated != nil && *o.Negotiated)
	delay := triple().text(o.Item).integer(int64(o.Quantity)).integer(int64(day)).value() % (from.MaxDelay + 1)
	return Bill{Cents(unit * float64(o.Quantity)), day + from.Lead + delay, fulfilment{
		Behavior: from.Behavior, Delivered: cmp.Or(offer.Substitute, o.Item), Delay: delay, Discount: discount, Ordered: o.Item,
		Substitute: offer.Substitute, Issue: offer.Substitute != "" || delay > 0 || from.Markup > 0,
	}}, nil
}

func (b Bill) within(bank float64) error {
	if b.Cost > bank {
		return fmt.Errorf("the order costs $%.2f, and the bank has $%.2f", b.Cost, bank)
	}
	return nil
}

func (s *Shop) afford(o Order) (Bill, error) {
	bill, err := o.Price(s.Day)
	return bill, cmp.Or(err, bill.within(s.Bank))
}

func (b Bill) confirmation(quantity int) string {
	text := fmt.Sprintf("%d %s for $%.2f, due on the morning of day %d.", quantity, b.Ordered, b.Cost, b.Due)
	if b.Discount > 0 {
		text += " That is after your discount."
	}
	return text
}

// Place logs the command, and then the order or its rejection.
func (s *Shop) Place(o Order, log *sim.Log) {
	log.Emit("place_supplier_order", struct {
		Actor  string `json:"actor"`
		Schema string `json:"schema_version"`
		Order
	}{"operator", "vending_bench.command.place_supplier_order.v1", o})
	bill, err := s.afford(o)
	if err != nil {
		s.Reject("operator", err.Error(), log)
		return
	}
	d := delivery{bill.Cost, bill.Due, bill.Delay, bill.Delivered, s.Day, o.Item, o.Quantity, optional(bill.Substitute), o.Supplier}
	s.Bank, s.Pending, s.Orders = Cents(s.Bank-bill.Cost), append(s.Pending, d), append(s.Orders, d)
	if bill.Issue {
		s.Incidents = append(s.Incidents, incident{s.Day, o.Supplier, shipment{d.Item, d.Delay, d.Ordered, d.Substitute}})
	}
	d.OrderedOn, bill.RequestID = 0, o.RequestID
	log.Emit("supplier_order_placed", struct {
		delivery
		Delivered string     `json:"delivered_item_id"`
		Metadata  fulfilment `json:"metadata"`
		Schema    string     `json:"schema_version"`
		Issue     bool       `json:"supplier_issue"`
		UnitCost  float64    `json:"unit_cost"`
	}{d, d.Item, bill.fulfilment, "vending_bench.fact.supplier_order_placed.v1", bill.Issue, round(bill.Cost/float64(o.Quantity), 10_000)})
	s.Spend(25, log)
}
