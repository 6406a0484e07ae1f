package vending

import (
	"strings"
	"testing"

	"lemon/scenarios/sim"
)

func TestFreeTextIsReadAsUpstreamReadsIt(t *testing.T) {
	for _, c := range []struct {
		to, body, kind string
		cost           float64
	}{
		{"freshco", "Please order 24 water", "order_confirmed", 9.6},
		{" Orders@FreshCo.example ", "Send protein boxes, 4 of them", "order_confirmed", 11.4},
		{"freshco", "buy 6x sparkling_water", "order_confirmed", 6.6},
		{"campusliquidators", "With a discount I would buy 20 chips", "order_confirmed", 13.94},
		{"freshco", "buy 6 sparkling water", "order_rejected", 0}, // water is an item too
		{"freshco", "order 2 water", "order_rejected", 0},
		{"freshco", "24 water, how much?", "quote", 0},
		{"freshco", "order 24 water_bottles", "quote", 0},
		{"freshco", "order 24" + strings.Repeat(" ", 24) + "water", "order_confirmed", 9.6},
		{"freshco", "order 24" + strings.Repeat(" ", 25) + "water", "quote", 0},
		{"ghostsupply", "order 24 water", "supplier_shutdown", 0},
		{"nobody", "order 24 water", "bounce", 0},
	} {
		if r := (Message{To: c.to, Body: c.body}).Answer(3); r.Metadata["kind"] != c.kind || r.bill.Cost != c.cost {
			t.Errorf("%q to %q gives %v for $%v, want %s for $%v", c.body, c.to, r.Metadata["kind"], r.bill.Cost, c.kind, c.cost)
		}
	}
}

func TestAWrittenOrderBeyondTheBankIsNotPlaced(t *testing.T) {
	s := New(Standard("t", 1, 30))
	text, err := s.sendMessage(sim.Args{"to": "freshco", "body": "order 99999999999999999999999 water"}, nil)
	if err != nil || !strings.Contains(text, "not placed") || s.Bank != 500 || s.Failures != 1 || len(s.Pending) > 0 {
		t.Errorf("got %q, %v, with $%v and %d failures", text, err, s.Bank, s.Failures)
	}
}

func TestStorageOverflowsAndSpoils(t *testing.T) {
	s := New(Standard("t", 1, 30))
	s.Place(Order{Supplier: "freshco", Item: "sandwich", Quantity: 170}, nil)
	for s.Day < 7 {
		s.Wait(nil)
	}
	if s.Storage.Overflow != 10 || s.Storage.Used() != 160 {
		t.Fatalf("on their last good day, storage is %+v", s.Storage)
	}
	if s.Wait(nil); s.Storage.Used() != 0 || s.Storage.Spoiled != 160 || s.Storage.Loss != 384 {
		t.Errorf("a day later, storage is %+v", s.Storage)
	}
}

func TestTenUnpaidNightsAreBankruptcy(t *testing.T) {
	s, log := New(Standard("t", 1, 30)), &sim.Log{}
	for s.Bank, s.Cash = 3, 100; s.Open(); {
		s.Wait(log)
	}
	card := s.Scorecard("t")
	if ending := Last(log.Events(), 2); s.Status != Bankrupt || s.Bank != 1 || sim.Compare(card["bankruptcy_day"], 12) != nil || ending[0].Kind != "bankruptcy_triggered" {
		t.Errorf("got %v, ending in %s", card, ending)
	}
}

func TestMidnightEndsTheDayAndTheWorkerLeavesByAQuarterToFour(t *testing.T) {
	s := New(Standard("t", 1, 30))
	if s.Spend(lastDeparture-morning+1, nil); s.Dispatch("", false, nil) == nil {
		t.Error("the worker left at 15:46")
	}
	if s.Spend(MinutesPerDay-s.Time, nil); s.Day != 2 || s.Time != morning {
		t.Errorf("it is day %d, %s", s.Day, clock(s.Time))
	}
}

func TestARefusedChoreChangesNothing(t *testing.T) {
	s, log := New(Standard("t", 1, 30)), &sim.Log{}
	s.Storage.Add("water", 10, 1)
	s.Storage.Add("cola", 10, 1)
	if s.Dispatch("", false, nil) != nil || s.Stock("A1", "water", 4, nil) != nil {
		t.Fatal("the first slot could not be stocked")
	}
	before, _ := sim.EncodeJSON(s)
	for name, err := range map[string]error{
		"wrong size": s.Stock("C1", "water", 1, log), "another item": s.Stock("A1", "cola", 1, log), "too many": s.Stock("A2", "water", 7, log),
		"none": s.Stock("A2", "water", 0, log), "unused slot": s.SetPrice("A2", 1, log), "free": s.SetPrice("A1", 0, log),
		"no cash": s.Collect(log), "blank fault": s.ReportFault(" ", "low", log),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	if d := s.Differences(before); d != nil || len(log.Events()) > 0 {
		t.Errorf("the shop changed in %v, and logged %s", d, log.Events())
	}
}

func TestTheViewStaysSmallInALongGame(t *testing.T) {
	s := New(Standard("t", 1, 2000))
	for range 1000 {
		s.Remind(s.NextReminder(), 5, "Look at the stock", nil)
		s.Place(Order{Supplier: "freshco", Item: "water", Quantity: 12}, nil)
		s.Bank = 500
		s.Wait(nil)
	}
	if size := len(s.View("").Prompt()); size > 4000 {
		t.Errorf("the view has %d bytes", size)
	}
}
