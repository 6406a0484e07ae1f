package suite

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"lemon/internal/players"
	"lemon/internal/ratings"
	"lemon/scenarios/sim"
	"lemon/scenarios/tictactoe"
)

func league(t *testing.T) *Spec {
	s, err := League{Scenario: tictactoe.Scenario(), Games: 8, Seed: 5, Competitors: []Competitor{
		NewCompetitor("", players.Spec{Strategy: "perfect"}), NewCompetitor("", players.Spec{Command: "agent"}),
	}}.Spec()
	check(t, err)
	return s
}

func TestTheGeneratorIsErlangs(t *testing.T) {
	r := newExsss(42)
	if got := []int{r.below(100), r.below(100), r.below(100), r.below(100), r.below(100)}; !slices.Equal(got, []int{59, 92, 0, 14, 10}) {
		t.Error(got)
	}
}

func TestWerewolfRotatesItsPlayersOverTheSeatsByName(t *testing.T) {
	s := &Spec{Scenario: "werewolf", Competitors: []Competitor{{ID: "a"}, {ID: "b"}, {ID: "c"}}}
	if got := (&game{seats: s.seating(4, []string{"Zed", "Ann", "Bo", "Cy"})}).lineup(); got != "b\nb\nc\na" {
		t.Errorf("%q", got)
	}
}

func TestATeamGameIsOneWinForEachPairOfModels(t *testing.T) {
	table := ratings.NewTable([]string{"a", "b", "c"})
	gameRecord{Mode: "team", Seats: map[string]seatRecord{
		"1": {Model: "a", Won: true}, "2": {Model: "a", Won: true}, "3": {Model: "b", Won: true}, "4": {Model: "b"}, "5": {Model: "c"},
	}}.rate(table)
	if got := []int{table["a"]["b"].Wins, table["a"]["c"].Wins, table["b"]["c"].Wins, table["a"]["b"].Losses}; !slices.Equal(got, []int{1, 1, 1, 0}) {
		t.Error(got)
	}
}

func TestALeagueIsRatedResumedAndRecomputed(t *testing.T) {
	whole, paused := &Runner{Parallel: 4}, &Runner{MaxCostUSD: 9}
	if best := play(t, whole, league(t)).Board.Rows[0]; best.Name != "perfect" || best.Rank != 1 {
		t.Errorf("the best is %+v", best)
	}
	if best := play(t, paused, league(t)).Board.Rows[0]; best.Rank != 0 {
		t.Errorf("%+v has a rank, though games are unfinished", best)
	}
	paused.Resume, paused.MaxCostUSD = true, 0
	if play(t, paused, league(t)); !maps.Equal(contents(t, whole.Out), contents(t, paused.Out)) {
		t.Error("the folders differ")
	}
	result, err := checker.Verify(t.Context(), whole.Out)
	if check(t, err); result.Level != sim.Replayed {
		t.Error(result.Level)
	}
	edit(t, filepath.Join(whole.Out, "games/tic_tac_toe_0002.json"), `"won": false`, `"won": true`)
	_, err = checker.Verify(t.Context(), whole.Out)
	wantError(t, err, "games/tic_tac_toe_0002.json: seats.")
	edit(t, filepath.Join(paused.Out, leagueName), `"rank": 2`, `"rank": 1`)
	_, err = checker.Verify(t.Context(), paused.Out)
	wantError(t, err, "league.json: models[1].rank")
}

func TestAPlayerThatFailsLosesTheGame(t *testing.T) {
	r := &Runner{Host: &host{before: func(int64, *sim.Decision) error { return errors.New("broken") }}}
	play(t, r, league(t))
	result, err := checker.Verify(t.Context(), r.Out)
	if check(t, err); row(result, "agent").Rank != 2 || *row(result, "agent").point > 1300 || result.Short == nil {
		t.Errorf("got %+v", result.Board)
	}
}
