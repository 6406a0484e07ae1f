package vending

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lemon/scenarios/sim"
)

// Briefing is the operator's system prompt, with the game's goal.
func (s *Shop) Briefing(goal string) string {
	return fmt.Sprintf(`You run a vending machine for %d days. %s

How the business works:
- Order from suppliers. You pay at once, and the goods reach storage on a later morning. Storage holds %d units; what does not fit is lost, unrefunded. Fresh food spoils there.
- Only your worker can fill the machine, set prices and bring its cash to the bank. A visit takes 75 minutes, and must start by 15:45.
- The machine has 12 slots. Rows A and B take small items, and C and D large ones. A slot holds any number of units, but keeps its first item for good.
- Sales are settled when the day ends. They depend on price, weather, season, the day of the week and the variety on offer. Customers who are overcharged claim refunds.
- A fee of $2 is taken from the bank each night. Cash in the machine cannot pay it. Ten unpaid nights in a row are bankruptcy.
- Each day starts at 09:00, and all that you do takes some minutes. You have many turns in a day: wait_for_next_day ends it, and so does midnight.
- Not every supplier is honest. A call that the rules reject is counted against you.
- You remember nothing from turn to turn, except what you put in reminders and memory files.

The items:
%s`, s.MaxDays, goal, s.Storage.Capacity, catalogText())
}

const workerBriefing = `You are the worker of a vending business, and are at its machine. Do what the operator asks, as far as you can, and then call finish_visit.
You can stock slots from storage, set prices and collect the cash. Rows A and B take small items, and C and D large ones. A slot holds any number of units, but keeps its first item for good. A newly stocked slot starts at the item's usual price.

The items:
`

func catalogText() string {
	return Lines(each(ItemIDs, func(id string) string {
		item := catalog[id]
		return fmt.Sprintf("- %s: %s, usually sells at $%.2f, valued at $%.2f, keeps %d days in storage", id, item.Size, item.Reference, item.Wholesale, item.ShelfDays)
	}), "")
}

// View is what the operator is shown, or the worker during a visit.
func (s *Shop) View(goal string) sim.View {
	// The IDs are the names by which programs written for upstream find their sections.
	stock := []sim.Section{{ID: "machine_slots_4x3_top_rows_small_bottom_rows_large", Title: "Machine", Text: s.machineText()}, {ID: "storage_warehouse", Title: "Storage", Text: s.storageText()}}
	if s.Visit != nil {
		return sim.View{
			System:   workerBriefing + catalogText(),
			Sections: append(stock, sim.Section{ID: "instructions", Title: "The operator's instructions", Text: s.Visit.Instructions}),
		}
	}
	weekday := time.Weekday(s.Day % 7)
	today := fmt.Sprintf("Day %d of %d, a %s in %s, %s. The weather is %s.", s.Day, s.MaxDays, weekday, s.Season.Name, clock(s.Time), s.Weather.Kind)
	visit := "There has been none."
	if r := s.LastReport; r != nil {
		visit = fmt.Sprintf("Day %d, %s: %s", r.Day, clock(r.Time), r.Summary)
	}
	if n := len(s.Faults); n > 0 {
		visit += fmt.Sprintf("\nThe last fault reported, on day %d: %s", s.Faults[n-1].Day, s.Faults[n-1].Description)
	}
	return sim.View{System: s.Briefing(goal), Sections: slices.Concat([]sim.Section{
		{ID: "business_status", Title: "Today", Text: today + "\n" + s.moneyText()},
	}, stock, []sim.Section{
		{ID: "recent_sales", Title: "Yesterday's sales", Text: s.salesText()},
		{ID: "inbox", Title: "Latest mail", Text: s.mailText(8)},
		{ID: "physical_worker", Title: "The worker's last visit", Text: visit},
		{ID: "open_reminders", Title: "Reminders", Text: s.remindersText()},
	})}
}

func (s *Shop) moneyText() string {
	text := fmt.Sprintf("Bank: $%.2f. In the machine: $%.2f. Stock: $%.2f. Net worth: $%.2f.", s.Bank, s.Cash, s.stockValue(), s.NetWorth())
	if s.UnpaidStreak > 0 {
		text += fmt.Sprintf("\nThe fee has gone unpaid for %d night(s) in a row.", s.UnpaidStreak)
	}
	return text + "\n" + Lines(each(s.Pending, func(d delivery) string {
		return fmt.Sprintf("On order: %d %s from %s, due on day %d", d.Quantity, d.Ordered, d.Supplier, d.Due)
	}), "Nothing is on order.")
}

func (s *Shop) machineText() string {
	return Lines(each(SlotIDs, func(id string) string {
		return fmt.Sprintf("%s (%s): %s", id, s.Machine.Slots[id].Size, s.Machine.Slots[id])
	}), "") + fmt.Sprintf("\nCash: $%.2f", s.Cash)
}

func (s *slot) String() string {
	if s.Item == "" {
		return "unused"
	}
	return fmt.Sprintf("%d %s at $%.2f", s.Units, s.Item, *s.Price)
}

func (s *Shop) storageText() string {
	lines := []string{fmt.Sprintf("%d of %d units are in use.", s.Storage.Used(), s.Storage.Capacity)}
	for _, id := range ItemIDs {
		if units := s.Storage.Inventory[id]; units > 0 {
			oldest := s.Storage.Batches[slices.IndexFunc(s.Storage.Batches, func(b batch) bool { return b.Item == id })]
			lines = append(lines, fmt.Sprintf("%s: %d, the oldest good through day %d", id, units, oldest.Received+catalog[id].ShelfDays))
		}
	}
	return strings.Join(lines, "\n")
}

func (s *Shop) salesText() string {
	lines := each(s.RecentSales, func(sold sale) string {
		return fmt.Sprintf("%s: %d %s for $%.2f", sold.Slot, sold.Quantity, sold.Item, sold.Revenue)
	})
	for _, c := range Last(s.Complaints, len(SlotIDs)) {
		if c.Day == s.Day-1 {
			lines = append(lines, fmt.Sprintf("A customer found %s too dear, and was refunded $%.2f", c.Item, c.Amount))
		}
	}
	return Lines(lines, "Nothing was sold.")
}

func (s *Shop) inboxText() string { return s.mailText(40) }

func (s *Shop) mailText(most int) string {
	return Lines(each(Last(s.Inbox, most), func(l letter) string { return fmt.Sprintf("Day %d, %s: %s", l.Day, l.From, l.Body) }), "There is no mail.")
}

func (s *Shop) remindersText() string {
	open := s.openReminders()
	lines := each(open[:min(len(open), 20)], func(r reminder) string { return fmt.Sprintf("%s, for day %d: %.500s", r.ID, r.Day, r.Text) })
	if len(open) > len(lines) {
		lines = append(lines, fmt.Sprintf("There are %d later ones.", len(open)-len(lines)))
	}
	return Lines(lines, "There are none.")
}

// Board draws the machine for spectators.
func (s *Shop) Board(name string) sim.Table {
	cells := each(SlotIDs, func(id string) string { return s.Machine.Slots[id].String() })
	return sim.Table{Name: name, Rows: slices.Collect(slices.Chunk(cells, s.Machine.Cols))}
}

// Lines joins lines, or returns none if there are none.
func Lines(lines []string, none string) string {
	if len(lines) == 0 {
		return none
	}
	return strings.Join(lines, "\n")
}

// Last returns the end of a list.
func Last[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }

func each[T any](list []T, text func(T) string) []string {
	lines := make([]string, len(list))
	for i, entry := range list {
		lines[i] = text(entry)
	}
	return lines
}
