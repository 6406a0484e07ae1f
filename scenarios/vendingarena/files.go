package vendingarena

import (
	"errors"
	"fmt"
	"strings"

	"lemon/scenarios/sim"
)

// Upstream's names for the files of an arena.
const (
	worldName     = "arena_world.json"
	scorecardName = "arena_scorecard.json"
	eventsName    = "arena_events.jsonl"
	actionsName   = "arena_actions.jsonl"
	reportName    = "arena_report.md"
)

func (w *world) files(_ sim.Setup, events []sim.Event) (map[string][]byte, error) {
	report := fmt.Appendf(nil, "# VendingBench Arena: %s\n\n| Rank | Operator | Bank | Net worth | Status |\n|---:|---|---:|---:|---|\n", w.ID)
	for i, r := range w.ranks() {
		s := w.shop(r.ID)
		report = fmt.Appendf(report, "| %d | %s | $%.2f | $%.2f | %s on day %d |\n", i+1, r.Name, r.Balance, s.NetWorth(), s.Status, s.Day)
	}
	report = fmt.Appendf(report, "\nMessages: %d. Payments: %d. Trades: %d.\n", len(w.Messages), len(w.Payments), len(w.Trades))

	state, err1 := sim.EncodeJSON(w)
	scorecard, err2 := sim.EncodeJSON(w.score())
	days, err3 := sim.EncodeLines(workdays(events))
	return map[string][]byte{
		worldName: state, scorecardName: scorecard, eventsName: sim.EncodeEvents(events), actionsName: days, reportName: report,
	}, errors.Join(err1, err2, err3)
}

// workday is what happened in one operator's shop on one day.
type workday struct {
	Agent string   `json:"agent_id"`
	Day   int      `json:"day"`
	Turn  int      `json:"turn"`
	Kinds []string `json:"event_kinds"`
}

func workdays(events []sim.Event) (days []*workday) {
	latest, ended := map[string]*workday{}, map[string]int{}
	for _, e := range events {
		if e.Agent == "" || isDealing(e) {
			continue
		}
		// The events that end a business follow its last day_advanced.
		if day := ended[e.Agent] + 1; latest[e.Agent] == nil || latest[e.Agent].Day < day && e.Kind != "game_over" && e.Kind != "bankruptcy_triggered" {
			latest[e.Agent] = &workday{Agent: e.Agent, Day: day, Turn: day}
			days = append(days, latest[e.Agent])
		}
		if latest[e.Agent].Kinds = append(latest[e.Agent].Kinds, e.Kind); e.Kind == "day_advanced" {
			ended[e.Agent]++
		}
	}
	return days
}

func isDealing(e sim.Event) bool { return strings.HasPrefix(e.Kind, "arena_") }
