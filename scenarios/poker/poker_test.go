package poker

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lemon/scenarios/sim"
)

func setup(t *testing.T, seed int, settings sim.Args) sim.Setup {
	t.Helper()
	setup, err := Scenario().NewSetup(int64(seed), "", settings)
	if err != nil {
		t.Fatal(err)
	}
	return setup
}

// play seats one strategy at a place, and another everywhere else.
func play(t *testing.T, match sim.Match, place int, hero, others string) sim.Outcome {
	t.Helper()
	ids, _ := Scenario().Seats(match.Setup)
	for _, id := range ids {
		match.Seats = append(match.Seats, sim.Seat{ID: id, Kind: sim.Scripted, Name: others})
	}
	match.Seats[place].Name = hero
	outcome, err := Scenario().Play(t.Context(), match)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func verify(t *testing.T, path string, want sim.Level) {
	t.Helper()
	bundle, err := sim.Open(path, sim.DefaultLimit)
	if err != nil {
		t.Fatal(err)
	}
	if report, err := sim.Verify(bundle, sim.List{Scenario()}); err != nil || report.Level != want {
		t.Errorf("%s is %v: %v", path, report.Level, err)
	}
}

func TestEveryTableKeepsItsChipsAndSecretsAndReplays(t *testing.T) {
	for strategy, games := range map[string]int{"random": 120, "pot_odds": 16, "check_call": 16} {
		for seed := range games {
			game := setup(t, seed, sim.Args{"players": 2 + seed%8, "starting_stack": []int{2000, 333, 101}[seed%3], "small_blind": 50 - seed%5, "max_hands": 8})
			if err := Scenario().Audit(game, strategy); err != nil {
				t.Fatalf("%s, seed %d: %v", strategy, seed, err)
			}
			if seed < 8 {
				out := filepath.Join(t.TempDir(), "game.tar.gz")
				play(t, sim.Match{Setup: game, Out: out}, 0, "random", strategy)
				verify(t, out, sim.Replayed)
			}
		}
	}
}

func TestPotOddsBeatsRandomPlayAndCheckCall(t *testing.T) {
	for _, others := range []string{"random", "check_call"} {
		profit := 0.0
		for seed := range 50 {
			profit += (play(t, sim.Match{Setup: setup(t, seed, nil)}, seed%4, "pot_odds", others).Standings[seed%4].Value - 2000) / 50
		}
		if t.Logf("against %s it gains %.0f a game", others, profit); profit < 300 {
			t.Error("that is too little")
		}
	}
}

func TestBlindsMustFitTheStacks(t *testing.T) {
	for _, blind := range []int{49, 2000} {
		if _, err := Scenario().Seats(setup(t, 1, sim.Args{"big_blind": blind})); err == nil || !strings.Contains(err.Error(), "make it at least small_blind") {
			t.Errorf("a big blind of %d: %v", blind, err)
		}
	}
}

func TestUpstreamsBundleIsScored(t *testing.T) {
	path := filepath.Join(os.Getenv("LEMON_UPSTREAM_BUNDLES"), "poker_scripted_s7")
	if _, err := os.Stat(path); err != nil {
		t.Skip("set LEMON_UPSTREAM_BUNDLES to a folder that has upstream's poker_scripted_s7")
	}
	verify(t, path, sim.Scored)
}
