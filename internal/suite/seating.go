package suite

import "slices"

// seating returns who has each seat of a league's game. As upstream does, it
// deals the competitors to the seats in the order of their names, round again if
// they are too few.
func (s *Spec) seating(game int, seats []string) []Competitor {
	var order []Competitor
	if s.Scenario == "werewolf" {
		turn := game % len(s.Competitors)
		order = slices.Concat(s.Competitors[turn:], s.Competitors[:turn])
	} else {
		rand := newExsss(uint64(s.Seeds[game]))
		for _, c := range s.Competitors {
			order = slices.Insert(order, rand.below(len(order)+1), c)
		}
	}
	seated := make([]Competitor, len(seats))
	for i, seat := range slices.Sorted(slices.Values(seats)) {
		seated[slices.Index(seats, seat)] = order[i%len(order)]
	}
	return seated
}

// exsss is Erlang's default generator, Xorshift116**.
type exsss struct{ p, q uint64 }

const mask58 = 1<<58 - 1

// newExsss seeds one with seed, seed+1 and seed+2.
func newExsss(seed uint64) *exsss {
	var state uint64
	mix := func(word uint64) (out uint64) {
		for state ^= word; out == 0; {
			state += 0x9e3779b97f4a7c15
			out = (state ^ state>>30) * 0xbf58476d1ce4e5b9
			out = (out ^ out>>27) * 0x94d049bb133111eb
			out = (out ^ out>>31) & mask58
		}
		return out
	}
	mix(seed)
	return &exsss{p: mix(seed + 1), q: mix(seed + 2)}
}

// below returns a number from 0 to n-1.
func (r *exsss) below(n int) int {
	for {
		v := r.q * 5 & mask58
		v = (v<<7 | v>>51) * 9 & mask58
		t := r.p ^ r.p<<24&mask58
		r.p, r.q = r.q, t^r.q^t>>11^r.q>>41
		if rest := v % uint64(n); v-rest <= 1<<58-uint64(n) {
			return int(rest)
		}
	}
}
