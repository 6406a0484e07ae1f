package ratings

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestTwoWinsToNoneGiveUpstreamsRatings(t *testing.T) {
	table := NewTable([]string{"absent", "loser", "winner"})
	table.Add("winner", "loser", 1, 2)
	table.Add("loser", "winner", -1, 2)
	fit := table.Fit()
	if fit[0].ID != "winner" || *fit[0].Value != 1639.794001 || *fit[1].Value != 1360.205999 || fit[2].Value != nil {
		t.Fatalf("got %+v", fit)
	}
	// Three comparisons at odds of five to one, and each rating is half the difference.
	margin := z95 * Scale / math.Ln10 / math.Sqrt(3*5.0/36) / 2
	if got := *fit[0].Interval; math.Abs(got.High-got.Low-2*margin) > 0.2 || got.Low > fit[1].Interval.High {
		t.Errorf("the interval is %v, and should reach %.1f each way", got, margin)
	}
}

func TestAFitIsTheSameEachTime(t *testing.T) {
	fit := func() []Rating { return race(rand.New(rand.NewPCG(1, 2)), 9).Fit() }
	if a, b := fit(), fit(); !reflect.DeepEqual(a, b) {
		t.Errorf("%+v\n%+v", a, b)
	}
}

var truth = map[string]float64{"a": 1350, "b": 1450, "c": 1500, "d": 1550, "e": 1650}

// race ranks all competitors on each seed, with the noise that the model assumes.
func race(r *rand.Rand, seeds int) Table {
	ids := []string{"a", "b", "c", "d", "e"}
	table := NewTable(ids)
	for range seeds {
		var scores []float64
		for i, id := range ids {
			scores = append(scores, truth[id]*math.Ln10/Scale-math.Log(r.ExpFloat64()))
			for j := range i {
				table.Add(id, ids[j], cmp.Compare(scores[i], scores[j]), len(ids))
			}
		}
	}
	return table
}

func TestIntervalsHoldTheTruthAsOftenAsTheySay(t *testing.T) {
	r, held, all := rand.New(rand.NewPCG(3, 4)), 0.0, 0.0
	for range 400 {
		for _, rating := range race(r, 40).Fit() {
			if all++; rating.Interval.Low <= truth[rating.ID] && truth[rating.ID] <= rating.Interval.High {
				held++
			}
		}
	}
	if held/all < 0.93 || held/all > 0.98 {
		t.Errorf("%.3f of the intervals hold the truth", held/all)
	}
}

func TestMarginFollowsStudentsTable(t *testing.T) {
	for n, want := range map[int]float64{2: 12.706, 4: 3.182, 5: 2.776, 10: 2.262, 31: 2.042} {
		if got := Margin(math.Sqrt(float64(n)), n); math.Abs(got-want) > 0.002 {
			t.Errorf("t for %d values is %.4f, not %.3f", n, got, want)
		}
	}
}
