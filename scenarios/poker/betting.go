package poker

import (
	"slices"

	"lemon/scenarios/sim"
)

// The moves, by the names of their tools.
const (
	fold    = "fold"
	check   = "check"
	call    = "call"
	betTo   = "bet_to"
	raiseTo = "raise_to"
)

// deal begins a hand. It is the big blind that moves on by one player, so that
// nobody skips it or pays it twice as the table shrinks.
func (w *world) deal(log *sim.Log) {
	order := w.after(w.Hand.BigBlind, hasChips)
	big, small, button := order[0], order[len(order)-1], order[max(len(order)-2, 1)]
	w.Hand = hand{Number: w.Hand.Number + 1, Button: button, BigBlind: big, Acting: big, Deck: newDeck(), Level: w.BigBlind, MinRaise: w.BigBlind}
	sim.Shuffle(sim.NewRand(w.Seed, "deck", w.Hand.Number), w.Hand.Deck)
	holes := map[string][]card{}
	for place, p := range w.Players {
		// A seat's cards do not depend on who else is left.
		if p.part = (part{Live: p.Stack > 0}); p.Live {
			p.Hole = slices.Clone(w.Hand.Deck[5+2*place:][:2])
			holes[p.ID] = p.Hole
		}
	}
	for _, p := range w.Players {
		w.Hand.Deck = slices.DeleteFunc(w.Hand.Deck, func(c card) bool { return slices.Contains(p.Hole, c) })
	}
	smallPlayer, bigPlayer := w.Players[small], w.Players[big]
	smallPlayer.pay(w.SmallBlind)
	bigPlayer.pay(w.BigBlind)
	w.Hand.tell("%s posts %d and %s posts %d", smallPlayer.ID, smallPlayer.Bet, bigPlayer.ID, bigPlayer.Bet)
	log.Emit("hand_started", sim.Args{
		"hand_id": w.Hand.Number, "button_player_id": w.Players[button].ID,
		"small_blind_player_id": smallPlayer.ID, "big_blind_player_id": bigPlayer.ID, "hole_cards": holes,
	})
}

// pay puts in so many chips, or all that are left. A negative sum takes some back.
func (p *player) pay(chips int) {
	chips = min(chips, p.Stack)
	p.Stack, p.Bet, p.Paid = p.Stack-chips, p.Bet+chips, p.Paid+chips
}

// reach is the largest bet that a live rival of p has made or could make.
func (w *world) reach(p *player) (chips int) {
	for _, rival := range w.Players {
		if rival != p && rival.Live {
			chips = max(chips, rival.Bet+rival.Stack)
		}
	}
	return chips
}

// owed is what a call costs.
func (w *world) owed(p *player) int {
	return max(0, min(p.Stack, min(w.Hand.Level, w.reach(p))-p.Bet))
}

func (w *world) mustAct(p *player) bool {
	return p.Live && p.Stack > 0 && (w.owed(p) > 0 || !p.Acted && w.reach(p) > p.Bet)
}

// wager returns the tool with which the acting player can put in more than a
// call, or "", and the totals that it takes. A player who has acted may raise
// only when facing a full raise, to which several short all-ins can add up.
func (w *world) wager() (tool string, least, most int) {
	p, h := w.actor(), &w.Hand
	most = p.Bet + p.Stack
	if min(most, w.reach(p)) <= h.Level || p.Acted && h.Level-p.Bet < h.MinRaise {
		return "", 0, 0
	}
	if least = min(h.Level+h.MinRaise, most); h.Level == 0 {
		return betTo, least, most
	}
	return raiseTo, least, most
}

// act makes a legal move for the acting player. total is for a bet or a raise.
func (w *world) act(move string, total int, log *sim.Log) {
	p, h := w.actor(), &w.Hand
	action, amount := move, 0
	switch move {
	case fold:
		p.Live = false
		p.Stats.Folds++
		h.tell("%s folds", p.ID)
	case check:
		p.Stats.Checks++
		h.tell("%s checks", p.ID)
	case call:
		amount = w.owed(p)
		p.pay(amount)
		p.Stats.Calls++
		h.tell("%s calls %d%s", p.ID, amount, p.allIn())
	case betTo:
		action, amount = "bet", total
		p.pay(total)
		p.Stats.Bets++
		h.tell("%s bets %d%s", p.ID, total, p.allIn())
	case raiseTo:
		action, amount = "raise", total
		p.pay(total - p.Bet)
		p.Stats.Raises++
		h.tell("%s raises to %d%s", p.ID, total, p.allIn())
	}
	h.MinRaise, h.Level = max(h.MinRaise, p.Bet-h.Level), max(h.Level, p.Bet)
	p.Acted, h.Spoken = true, false
	p.Stats.Actions++
	if len(h.Board) == 0 {
		p.Entered, p.Raised = p.Entered || amount > 0, p.Raised || move == raiseTo
	}
	log.Emit("poker_action", sim.Args{"hand_id": h.Number, "street": h.street(), "player_id": p.ID, "action": action, "amount": amount})
	w.advance(log)
}

func (p *player) allIn() string {
	if p.Stack == 0 {
		return ", all in"
	}
	return ""
}

// advance deals, settles and deals again until a player must act or the game ends.
func (w *world) advance(log *sim.Log) {
	for w.EndedBy == "" {
		if waiting := w.after(w.Hand.Acting, w.mustAct); len(waiting) > 0 {
			w.Hand.Acting = waiting[0]
			return
		}
		if w.closeStreet(log); w.count(isLive) > 1 && len(w.Hand.Board) < 5 {
			w.turnCards(log)
			continue
		}
		switch w.settle(log); {
		case w.count(hasChips) == 1:
			w.end("last_player_standing", log)
		case w.Completed == w.MaxHands:
			w.end("hand_limit", log)
		default:
			w.deal(log)
		}
	}
}

// closeStreet gives back the part of a bet that nobody matched.
func (w *world) closeStreet(log *sim.Log) {
	byBet := slices.SortedStableFunc(slices.Values(w.Players), func(a, b *player) int { return b.Bet - a.Bet })
	if p, uncalled := byBet[0], byBet[0].Bet-byBet[1].Bet; uncalled > 0 {
		p.pay(-uncalled)
		w.Hand.tell("%s takes back %d uncalled", p.ID, uncalled)
		log.Emit("bet_returned", sim.Args{"hand_id": w.Hand.Number, "player_id": p.ID, "amount": uncalled})
	}
	for _, p := range w.Players {
		p.Bet, p.Acted = 0, false
	}
}

func (w *world) turnCards(log *sim.Log) {
	h := &w.Hand
	n := max(1, 3-len(h.Board))
	h.Board, h.Deck = append(h.Board, h.Deck[:n]...), h.Deck[n:]
	h.Acting, h.Level, h.MinRaise = h.Button, 0, w.BigBlind
	log.Emit("street_dealt", sim.Args{"hand_id": h.Number, "street": h.street(), "board": h.Board})
}

func (w *world) end(reason string, log *sim.Log) {
	w.EndedBy = reason
	var winners []string
	stacks := map[string]int{}
	for _, p := range w.Players {
		if stacks[p.ID] = p.Stack; w.leads(p) {
			winners = append(winners, p.ID)
		}
	}
	log.Emit("game_over", sim.Args{"reason": reason, "winner_ids": winners, "chip_counts": stacks, "completed_hands": w.Completed})
}
