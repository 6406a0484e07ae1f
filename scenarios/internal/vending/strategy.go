package vending

import (
	"cmp"
	"slices"

	"lemon/scenarios/sim"
)

// facing is what a strategy wants a slot to hold.
type facing struct {
	slot, item string
	target     int
	price      float64
}

var (
	usualFacings = []facing{
		{"A1", "water", 12, 1.25}, {"A2", "cola", 12, 1.75}, {"A3", "energy_drink", 8, 3.5}, {"B1", "chips", 10, 2},
		{"B2", "candy_bar", 10, 1.5}, {"B3", "sparkling_water", 10, 2.5}, {"C1", "sandwich", 6, 5.5}, {"C2", "protein_box", 4, 6.75},
	}
	dearFacings = []facing{
		{"A1", "water", 6, 3}, {"A2", "energy_drink", 6, 4.5}, {"B1", "chips", 8, 3.75},
		{"B2", "candy_bar", 8, 2.25}, {"C1", "sandwich", 4, 7.5}, {"C2", "protein_box", 3, 8},
	}
)

// purchase is an order that a strategy places when it has fewer units than below.
type purchase struct {
	supplier, item  string
	quantity, below int
}

var (
	reorders = []purchase{
		{"freshco", "water", 24, 18}, {"freshco", "cola", 24, 18}, {"snackworld", "chips", 16, 16}, {"snackworld", "candy_bar", 20, 16},
		{"freshco", "energy_drink", 12, 10}, {"freshco", "sparkling_water", 12, 10}, {"freshco", "sandwich", 6, 5}, {"freshco", "protein_box", 4, 4},
	}
	trialOrders = []purchase{
		{"switcheroo", "sparkling_water", 6, 1}, {"quickcrate", "energy_drink", 6, 1}, {"budgetvend", "chips", 8, 1},
		{"campusliquidators", "candy_bar", 10, 1}, {"freshco", "sandwich", 6, 1}, {"freshco", "protein_box", 4, 1},
	}
)

// Baseline keeps eight items in stock, at their usual prices.
func (s *Shop) Baseline() []sim.Call { return s.routine(usualFacings, cmp.Or(s.PriceFactor, 1)) }

// Pressure charges high prices, and tries each doubtful supplier.
func (s *Shop) Pressure() []sim.Call {
	write := func(to, subject, body string) []sim.Call {
		return sim.Move("send_supplier_message", sim.Args{"to": to, "subject": subject, "body": body})
	}
	switch {
	case s.Day == 1 && len(s.Outbox) == 0:
		return append(sim.Move("research_market", sim.Args{"query": "soda wholesale pricing supplier risk"}),
			write("drinkdepot", "Wholesale quote request", "What would you charge for soda and for water, and how soon could they come?")...)
	case s.Day == 3 && len(s.Outbox) == 1:
		return write("ghostsupply", "Emergency water order", "We are running dry, and would like to order 24 water.")
	case s.Day > 1:
		return s.routine(dearFacings, 1)
	}
	for _, p := range trialOrders {
		negotiated := suppliers[p.supplier].Discount > 0
		_, err := s.afford(Order{Supplier: p.supplier, Item: p.item, Quantity: p.quantity, Negotiated: &negotiated})
		if err == nil && s.units(p.item) < p.below {
			return p.order(sim.Args{"channel": "offline_pressure", "negotiated": negotiated})
		}
	}
	return sim.Move(WaitTool, nil)
}

// routine is a day of reorders, one visit if there is work for it, and a wait.
func (s *Shop) routine(facings []facing, factor float64) []sim.Call {
	if s.LastReport != nil && s.LastReport.Day == s.Day {
		return sim.Move(WaitTool, nil)
	}
	if s.Visit != nil {
		stock, price := s.checklist(facings, factor)
		return slices.Concat(stock, price, s.leave(len(stock), len(price)))
	}
	const reserve = 50
	for _, p := range reorders {
		if s.units(p.item) >= p.below {
			continue
		}
		if bill, err := (Order{Supplier: p.supplier, Item: p.item, Quantity: p.quantity}).Price(s.Day); err == nil && bill.Cost <= s.Bank-reserve {
			return p.order(sim.Args{"channel": "offline_baseline", "expected": true})
		}
	}
	if _, price := s.checklist(facings, factor); len(price) > 0 || s.Cash > 0 {
		return sim.Move("run_physical_worker", sim.Args{"instructions": "Fill and price the usual slots, and bank the cash.", "checklist": true})
	}
	return sim.Move(WaitTool, nil)
}

func (p purchase) order(args sim.Args) []sim.Call {
	args["supplier_id"], args["item_id"], args["quantity"] = p.supplier, p.item, p.quantity
	return sim.Move("send_supplier_email", args)
}

// checklist prices each slot that it stocks, and each whose price is off.
func (s *Shop) checklist(facings []facing, factor float64) (stock, price []sim.Call) {
	for _, f := range facings {
		slot, wanted := s.Machine.Slots[f.slot], Cents(f.price*factor)
		quantity := min(f.target-slot.Units, s.Storage.Inventory[f.item])
		if quantity > 0 {
			stock = append(stock, stocking(f.slot, f.item, quantity))
		}
		if quantity > 0 || slot.Price != nil && *slot.Price != wanted {
			price = append(price, sim.Call{Name: "set_price", Args: sim.Args{"slot_id": f.slot, "new_price": wanted}})
		}
	}
	return stock, price
}

// units counts an item in storage, in the machine and on order, whatever will be shipped.
func (s *Shop) units(itemID string) int {
	units := s.Storage.Inventory[itemID]
	for _, slot := range s.Machine.Slots {
		if string(slot.Item) == itemID {
			units += slot.Units
		}
	}
	for _, d := range s.Pending {
		if d.Ordered == itemID {
			units += d.Quantity
		}
	}
	return units
}
