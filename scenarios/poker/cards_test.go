package poker

import (
	"maps"
	"strings"
	"testing"

	"lemon/scenarios/sim"
)

func cards(t *testing.T, text string) (all []card) {
	t.Helper()
	for name := range strings.FieldsSeq(text) {
		var c card
		if err := c.UnmarshalText([]byte(name)); err != nil {
			t.Fatal(err)
		}
		all = append(all, c)
	}
	return all
}

// fives visits each way to add to chosen from the rest until there are five.
func fives(chosen, rest []card, visit func([]card)) {
	if len(chosen) == 5 {
		visit(chosen)
		return
	}
	for i, c := range rest {
		fives(append(chosen, c), rest[i+1:], visit)
	}
}

func TestAllFiveCardHandsFallIntoTheKnownCategories(t *testing.T) {
	hands := map[strength]int{}
	fives(make([]card, 0, 5), newDeck(), func(hand []card) { hands[evaluate(hand, nil)]++ })
	got := map[string][2]int{}
	for s, n := range hands {
		got[s.category()] = [2]int{got[s.category()][0] + n, got[s.category()][1] + 1}
	}
	want := map[string][2]int{ // hands, and distinct strengths
		"straight flush": {40, 10}, "four of a kind": {624, 156}, "full house": {3744, 156}, "flush": {5108, 1277}, "straight": {10200, 10},
		"three of a kind": {54912, 858}, "two pair": {123552, 858}, "pair": {1098240, 2860}, "high card": {1302540, 1277},
	}
	if !maps.Equal(got, want) || len(hands) != 7462 {
		t.Errorf("%d strengths: %v", len(hands), got)
	}
}

func TestSevenCardsAreTheBestOfTheirTwentyOneHands(t *testing.T) {
	rand := sim.NewRand(1, "test", 0)
	// The short decks make the rare categories common.
	for _, deck := range [][]card{newDeck(), newDeck()[:16], newDeck()[28:], cards(t, "Ac 2c 3c 4c 5c 6c 8c Kc Ad 2d 3d 4d 5d 7d")} {
		for range 20_000 {
			sim.Shuffle(rand, deck)
			var best strength
			fives(make([]card, 0, 5), deck[:7], func(hand []card) { best = max(best, evaluate(hand, nil)) })
			if got := evaluate(deck[:2], deck[2:7]); got != best {
				t.Fatalf("%v is %x, and its best five %x", deck[:7], got, best)
			}
		}
	}
}

func TestHandsRankInOrder(t *testing.T) {
	var below strength
	for _, hand := range []string{
		"7c 5d 4c 3c 2c", "Kc Qd Jc Tc 8c", "Ac 6d 4c 3c 2c", "Qc Kd Ac 2c 3c", "2c 2d Ac Kc Qc", "3c 3d 5c 4c 2c", "3c 3d 6c 4c 2c",
		"Qc Qd Jc Jd Ac", "Kc Kd 2c 2d Ac", "Kc Kd 3c 3d 2c", "2c 2d 2h Ac Kc", "Ac 2d 3c 4c 5c", "2d 3c 4c 5c 6c", "Td Jc Qc Kc Ac",
		"7c 5c 4c 3c 2c", "2c 2d 2h Ac Ad", "3c 3d 3h 2c 2d", "2c 2d 2h 2s Ac", "3c 3d 3h 3s 2c", "Ac 2c 3c 4c 5c", "Tc Jc Qc Kc Ac",
	} {
		s := evaluate(cards(t, hand), nil)
		if s <= below {
			t.Errorf("%s does not beat the hand before it", hand)
		}
		below = s
	}
}
