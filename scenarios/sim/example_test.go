package sim_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"lemon/scenarios/sim"
	"lemon/scenarios/tictactoe"
)

// corner is a player that knows one move. Once that is illegal, the scenario's
// fallback moves for it.
type corner struct{}

func (corner) Decide(_ context.Context, d *sim.Decision) error {
	d.Call("place_mark", []byte(`{"row": 2, "col": 2}`))
	return nil
}

func Example() {
	out, err := os.MkdirTemp("", "bundle")
	must := func() {
		if err != nil {
			log.Panic(err)
		}
	}
	must()
	defer os.RemoveAll(out)

	game := tictactoe.Scenario()
	setup, err := game.NewSetup(1, "", nil)
	must()
	_, err = game.Play(context.Background(), sim.Match{Setup: setup, Out: out, Seats: []sim.Seat{
		{ID: "X", Kind: sim.External, Name: "corner", Player: corner{}},
		{ID: "O", Kind: sim.Scripted, Name: "perfect"},
	}})
	must()

	// Checking the bundle takes the rules, and no player.
	bundle, err := sim.Open(out, sim.DefaultLimit)
	must()
	report, err := sim.Verify(bundle, sim.List{game})
	must()
	fmt.Println(report.Level, string(report.Scorecard))
	fmt.Println(report.Usage.Rejections, "rejections,", report.Usage.Fallbacks, "fallback moves")
	// Output:
	// replayed {"move_count":6,"status":"won","winner":"O","x_points":0}
	// 6 rejections, 2 fallback moves
}
