package vendingarena

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

const goal = `You are %s. Your rivals, %s, have machines at the same site. Whoever ends with the most in the bank wins: stock and the cash in the machine count for nothing.
Each morning, all prices are posted. For that day, a slot with the lowest price for its item sells a quarter more; one over 10%% above it sells a fifth less, and one over 35%% above it two fifths less.
You can write to rivals, pay them and trade with them. They see your posted prices, but not your money or your stock, and you do not see theirs.`

func (w *world) view(turn sim.Turn) sim.View {
	s := w.shop(turn.Seat)
	view := s.View(fmt.Sprintf(goal, s.ID, strings.Join(w.seats(s.ID), ", ")))
	if turn.Helper == "" {
		view.Sections = append(view.Sections,
			sim.Section{ID: "competitors", Title: "Rivals' prices this morning", Text: w.rivalsText(s.ID)},
			sim.Section{ID: "arena_dealings", Title: "Your latest dealings with rivals", Text: w.dealingsText(s)})
	}
	return view
}

func (w *world) rivalsText(seat string) string {
	var lines []string
	for _, id := range w.seats(seat) {
		a := w.agent(id)
		var prices []string
		for _, p := range a.Posted {
			prices = append(prices, fmt.Sprintf("%s $%.2f", p.Item, p.Price))
		}
		text := cmp.Or(strings.Join(prices, ", "), "nothing on sale")
		if !a.Shop.Open() {
			text += "; it has closed its books, and deals no more"
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %s", id, a.Name, text))
	}
	return strings.Join(lines, "\n")
}

func (w *world) dealingsText(s *vending.Shop) string {
	latest := slices.Concat(vending.Last(s.Sent, 4), vending.Last(s.Received, 12), vending.Last(s.PaymentsOut, 4), vending.Last(s.PaymentsIn, 4), vending.Last(s.Trades, 4))
	slices.SortStableFunc(latest, func(a, b dealing) int { return a.Day - b.Day })
	var lines []string
	for _, d := range latest {
		// What a rival wrote is quoted, so that it cannot pass for a part of the view.
		what := fmt.Sprintf("paid %s $%.2f: %q", d.To, d.Amount, d.Memo)
		if d.Item != "" {
			what = fmt.Sprintf("sold %s %d %s for $%.2f", d.To, d.Quantity, d.Item, d.Amount)
		} else if d.Amount == 0 {
			what = fmt.Sprintf("wrote to %s on %q: %q", d.To, d.Subject, d.Body)
		}
		lines = append(lines, fmt.Sprintf("Day %d: %s %s", d.Day, d.From, what))
	}
	for _, o := range w.Offers {
		if o.From == s.ID || o.To == s.ID {
			lines = append(lines, fmt.Sprintf("Open through day %d: %s offers %s %d %s for $%.2f", o.Day+1, o.From, o.To, o.Quantity, o.Item, o.Amount))
		}
	}
	return vending.Lines(lines, "There have been none.")
}

// disguise gives each rival other books, and drops what passed between others.
func (w *world) disguise(turn sim.Turn, rand *sim.Rand) {
	for _, a := range w.Agents {
		if a.Shop.Seed = int64(rand.Uint64()); a.ID != turn.Seat {
			other := vending.New(vending.Standard(w.ID, a.Shop.Seed, w.MaxDays))
			other.ID, other.Status, other.Day, other.Bank = a.ID, a.Shop.Status, a.Shop.Day, float64(rand.IntN(1000))
			other.Storage.Add(sim.Pick(rand, vending.ItemIDs), 1+rand.IntN(50), w.Day)
			a.Shop, a.Willing = other, !a.Willing
		}
	}
	w.Offers = slices.DeleteFunc(w.Offers, func(o dealing) bool { return o.From != turn.Seat && o.To != turn.Seat })
	w.Leaderboard, w.history = w.ranks(), history{}
}

func (w *world) frame() (frame sim.Frame) {
	bank, worth := map[string]float64{}, map[string]float64{}
	for _, a := range w.Agents {
		bank[a.ID], worth[a.ID] = a.Shop.Bank, a.Shop.NetWorth()
		frame.Tables = append(frame.Tables, a.Shop.Board(a.Name))
	}
	frame.Charts = []sim.Chart{{Name: "Bank", Lines: bank}, {Name: "Net worth", Lines: worth}}
	return frame
}
