package sim_test

import (
	"fmt"
	"testing"

	"lemon/scenarios/sim"
)

// Every bundle depends on these numbers.
func TestRandNeverChanges(t *testing.T) {
	if got := new(sim.Rand).Uint64(); got != 0xe220a8397b1dcdaf {
		t.Errorf("SplitMix64 of 0 is %#x", got)
	}
	for _, c := range []struct {
		seed    int64
		purpose string
		n       int
		want    string
	}{
		{0, "", 0, "12014417281350144652 1 0.32940166041166774 [3 5 1 6 4 2] d"},
		{42, "deck", 3, "9597403366153057291 39 0.4526874635230447 [1 3 6 4 5 2] c"},
		{-5, "player X", -1, "11815729944243791970 5 0.60387626141392 [5 4 3 2 1 6] d"},
	} {
		r, cards := sim.NewRand(c.seed, c.purpose, c.n), []int{1, 2, 3, 4, 5, 6}
		drawn := fmt.Sprint(r.Uint64(), r.IntN(100), r.Float64())
		sim.Shuffle(r, cards)
		picked := sim.Pick(sim.NewRand(c.seed, c.purpose, c.n), []string{"a", "b", "c", "d", "e"})
		if got := fmt.Sprintf("%s %v %s", drawn, cards, picked); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
