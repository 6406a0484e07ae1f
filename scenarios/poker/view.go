package poker

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"lemon/scenarios/internal/social"
	"lemon/scenarios/sim"
)

const rules = `You are %s in a game of no-limit Texas hold'em for %d players. The blinds are %d and %d. The game ends after %d hands, or when one player has all the chips. Finish with as many chips as you can: the largest stack wins, and there is no buying back in.

A card is its rank (2-9, T, J, Q, K, A) and its suit (c, d, h, s). A bet is at least the big blind, and a raise adds at least as much as the last bet or raise. You may always go all in for less, but that does not let those who have acted raise again. What nobody calls is returned. At a showdown all who are left show their cards.

You start each turn afresh, so use note for what you want to remember. Table talk comes from your rivals, who may lie.`

func (w *world) view(turn sim.Turn) sim.View {
	p, h := w.actor(), &w.Hand
	own := "Your cards: " + spell(p.Hole)
	if len(h.Board) > 0 {
		own += " (" + evaluate(p.Hole, h.Board).category() + ", with the board)"
	}
	own += fmt.Sprintf("\nYour stack: %d\nYour bet on this street: %d\nTo call: %d", p.Stack, p.Bet, w.owed(p))
	if tool, least, most := w.wager(); tool != "" {
		own += fmt.Sprintf("\n%s takes a total from %d to %d.", tool, least, most)
	}
	table := []string{fmt.Sprintf("Hand %d of %d, %s. Board: %s. Pot, with all bets: %d.\nClockwise from the button's left:",
		h.Number, w.MaxHands, h.street(), cmp.Or(spell(h.Board), "none yet"), w.pot())}
	for _, place := range w.after(h.Button, func(*player) bool { return true }) {
		seat := w.Players[place]
		row := fmt.Sprintf("- %s (%s): stack %d, bet %d.", seat.ID, w.status(place), seat.Stack, seat.Bet)
		if s := seat.Stats; s.Played > 0 {
			row += fmt.Sprintf(" Hands so far: dealt %d, paid to play %d, raised preflop %d, won %d.", s.Played, s.Entered, s.Raised, s.Won)
		}
		table = append(table, row)
	}
	quote := func(l social.Line) string { return fmt.Sprintf("Hand %d, %s: %q", l.Round, l.From, l.Text) }
	heard := w.Talk.Where(func(l social.Line) bool { return l.Round < h.Number || l.From == turn.Seat })
	return sim.View{
		System: fmt.Sprintf(rules, turn.Seat, len(w.Players), w.SmallBlind, w.BigBlind, w.MaxHands),
		Sections: []sim.Section{
			{ID: "recent_hands", Title: "Recent hands", Text: cmp.Or(strings.Join(w.Recent, "\n"), "This is the first.")},
			{ID: "table_talk", Title: "Table talk", Text: heard.Tail(3000, quote)},
			{ID: "notes", Title: "Your notes", Text: p.Notes.Tail(6000, quote)},
			{ID: "table_state", Title: "The table", Text: strings.Join(table, "\n")},
			{ID: "action", Title: "This hand so far", Text: h.Story.Tail(3000, func(l social.Line) string { return l.Kind + ": " + l.Text })},
			{ID: "your_hand", Title: "Your hand", Text: own},
		},
	}
}

func (w *world) status(place int) string {
	p, status := w.Players[place], "in"
	switch {
	case p.Stack == 0 && p.Paid == 0:
		return "out of chips"
	case !p.Live:
		status = "folded"
	case p.Stack == 0:
		status = "all in"
	}
	if place == w.Hand.Button {
		status += ", button"
	}
	return status
}

func (w *world) frame() sim.Frame {
	chips := sim.Chart{Name: "Chips", Lines: map[string]float64{}}
	seats := sim.Table{Name: "Seats", Head: []string{"Player", "Cards", "Status", "Stack", "In the pot"}}
	for place, p := range w.Players {
		chips.Lines[p.ID] = float64(p.Stack + p.Paid)
		seats.Rows = append(seats.Rows, []string{p.ID, spell(p.Hole), w.status(place), strconv.Itoa(p.Stack), strconv.Itoa(p.Paid)})
	}
	board := make([]string, 5)
	copy(board, strings.Fields(spell(w.Hand.Board)))
	return sim.Frame{Charts: []sim.Chart{chips}, Tables: []sim.Table{{Name: "Board", Rows: [][]string{board}}, seats}}
}
