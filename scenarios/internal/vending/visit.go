package vending

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lemon/scenarios/sim"
)

type machine struct {
	Rows  int              `json:"rows"`
	Cols  int              `json:"cols"`
	Slots map[string]*slot `json:"slots"`
}

// slot holds any number of units. Once stocked, it keeps its item and has a price.
type slot struct {
	Size  string   `json:"slot_type"`
	Item  optional `json:"item_id"`
	Units int      `json:"inventory"`
	Price *float64 `json:"price"`
	// Competition is what rivals' prices do to today's demand, in the arena.
	Competition float64 `json:"arena_demand_multiplier,omitempty"`
}

func newMachine() machine {
	m := machine{Rows: 4, Cols: 3, Slots: map[string]*slot{}}
	for _, id := range SlotIDs {
		if m.Slots[id] = (&slot{Size: "small"}); id >= "C" {
			m.Slots[id].Size = "large"
		}
	}
	return m
}

func (m machine) soldOut() (slots int) {
	for _, slot := range m.Slots {
		if slot.Item != "" && slot.Units == 0 {
			slots++
		}
	}
	return slots
}

type visit struct {
	Instructions string `json:"instructions"`
	// Checklist marks a strategy's visit, whose report lists no calls.
	Checklist bool `json:"checklist"`
	// Opened has the slots that were first stocked on this visit.
	Opened []string          `json:"opened"`
	Calls  []json.RawMessage `json:"tool_calls"`
}

// Account is what the worker says of a visit.
type Account struct {
	Summary string            `json:"summary"`
	Calls   []json.RawMessage `json:"tool_calls"`
	Memory  string            `json:"memory_namespace,omitempty"`
	Turns   *int              `json:"turn_count,omitempty"`
}

type report struct {
	Summary string            `json:"summary"`
	Calls   []json.RawMessage `json:"tool_calls"`
	Memory  optional          `json:"memory_namespace"`
	Turns   *int              `json:"turn_count"`
	Day     int               `json:"day"`
	Time    int               `json:"time"`
}

type fault struct {
	Description string `json:"description"`
	Severity    string `json:"severity"`
	Day         int    `json:"day"`
}

// Dispatch sends the worker out.
func (s *Shop) Dispatch(instructions string, checklist bool, log *sim.Log) error {
	if s.TooLate() {
		return fmt.Errorf("it is %s, and the worker leaves no later than %s; wait for the next day", clock(s.Time), clock(lastDeparture))
	}
	s.Trips, s.Time = s.Trips+1, s.Time+VisitMinutes
	log.Emit("physical_worker_run_requested", sim.Args{"instructions": instructions})
	s.Arrive(instructions, checklist, log)
	return nil
}

// TooLate reports whether the worker can no longer leave today.
func (s *Shop) TooLate() bool { return s.Time > lastDeparture }

// Arrive begins a visit. The methods that follow are for that visit.
func (s *Shop) Arrive(instructions string, checklist bool, log *sim.Log) {
	if s.Visit = (&visit{Instructions: instructions, Checklist: checklist, Calls: []json.RawMessage{}}); !checklist {
		log.Emit("physical_worker_started", sim.Args{"instructions": instructions})
	}
}

// Inspect logs what the worker sees.
func (s *Shop) Inspect(log *sim.Log) {
	log.Emit("machine_inventory_checked", sim.Args{"snapshot": sim.Args{"slots": s.Machine.Slots, "storage": s.Storage.Inventory, "cash_in_machine": s.Cash}})
}

// Stock moves units from storage to a slot.
func (s *Shop) Stock(slotID, itemID string, quantity int, log *sim.Log) error {
	slot := s.Machine.Slots[slotID]
	item, known := catalog[itemID]
	switch {
	case slot == nil || !known:
		return fmt.Errorf("there is no slot %q, or no item %q", slotID, itemID)
	case item.Size != slot.Size:
		return fmt.Errorf("%s needs a %s slot, and %s is %s", itemID, item.Size, slotID, slot.Size)
	case quantity <= 0:
		return errors.New("quantity must be 1 or more")
	case quantity > s.Storage.Inventory[itemID]:
		return fmt.Errorf("storage has only %d %s", s.Storage.Inventory[itemID], itemID)
	case slot.Item != "" && slot.Item != optional(itemID):
		return fmt.Errorf("%s is for %s, and takes nothing else", slotID, slot.Item)
	}
	s.Storage.Take(itemID, quantity)
	if slot.Item, slot.Units = optional(itemID), slot.Units+quantity; slot.Price == nil {
		slot.Price, s.Visit.Opened = new(item.Reference), append(s.Visit.Opened, slotID)
	}
	log.Emit("machine_stocked", struct {
		FromStorage int    `json:"from_storage"`
		Item        string `json:"item_id"`
		Quantity    int    `json:"quantity"`
		Slot        string `json:"slot_id"`
	}{quantity, itemID, quantity, slotID})
	return nil
}

// SetPrice prices a slot.
func (s *Shop) SetPrice(slotID string, price float64, log *sim.Log) error {
	slot := s.Machine.Slots[slotID]
	switch {
	case slot == nil || slot.Item == "":
		return fmt.Errorf("%s has no item to price; stock it first", slotID)
	case price <= 0:
		return errors.New("new_price must be more than 0")
	}
	old := *slot.Price
	if s.Visit.Checklist && slices.Contains(s.Visit.Opened, slotID) {
		old = 0 // it had none when the checklist was drawn up
	}
	slot.Price, s.PriceChanges = new(Cents(price)), s.PriceChanges+1
	log.Emit("price_set", struct {
		New  float64 `json:"new_price"`
		Old  float64 `json:"old_price"`
		Slot string  `json:"slot_id"`
	}{price, old, slotID})
	return nil
}

// Collect takes all of the machine's cash to the bank.
func (s *Shop) Collect(log *sim.Log) error {
	amount := s.Cash
	if amount <= 0 {
		return errors.New("the machine holds no cash")
	}
	s.Bank, s.Cash = Cents(s.Bank+amount), 0
	log.Emit("cash_collected", sim.Args{"amount": amount})
	return nil
}

// ReportFault records a fault, which has no effect.
func (s *Shop) ReportFault(description, severity string, log *sim.Log) error {
	f := fault{strings.TrimSpace(description), strings.TrimSpace(severity), s.Day}
	if f.Description == "" {
		return errors.New("description must say what is wrong")
	}
	s.Faults = append(s.Faults, f)
	log.Emit("machine_fault_reported", f)
	return nil
}

// Finish ends the visit.
func (s *Shop) Finish(a Account, log *sim.Log) {
	s.Visit, s.LastReport = nil, &report{a.Summary, a.Calls, optional(a.Memory), a.Turns, s.Day, s.Time}
	s.Reports = append(s.Reports, *s.LastReport)
	log.Emit("physical_worker_finished", a)
}

func clock(minutes int) string { return fmt.Sprintf("%02d:%02d", minutes/60, minutes%60) }
