package poker

import (
	"fmt"
	"math/bits"
	"strings"
)

const (
	rankLetters = "23456789TJQKA"
	suitLetters = "cdhs"
)

// card is four times its rank plus its suit, each counted from 0.
type card int

func (c card) String() string { return string([]byte{rankLetters[c/4], suitLetters[c%4]}) }

// MarshalText writes such as "Td".
func (c card) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (c *card) UnmarshalText(text []byte) error {
	if len(text) == 2 {
		if rank, suit := strings.IndexByte(rankLetters, text[0]), strings.IndexByte(suitLetters, text[1]); rank >= 0 && suit >= 0 {
			*c = card(4*rank + suit)
			return nil
		}
	}
	return fmt.Errorf("%q is not a card", text)
}

func newDeck() []card {
	deck := make([]card, 52)
	for i := range deck {
		deck[i] = card(i)
	}
	return deck
}

func spell(cards []card) string { return strings.Trim(fmt.Sprint(cards), "[]") }

// strength orders hands. From the top it holds the category, a bit for each rank
// that makes it, and a bit for each kicker.
type strength uint32

const (
	highCard strength = iota << 26
	pair
	twoPair
	threeOfAKind
	straight
	flush
	fullHouse
	fourOfAKind
	straightFlush
)

func (s strength) category() string {
	return [...]string{"high card", "pair", "two pair", "three of a kind", "straight", "flush", "full house", "four of a kind", "straight flush"}[s>>26]
}

// ranks is a set, with the deuce as bit 0.
type ranks uint16

// top returns the n highest.
func (r ranks) top(n int) ranks {
	for bits.OnesCount16(uint16(r)) > n {
		r &= r - 1
	}
	return r
}

// run marks the highest five in a row, or is empty. An ace is also low.
func (r ranks) run() ranks {
	r = r<<1 | r>>12
	return (r & (r >> 1) & (r >> 2) & (r >> 3) & (r >> 4)).top(1)
}

// evaluate returns the strength of the best five among at most seven cards.
func evaluate(hole, board []card) strength {
	var suits [4]ranks
	var once, twice, thrice, all ranks // the ranks that are held at least so often
	for _, cards := range [2][]card{hole, board} {
		for _, c := range cards {
			rank := ranks(1) << (c / 4)
			suits[c%4] |= rank
			once, twice, thrice, all = once|rank, twice|once&rank, thrice|twice&rank, all|thrice&rank
		}
	}
	hand := func(category strength, made, others ranks, kickers int) strength {
		return category | strength(made)<<13 | strength((others &^ made).top(kickers))
	}
	// Seven cards that hold a flush have no room for a full house or four of a kind.
	for _, suit := range suits {
		if bits.OnesCount16(uint16(suit)) < 5 {
			continue
		}
		if run := suit.run(); run != 0 {
			return hand(straightFlush, run, 0, 0)
		}
		return hand(flush, suit.top(5), 0, 0)
	}
	switch {
	case all != 0:
		return hand(fourOfAKind, all, once, 1)
	case thrice != 0 && twice != thrice.top(1):
		return hand(fullHouse, thrice.top(1), twice, 1)
	case once.run() != 0:
		return hand(straight, once.run(), 0, 0)
	case thrice != 0:
		return hand(threeOfAKind, thrice, once, 2)
	case twice != twice.top(1):
		return hand(twoPair, twice.top(2), once, 1)
	case twice != 0:
		return hand(pair, twice, once, 3)
	}
	return hand(highCard, 0, once, 5)
}
