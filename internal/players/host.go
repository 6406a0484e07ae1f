// Package players seats strategies, models and external programs at LemonSim's games.
package players

import (
	"cmp"
	"context"
	"time"

	"lemon/internal/config"
	"lemon/scenarios/sim"
)

// Host makes players. It is safe for concurrent games, and must not be copied.
type Host struct {
	Config *config.User
	// Dir is where programs run, and where the files of script: models are.
	Dir string
	// Timeout bounds a decision. Zero means a minute for a program, and five for a model.
	Timeout time.Duration
	// Notice, if set, is told of retries and timeouts, from any goroutine.
	Notice func(string)
}

// Seat returns the seats of a game, given a spec for each, in order.
func (h *Host) Seat(_ context.Context, scenario *sim.Scenario, setup sim.Setup, specs []Spec) (seats []sim.Seat, done func(reason string), err error) {
	ids, err := scenario.Seats(setup)
	if err != nil {
		return nil, nil, err
	}
	if len(ids) != len(specs) {
		return nil, nil, usagef("%s has the seats %v, and %d players were given", scenario.Name, ids, len(specs))
	}
	for i, spec := range specs {
		if err := cmp.Or(spec.check(), h.Priced(specs)); err != nil {
			return nil, nil, err
		}
		seats = append(seats, sim.Seat{ID: ids[i], Kind: sim.Scripted, Name: cmp.Or(spec.Strategy, scenario.Strategies[0])})
	}
	return seats, func(string) {}, nil
}

// Priced returns why a limit on cost cannot work with these players.
func (h *Host) Priced(specs []Spec) error {
	for _, spec := range specs {
		if spec.Model != "" || spec.Command != "" {
			return usagef("only strategies can be seated")
		}
	}
	return nil
}

// DryRun checks the players, and estimates what the game would take.
func (h *Host) DryRun(ctx context.Context, scenario *sim.Scenario, setup sim.Setup, specs []Spec) (Estimate, error) {
	_, _, err := h.Seat(ctx, scenario, setup, specs)
	return Estimate{Games: 1, Load: Load{CostUSD: new(0.0)}}, err
}
