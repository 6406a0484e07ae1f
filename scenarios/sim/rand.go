package sim

import (
	"hash/fnv"
	"math"
	"math/bits"
	"slices"
)

// Rand is SplitMix64. It is written out here, as bundles depend on every number
// that it gives.
type Rand struct{ state uint64 }

// NewRand returns the numbers for one purpose, such as the deck of hand n. They
// depend on nothing else, so a world need not store a generator.
func NewRand(seed int64, purpose string, n int) *Rand {
	label := fnv.New64a()
	_, _ = label.Write([]byte(purpose))
	r := &Rand{uint64(seed)}
	r.state = r.Uint64() ^ label.Sum64()
	r.state = r.Uint64() ^ uint64(n)
	return r
}

// Uint64 returns the next number.
func (r *Rand) Uint64() uint64 {
	r.state += 0x9e3779b97f4a7c15
	z := r.state
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// IntN returns a number from 0 to n-1.
func (r *Rand) IntN(n int) int {
	high, _ := bits.Mul64(r.Uint64(), uint64(n))
	return int(high)
}

// Float64 returns a number from 0 up to, but not including, 1.
func (r *Rand) Float64() float64 { return float64(r.Uint64()>>11) / (1 << 53) }

// Shuffle puts items in a random order.
func Shuffle[T any](r *Rand, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := r.IntN(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}

// Pick returns one of items, which must not be empty.
func Pick[T any](r *Rand, items []T) T { return items[r.IntN(len(items))] }

// randomCalls tries up to two tools that end nothing, and then makes a move.
func randomCalls(tools []Tool, r *Rand) (calls []Call) {
	for _, ends := range []bool{false, false, true} {
		some := slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return t.Ends != ends })
		if len(some) == 0 || !ends && r.IntN(2) == 0 {
			continue
		}
		tool, args := Pick(r, some), Args{}
		for _, p := range tool.Params {
			if !p.Unlisted && (!p.Optional || r.IntN(2) == 0) {
				args[p.Name] = p.sample(r)
			}
		}
		calls = append(calls, Call{Name: tool.Name, Args: args})
	}
	return calls
}

func (p Param) sample(r *Rand) any {
	low, high := 1.0, 30.0
	if p.bounded() {
		low, high = p.Min, p.Max
	}
	switch {
	case len(p.Choices) > 0:
		return Pick(r, p.Choices)
	case p.Type == String:
		return Pick(r, []string{"hello", "I agree", "why?", "<b>look</b> & see"})
	case p.Type == Boolean:
		return r.IntN(2) == 0
	case p.Type == Integer:
		return int(low) + r.IntN(int(high-low)+1)
	}
	return min(max(math.Round(float64(low*100)+float64(r.Float64()*(high-low)*100))/100, low), high)
}
