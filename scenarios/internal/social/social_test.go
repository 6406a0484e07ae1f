package social

import (
	"fmt"
	"testing"

	"lemon/scenarios/sim"
)

func is(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestOrderRotatesAndPromotesOnlyWhoWaits(t *testing.T) {
	order := Rotated(Names(3), 4)
	is(t, order.Promote("Alice"), "[Alice Bram Cora]")
	is(t, order.Promote("Dane"), "[Bram Cora Alice]")
	is(t, Rotated(nil, 2), "[]")
}

func TestAMajorityIsMoreThanHalf(t *testing.T) {
	tally := NewTally([]Vote{{"a", "z"}, {"b", "y"}, {"c", "x"}, {"d", "z"}, {"e", "y"}})
	is(t, tally, "y (by b, e); z (by a, d); x (by c)")
	is(t, tally.Leaders(), "[y z]")
	is(t, tally.Majority(4), "")
	is(t, tally.Majority(3), "y")
	is(t, NewTally(nil).Majority(0), "")
}

func TestALineReachesOnlyItsAudience(t *testing.T) {
	all := Transcript{{From: "a", Text: "open"}, {From: "a", Audience: []string{"b"}, Text: "hush"}}
	text := func(l Line) string { return l.Text }
	for seat, want := range map[string]string{"a": "open\nhush", "b": "open\nhush", "c": "open"} {
		is(t, all.HeardBy(seat).Tail(99, text), want)
		is(t, all.Disguised(seat, sim.NewRand(1, "", 0)).Tail(99, text) == "open\nhush", fmt.Sprint(seat != "c"))
	}
	is(t, all.Tail(6, text), "(Earlier lines are left out.)\nhush")
	is(t, all.Of("none").Tail(6, text), "Nothing yet.")
}

func TestSpeechIsOneShortLine(t *testing.T) {
	line, _ := Speech(" é\n\n## b c", 6)
	is(t, line, "é ## b")
	_, err := Speech(" \n", 6)
	is(t, err, "the text is empty")
}

func TestRoundTakesExactHalvesAwayFromZero(t *testing.T) {
	is(t, []float64{Round(0.0625, 3), Round(-0.0625, 3), Round(2.675, 2), Round(-0.0001, 3)}, "[0.063 -0.063 2.67 0]")
}
