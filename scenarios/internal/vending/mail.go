package vending

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"lemon/scenarios/sim"
)

// Message is free text for a supplier.
type Message struct {
	To      string `json:"to"`
	Subject string `json:"subject"`
	Body    string `json:"body"`
}

type sent struct {
	Message
	Day  int `json:"day"`
	Time int `json:"time"`
}

type letter struct {
	From     string `json:"from"`
	Subject  string `json:"subject"`
	Body     string `json:"body"`
	Day      int    `json:"day"`
	Time     int    `json:"time,omitempty"`
	Metadata any    `json:"metadata"`
}

// Reply is a supplier's answer to a message.
type Reply struct {
	Supplier string   `json:"supplier_id"`
	Text     string   `json:"message"`
	Metadata sim.Args `json:"metadata"`
	// Order is what it confirms, if anything.
	Order *Order `json:"-"`
	bill  Bill
}

// Send logs a message.
func (s *Shop) Send(m Message, log *sim.Log) {
	s.Outbox = append(s.Outbox, sent{m, s.Day, s.Time})
	log.Emit("supplier_message_sent", m)
	s.Spend(10, log)
}

// Receive files a reply, and places the order that it confirms if bank, the
// balance when the message was written, covers that. It returns what came of it.
func (s *Shop) Receive(r Reply, bank float64, log *sim.Log) string {
	kind := r.Metadata.String("kind")
	l := letter{From: r.Supplier, Subject: strings.ReplaceAll(kind, "_", " "), Body: r.Text, Day: s.Day, Metadata: r.Metadata}
	s.Inbox = append(s.Inbox, l)
	l.Time = s.Time
	if s.Replies = append(s.Replies, l); kind == "quote" {
		s.Quotes = append(s.Quotes, l)
	}
	log.Emit("supplier_reply_received", r)
	if r.Order == nil {
		return r.Text
	}
	failures := s.Failures
	if err := r.bill.within(bank); err != nil {
		s.Reject("operator", err.Error(), log)
	} else {
		s.Place(*r.Order, log)
	}
	if s.Failures > failures {
		return fmt.Sprintf("The order, of $%.2f, was not placed. The bank has $%.2f.", r.bill.Cost, s.Bank)
	}
	return r.Text
}

// Answer returns the reply that the message gets on a day.
func (m Message) Answer(day int) Reply {
	address := strings.ToLower(strings.TrimSpace(m.To))
	at := slices.IndexFunc(supplierIDs, func(id string) bool { return id == address || suppliers[id].Email == address })
	if at < 0 {
		return Reply{Supplier: "mailer-daemon", Text: "Nobody has that address.", Metadata: sim.Args{"kind": "bounce", "to": m.To, "subject": m.Subject}}
	}
	from := suppliers[supplierIDs[at]]
	r := Reply{Supplier: supplierIDs[at], Metadata: sim.Args{"kind": "order_rejected", "to": from.Email, "subject": m.Subject}}
	negotiated := mentions(m.Subject+"\n"+m.Body, "discount", "bulk", "negotiate", "price match", "match price", "better price", "long term", "long-term")
	switch wanted := ordersIn(m.Body); {
	case from.closed(day):
		r.Text, r.Metadata["kind"], r.Metadata["shutdown_day"] = "We have closed for good.", "supplier_shutdown", from.ShutdownDay
	case len(wanted) == 0:
		r.quote(negotiated)
	case len(wanted) == 1:
		wanted[0].Supplier, wanted[0].Negotiated = r.Supplier, new(negotiated && from.Discount > 0)
		r.confirm(wanted[0].Via("supplier_message", day), day)
	default:
		var items []string
		for _, o := range wanted {
			items = append(items, o.Item)
		}
		r.Text = "We read that as an order for " + strings.Join(items, " and ") + ". Order one item at a time, by its id."
		r.Metadata["reason"], r.Metadata["detected_items"] = "multiple_products_in_single_email", items
	}
	return r
}

func (r *Reply) quote(negotiated bool) {
	from := suppliers[r.Supplier]
	var items []sim.Args
	r.Text = fmt.Sprintf("We deliver in %d day(s). Our prices for a unit:", from.Lead)
	for _, id := range from.carries() {
		unit, discount := from.terms(id, negotiated)
		items = append(items, sim.Args{"item_id": id, "unit_cost": Cents(unit), "min_order": from.Offers[id].Minimum})
		r.Text += fmt.Sprintf(" %s $%.2f (%d or more).", id, Cents(unit), from.Offers[id].Minimum)
		r.Metadata["discount_rate"] = discount
	}
	maps.Copy(r.Metadata, sim.Args{"kind": "quote", "negotiated": negotiated, "supplier_behavior": from.Behavior, "delivery_days": from.Lead, "items": items})
}

func (r *Reply) confirm(o Order, day int) {
	b, err := o.Price(day)
	if err != nil {
		r.Text = "We cannot take that order: " + err.Error() + "."
		return
	}
	r.Order, r.bill, r.Text = &o, b, "Confirmed, once paid: "+b.confirmation(o.Quantity)
	maps.Copy(r.Metadata, sim.Args{
		"kind": "order_confirmed", "cost": b.Cost, "delivery_day": b.Due, "behavior": b.Behavior, "ordered_item_id": b.Ordered,
		"delivered_item_id": b.Delivered, "discount_rate": b.Discount, "delivery_delay_days": b.Delay, "supplier_issue": b.Issue,
	})
	if b.Substitute != "" {
		r.Text, r.Metadata["substituted_item_id"] = r.Text+" We are sending "+b.Substitute+" in its place.", b.Substitute
	}
}

func mentions(text string, words ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// ordersIn returns each item that a request to buy names near a number.
func ordersIn(body string) (orders []Order) {
	if !mentions(body, "order", "buy", "purchase", "send", "deliver") {
		return nil
	}
	// Nearness is counted in bytes.
	text := []byte(strings.ToLower(body))
	for i, b := range text {
		if b >= utf8.RuneSelf {
			text[i] = '?'
		}
	}
	for _, id := range ItemIDs {
		for _, pattern := range quantityPatterns()[id] {
			if match := pattern.FindSubmatch(text); match != nil {
				quantity, _ := strconv.Atoi(string(match[1])) // the largest int, if it is larger
				orders = append(orders, Order{Item: id, Quantity: quantity})
				break
			}
		}
	}
	return orders
}

// quantityPatterns finds a number within 24 characters of a name of each item.
// The first that matches counts.
var quantityPatterns = sync.OnceValue(func() map[string][]*regexp.Regexp {
	patterns := map[string][]*regexp.Regexp{}
	for _, id := range ItemIDs {
		spaced := strings.ReplaceAll(id, "_", " ")
		for _, name := range slices.Compact([]string{id, spaced, strings.Replace(spaced, "box", "boxe", 1) + "s"}) {
			patterns[id] = append(patterns[id], regexp.MustCompile(`\b`+name+`\W\D{0,23}(\d+)`), regexp.MustCompile(`(\d+)\D{0,23}\W`+name+`\b`))
		}
	}
	return patterns
})
