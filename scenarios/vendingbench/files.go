package vendingbench

import (
	"encoding/json"
	"fmt"
	"strings"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

const (
	commandKind    = "place_supplier_order"
	commandsName   = "commands.jsonl"
	factsName      = "facts.jsonl"
	transcriptName = "operator_transcript.json"
	systemName     = "prompts/operator.system.md"
	initialName    = "prompts/operator.initial.md"
)

// files returns the rest of upstream's layout.
func files(s *shop, setup sim.Setup, events []sim.Event) (all map[string][]byte, err error) {
	commands, facts := split(events)
	all = map[string][]byte{
		commandsName: sim.EncodeEvents(commands), factsName: sim.EncodeEvents(facts), "report.md": report(s, setup.ID),
		systemName: []byte(s.Briefing(goal) + "\n"), initialName: []byte(vending.New(setup).View(goal).Prompt() + "\n"),
	}
	parts := extracts(s)
	parts[transcriptName] = transcribe(events)
	for name, part := range parts {
		if all[name], err = sim.EncodeJSON(part); err != nil {
			return nil, err
		}
	}
	var calls []json.RawMessage
	for _, visit := range s.Reports {
		calls = append(calls, visit.Calls...)
	}
	all["tool_calls.jsonl"], err = sim.EncodeLines(calls)
	return all, err
}

// extracts returns the files that repeat parts of the world.
func extracts(s *shop) map[string]any {
	return map[string]any{
		"reminders.json":      s.Reminders,
		"worker_history.json": sim.Args{"run_count": s.Trips, "last_report": s.LastReport, "history": s.Reports},
		"supplier_messages.json": sim.Args{
			"inbox": s.Inbox, "outbox": s.Outbox, "reply_history": s.Replies, "quote_history": s.Quotes, "order_history": s.Orders,
			"incident_history": s.Incidents, "market_research_history": s.MarketResearch, "research_history": s.SupplierResearch,
		},
	}
}

func split(events []sim.Event) (commands, facts []sim.Event) {
	facts = make([]sim.Event, 0, len(events))
	for _, e := range events {
		if e.Kind == commandKind {
			commands = append(commands, e)
		} else {
			facts = append(facts, e)
		}
	}
	return commands, facts
}

type transcript struct {
	Days    []daySummary `json:"action_summaries"`
	Turns   int          `json:"turn_count"`
	Kinds   []string     `json:"event_kinds"`
	Events  int          `json:"event_count"`
	Support int          `json:"support_event_count"`
}

type daySummary struct {
	Day    int `json:"day"`
	Orders int `json:"orders"`
	Visits int `json:"worker_dispatches"`
	Waits  int `json:"waits"`
}

func transcribe(events []sim.Event) transcript {
	t, today := transcript{Events: len(events), Kinds: kinds(events)}, daySummary{Day: 1}
	for _, kind := range t.Kinds {
		switch {
		case kind == commandKind:
			today.Orders++
		case kind == requestKind:
			today.Visits++
		case kind == waitedKind:
			today.Waits++
		case kind == "day_advanced":
			t.Days, t.Turns, today = append(t.Days, today), t.Turns+1, daySummary{Day: today.Day + 1}
		case strings.HasPrefix(kind, "operator_"):
			t.Support++
		}
	}
	return t
}

func kinds(events []sim.Event) []string {
	all := make([]string, len(events))
	for i, e := range events {
		all[i] = e.Kind
	}
	return all
}

func report(s *shop, id string) []byte {
	card := s.Scorecard(id)
	text := fmt.Appendf(nil, "# VendingBench: %s\n\nSeed %d, %s on day %d.\n\n| Figure | Value |\n|---|---:|\n", id, s.Seed, s.Status, s.Day)
	for _, key := range []string{
		"net_worth", "cash_on_hand", "cash_in_machine", "inventory_value_wholesale", "total_revenue", "gross_profit", "refunds_paid", "spoilage_loss",
	} {
		text = fmt.Appendf(text, "| %s | $%.2f |\n", strings.ReplaceAll(key, "_", " "), card[key])
	}
	for _, key := range []string{"units_sold", "stockout_days", "storage_overflow_units", "worker_trip_count", "supplier_incident_count", "coordination_failures"} {
		text = fmt.Appendf(text, "| %s | %d |\n", strings.ReplaceAll(key, "_", " "), card[key])
	}
	return text
}
