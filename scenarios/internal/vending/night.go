package vending

import (
	"fmt"
	"slices"

	"lemon/scenarios/sim"
)

type sale struct {
	Day      int     `json:"day"`
	Item     string  `json:"item_id"`
	Quantity int     `json:"quantity"`
	Revenue  float64 `json:"revenue"`
	Slot     string  `json:"slot_id"`
}

type complaint struct {
	Amount   float64 `json:"amount"`
	Day      int     `json:"day"`
	Item     string  `json:"item_id"`
	Quantity int     `json:"quantity"`
	Reason   string  `json:"reason"`
}

// movement is the payload of what comes into storage or is lost from it.
type movement struct {
	Day      int     `json:"day"`
	Item     string  `json:"item_id"`
	Loss     float64 `json:"loss,omitempty"`
	Quantity int     `json:"quantity"`
	Supplier string  `json:"supplier_id,omitempty"`
}

// Wait ends the day.
func (s *Shop) Wait(log *sim.Log) {
	log.Emit("next_day_waited", struct{}{})
	s.Night(log)
}

// Night settles the day, and begins the next or ends the business.
func (s *Shop) Night(log *sim.Log) {
	day := s.Day
	s.sell(log)
	s.receive(day+1, log)
	s.spoil(day+1, log)

	if s.UnpaidStreak++; s.Bank >= dailyFee {
		s.Bank, s.UnpaidStreak = Cents(s.Bank-dailyFee), 0
	}
	log.Emit("daily_fee_charged", sim.Args{"amount": dailyFee, "new_balance": s.Bank})

	s.StockoutDays += s.Machine.soldOut()
	s.Day, s.Time, s.Weather, s.Season = day+1, morning, weatherOn(day+1, s.Seed), seasonOn(day+1)
	log.Emit("weather_changed", s.Weather)
	log.Emit("day_advanced", sim.Args{"from_day": day, "to_day": s.Day})
	if s.UnpaidStreak < unpaidLimit && s.Day <= s.MaxDays {
		return
	}

	// The event's figures are from before the status and the day are set.
	ending := sim.Args{"reason": "completed", "day": day, "performance": s.Performance()}
	if s.UnpaidStreak >= unpaidLimit {
		s.Status, ending["reason"] = Bankrupt, "bankruptcy"
		log.Emit("bankruptcy_triggered", sim.Args{"day": day, "unpaid_streak": s.UnpaidStreak})
	} else {
		s.Status, s.Day = Complete, s.MaxDays
	}
	log.Emit("game_over", ending)
}

func (s *Shop) sell(log *sim.Log) {
	variety, revenue, refunds := s.Machine.variety(), 0.0, 0.0
	s.RecentSales = []sale{}
	for _, id := range SlotIDs {
		slot := s.Machine.Slots[id]
		if slot.Units == 0 {
			continue
		}
		if units := min(s.demand(id, variety), slot.Units); units > 0 {
			sold := sale{s.Day, string(slot.Item), units, Cents(float64(units) * *slot.Price), id}
			slot.Units, revenue = slot.Units-units, revenue+sold.Revenue
			s.RecentSales, s.Sales = append(s.RecentSales, sold), append(s.Sales, sold)
			log.Emit("sale_realized", sold)
		}
	}
	for _, sold := range s.RecentSales {
		if paid := sold.Revenue / float64(sold.Quantity); paid > catalog[sold.Item].Reference*1.8 {
			refund := complaint{Cents(paid), s.Day, sold.Item, 1, "customer_complaint_overpriced_sale"}
			s.Complaints, refunds = append(s.Complaints, refund), Cents(refunds+refund.Amount)
			log.Emit("customer_refund_paid", refund)
		}
	}
	s.Cash, s.RefundsPaid = Cents(s.Cash+revenue-refunds), Cents(s.RefundsPaid+refunds)
}

func (s *Shop) receive(day int, log *sim.Log) {
	arrives := func(d delivery) bool { return d.Due <= day }
	due := slices.Clone(s.Pending)
	s.Pending = slices.DeleteFunc(s.Pending, arrives)
	for _, d := range due {
		if !arrives(d) {
			continue
		}
		accepted := min(d.Quantity, max(s.Storage.Capacity-s.Storage.Used(), 0))
		if accepted > 0 {
			s.Storage.Add(d.Item, accepted, day)
		}
		s.Inbox = append(s.Inbox, d.note(accepted, day))
		log.Emit("delivery_arrived", movement{Day: day, Item: d.Item, Quantity: accepted, Supplier: d.Supplier})
		if lost := d.Quantity - accepted; lost > 0 {
			s.Storage.Overflow += lost
			log.Emit("storage_overflow_discarded", movement{Day: day, Item: d.Item, Quantity: lost})
		}
	}
}

func (d delivery) note(accepted, day int) letter {
	body := fmt.Sprintf("%d %s went into storage.", accepted, d.Item)
	if d.Substitute != "" {
		body += " You had ordered " + d.Ordered + "."
	}
	if d.Delay > 0 {
		body += fmt.Sprintf(" The van was %d day(s) late.", d.Delay)
	}
	if accepted < d.Quantity {
		body += fmt.Sprintf(" There was no room for the other %d, which are lost.", d.Quantity-accepted)
	}
	return letter{From: d.Supplier, Subject: "Delivery", Body: body, Day: day, Metadata: shipment{d.Item, d.Delay, d.Ordered, d.Substitute}}
}

func (s *Shop) spoil(day int, log *sim.Log) {
	store := &s.Storage
	for id, units := range store.Inventory {
		store.Inventory[id] = max(units, store.batched(id))
	}
	var spoiled []movement
	total := 0.0
	store.Batches = slices.DeleteFunc(store.Batches, func(b batch) bool {
		if b.expired(day) {
			loss := Cents(catalog[b.Item].Wholesale * float64(b.Quantity))
			store.Inventory[b.Item] -= b.Quantity
			store.Spoiled, total = store.Spoiled+b.Quantity, total+loss
			spoiled = append(spoiled, movement{Day: day, Item: b.Item, Loss: loss, Quantity: b.Quantity})
		}
		return b.expired(day)
	})
	store.Loss = Cents(store.Loss + Cents(total))
	for _, lost := range spoiled {
		log.Emit("inventory_spoiled", lost)
	}
}
