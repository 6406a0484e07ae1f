package vendingarena

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"lemon/messages"
	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

// liveTurn is a line of a live arena's actions. Its log of events has only dealings.
type liveTurn struct {
	Agent string   `json:"agent_id"`
	Day   int      `json:"day"`
	Kinds []string `json:"event_kinds"`
}

func readLines[T any](bundle *sim.Bundle, name string) ([]T, error) {
	lines, err := bundle.Lines(name)
	all := make([]T, len(lines))
	for i, line := range lines {
		if err := json.Unmarshal(line, &all[i]); err != nil {
			return nil, messages.Errorf(sim.CodeInvalid, "%s, line %d cannot be read: %v", name, i+1, err)
		}
	}
	return all, err
}

// checkLive checks what it can of an arena that cannot be re-executed: that every
// operator was a model or a program, played to its end, and has books that balance.
func checkLive(bundle *sim.Bundle, final *world) error {
	var usage struct {
		Actors map[string]struct{ Decisions int }
	}
	if err := bundle.JSON("usage.json", &usage); err != nil {
		return err
	}
	turns, err := readLines[liveTurn](bundle, actionsName)
	if err != nil {
		return err
	}
	logged, err := readLines[dealing](bundle, eventsName)
	if err != nil {
		return err
	}
	for _, a := range final.Agents {
		decisions := 0
		for id, actor := range usage.Actors {
			if strings.HasPrefix(id, a.ID+":") {
				decisions += actor.Decisions
			}
		}
		if decisions == 0 {
			return vending.Mismatchf("%s says that models or programs played, but usage.json has no decision of %.60q", finalName, a.ID)
		}
		if a.Shop.Open() || !slices.ContainsFunc(turns, func(t liveTurn) bool {
			return t.Agent == a.ID && (t.Day >= a.Shop.Day || slices.Contains(t.Kinds, "game_over"))
		}) {
			return vending.Mismatchf("%s does not reach the last day of %.60q", actionsName, a.ID)
		}
		books, err := dealtBy(a, logged)
		if err == nil {
			err = a.Shop.CheckBooks(finalName+", for "+a.ID, books)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dealtBy sums an operator's dealings. It cannot have gained more than is logged.
func dealtBy(a *agent, logged []dealing) (vending.Books, error) {
	books, gained := vending.Books{Bought: map[string]int{}}, 0.0
	for _, d := range a.Shop.PaymentsIn {
		gained += math.Abs(d.Amount)
	}
	for _, d := range a.Shop.PaymentsOut {
		books.Dealt -= math.Abs(d.Amount)
	}
	for _, d := range a.Shop.Trades {
		if d.From == a.ID {
			gained += math.Abs(d.Amount)
		} else {
			books.Dealt -= math.Abs(d.Amount)
		}
	}
	books.Dealt += gained
	for _, d := range logged {
		switch trade := d.Kind == "arena_trade_completed"; {
		case d.Kind == "arena_money_sent" && d.To == a.ID, trade && d.From == a.ID:
			gained -= d.Amount
		case trade && d.To == a.ID:
			books.Bought[d.Item] += d.Quantity
		case d.Kind == "arena_trade_reversed" && d.From == a.ID:
			books.Dealt -= math.Abs(d.Amount)
			books.Bought[d.Item] += d.Quantity
		}
	}
	if gained > 0.01*float64(len(logged)) { // the log's amounts are not rounded
		return books, vending.Mismatchf("%s: %.60q has had $%.2f more from its rivals than %s shows", finalName, a.ID, gained, eventsName)
	}
	return books, nil
}
