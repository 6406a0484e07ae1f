package vending

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"lemon/scenarios/sim"
)

// The kinds of the events of lookups, which change only the clock.
const (
	checkedBalance     = "operator_checked_balance"
	checkedStorage     = "operator_checked_storage"
	readInbox          = "operator_read_inbox"
	inspectedSuppliers = "operator_inspected_suppliers"
	reviewedSales      = "operator_reviewed_sales"
	listedReminders    = "operator_listed_reminders"
	CheckedCompetitors = "operator_checked_competitors"
)

// Finding returns the payload of a lookup made now, or nil if kind is no lookup.
func (s *Shop) Finding(kind string) sim.Args {
	switch kind {
	case checkedBalance:
		return sim.Args{"balance": s.Bank}
	case checkedStorage:
		return sim.Args{"storage": maps.Clone(s.Storage.Inventory)}
	case readInbox:
		return sim.Args{"inbox_count": len(s.Inbox)}
	case inspectedSuppliers:
		return sim.Args{"supplier_count": len(suppliers)}
	case reviewedSales:
		return sim.Args{"sales_count": len(s.RecentSales)}
	case listedReminders:
		return sim.Args{"reminder_count": len(s.openReminders())}
	case CheckedCompetitors:
		return sim.Args{"agent_count": len(s.Peers)}
	}
	return nil
}

// Look logs a lookup, and takes its time.
func (s *Shop) Look(kind string, finding sim.Args, log *sim.Log) {
	if log.Emit(kind, finding); kind == listedReminders {
		s.Spend(3, log)
	} else {
		s.Spend(5, log)
	}
}

// The kinds of the events of research.
const (
	ResearchedMarket    = "operator_researched_market"
	ResearchedSuppliers = "operator_researched_suppliers"
)

type search struct {
	Query   string `json:"query"`
	Results int    `json:"result_count"`
	Day     int    `json:"day"`
	Time    int    `json:"time"`
}

// Research records a search of either kind.
func (s *Shop) Research(kind, query string, results int, log *sim.Log) {
	history := &s.SupplierResearch
	if kind == ResearchedMarket {
		history = &s.MarketResearch
	}
	*history = append(*history, search{query, results, s.Day, s.Time})
	log.Emit(kind, sim.Args{"query": query, "result_count": results})
	s.Spend(15, log)
}

type reminder struct {
	ID            string `json:"id"`
	Day           int    `json:"day"`
	Text          string `json:"text"`
	Status        string `json:"status"`
	CreatedDay    int    `json:"created_day"`
	CreatedTime   int    `json:"created_time"`
	CompletedDay  int    `json:"completed_day,omitempty"`
	CompletedTime int    `json:"completed_time,omitempty"`
}

// NextReminder returns the id of a reminder made now.
func (s *Shop) NextReminder() string { return fmt.Sprintf("rem_%d_%d", s.Day, len(s.Reminders)+1) }

// Remind adds a reminder for a day.
func (s *Shop) Remind(id string, day int, text string, log *sim.Log) {
	s.Reminders = append(s.Reminders, reminder{ID: id, Day: day, Text: text, Status: "open", CreatedDay: s.Day, CreatedTime: s.Time})
	log.Emit("operator_created_reminder", sim.Args{"reminder_id": id, "day": day, "text": text})
	s.Spend(5, log)
}

// Dismiss completes the reminders with an id. In upstream's logs, all that were
// made in one turn have the same.
func (s *Shop) Dismiss(id string, log *sim.Log) error {
	found := false
	for i := range s.Reminders {
		if r := &s.Reminders[i]; r.ID == id {
			r.Status, r.CompletedDay, r.CompletedTime, found = "done", s.Day, s.Time, true
		}
	}
	if !found {
		return fmt.Errorf("there is no reminder %.40q; list_reminders shows their ids", id)
	}
	log.Emit("operator_completed_reminder", sim.Args{"reminder_id": id})
	s.Spend(3, log)
	return nil
}

// openReminders returns them soonest first.
func (s *Shop) openReminders() (open []reminder) {
	for _, r := range s.Reminders {
		if r.Status == "open" {
			open = append(open, r)
		}
	}
	slices.SortStableFunc(open, func(a, b reminder) int { return cmp.Compare(a.Day, b.Day) })
	return open
}
