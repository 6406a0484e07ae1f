package tictactoe_test

import (
	"testing"

	"lemon/scenarios/sim"
	"lemon/scenarios/tictactoe"
)

func TestPerfectPlayNeverLosesAndMostlyBeatsChance(t *testing.T) {
	scenario := tictactoe.Scenario()
	for _, test := range []struct {
		x, o      string
		low, high float64 // of X's points in a game
		wins      int     // of the better side, at least
	}{
		{"perfect", "perfect", 0.5, 0.5, 0},
		{"perfect", "random", 0.5, 1, 40},
		{"random", "perfect", 0, 0.5, 30},
	} {
		wins := 0
		for seed := range int64(50) {
			outcome, err := scenario.Play(t.Context(), sim.Match{Setup: sim.Setup{Seed: seed}, Seats: []sim.Seat{
				{ID: "X", Kind: sim.Scripted, Name: test.x}, {ID: "O", Kind: sim.Scripted, Name: test.o},
			}})
			if err != nil || outcome.Metric < test.low || outcome.Metric > test.high {
				t.Fatalf("%s against %s, seed %d: %v points, %v", test.x, test.o, seed, outcome.Metric, err)
			}
			if outcome.Metric != 0.5 {
				wins++
			}
		}
		if wins < test.wins {
			t.Errorf("%s against %s had %d wins", test.x, test.o, wins)
		}
	}
}
