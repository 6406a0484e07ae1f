// Package ratings fits Bradley-Terry ratings to wins, losses and draws. The fit
// is that of the Elixir LemonSim, and depends on no order and no chance.
package ratings

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// The constants of the fit. A lead of Scale points is odds of ten to one.
const (
	Base      = 1500
	Scale     = 400
	MaxRounds = 10_000
	Tolerance = 1e-12
)

// Record is how one competitor did against another, or against all.
type Record struct {
	Wins   int `json:"wins"`
	Losses int `json:"losses"`
	Draws  int `json:"draws"`
	N      int `json:"n"`

	// evidence is what N is worth, in comparisons that are independent.
	evidence float64
}

// Table has each competitor's record against every other.
type Table map[string]map[string]*Record

// NewTable returns a table of no games.
func NewTable(ids []string) Table {
	t := Table{}
	for _, id := range ids {
		t[id] = map[string]*Record{}
		for _, other := range ids {
			if other != id {
				t[id][other] = &Record{}
			}
		}
	}
	return t
}

// Add records a comparison of a and b: a win for a if sign is positive, a draw
// if it is zero. field is how many competitors met in that contest.
func (t Table) Add(a, b string, sign, field int) {
	if a != b {
		t[a][b].add(sign, field)
		t[b][a].add(-sign, field)
	}
}

func (r *Record) add(sign, field int) {
	switch r.N++; {
	case sign > 0:
		r.Wins++
	case sign < 0:
		r.Losses++
	default:
		r.Draws++
	}
	// One lucky game beats all rivals at once. Among equals, the variance of a
	// place is (field+1)/3 times that of as many separate games.
	r.evidence += 3 / float64(field+1)
}

// Interval is about 95% likely to hold the true rating.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Rating is a competitor's place in a fit.
type Rating struct {
	ID string
	Record
	// Value and Interval are nil for one that was never compared.
	Value    *float64
	Interval *Interval
}

// Fit returns the ratings, best first, and then by ID.
func (t Table) Fit() []Rating {
	var rated, unrated []Rating
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(t)) {
		r := Rating{ID: id}
		for _, pair := range t[id] {
			r.Wins, r.Losses, r.Draws, r.N = r.Wins+pair.Wins, r.Losses+pair.Losses, r.Draws+pair.Draws, r.N+pair.N
		}
		if r.N == 0 {
			unrated = append(unrated, r)
		} else {
			rated, ids = append(rated, r), append(ids, id)
		}
	}
	strengths, middle := t.strengths(ids), 0.0
	for _, strength := range strengths {
		middle += math.Log10(strength) / float64(len(ids))
	}
	for i, margin := range t.margins(ids, strengths) {
		value := Base + float64(Scale*(math.Log10(strengths[i])-middle))
		rated[i].Value = new(math.Round(value*1e6) / 1e6)
		rated[i].Interval = &Interval{math.Round((value-margin)*10) / 10, math.Round((value+margin)*10) / 10}
	}
	slices.SortStableFunc(rated, func(a, b Rating) int { return cmp.Compare(*b.Value, *a.Value) })
	return append(rated, unrated...)
}

// strengths gives every pair one more draw, which keeps the unbeaten finite.
func (t Table) strengths(ids []string) []float64 {
	now := slices.Repeat([]float64{1}, len(ids))
	for range MaxRounds {
		next, total := make([]float64, len(ids)), 0.0
		for i, id := range ids {
			var points, exposure float64
			for j, other := range ids {
				if pair := t[id][other]; i != j {
					points += float64(2*pair.Wins+pair.Draws+1) / 2
					exposure += float64(pair.N+1) / (now[i] + now[j])
				}
			}
			next[i] = points / exposure
			total += next[i]
		}
		change := 0.0
		for i := range next {
			next[i] = next[i] * float64(len(ids)) / total
			change = max(change, math.Abs(next[i]-now[i]))
		}
		if now = next; change < Tolerance {
			break
		}
	}
	return now
}
