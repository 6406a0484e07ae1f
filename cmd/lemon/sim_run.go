package main

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lemon/internal/config"
	"lemon/internal/players"
	"lemon/scenarios"
	"lemon/scenarios/sim"
)

// game is what the flags of `sim run` ask for.
type game struct {
	sim.Match
	seed     int64
	preset   string
	settings []string

	everyone    players.Spec
	seats       []string
	temperature float64
	timeout     time.Duration
	dryRun      bool
}

func (a *app) simRun() *cobra.Command {
	var g game
	cmd := &cobra.Command{
		Use: "run NAME", Short: "Play a game, and write its bundle",
		Long: `Play a game, and write its bundle.

With no player named, scripts play. --strategy, --model and --external each fill
every seat, and --player fills one: PLAYER is a strategy, a provider:model, or
external:COMMAND. A game that a provider's failure, --max-cost or a kill has
stopped carries on with --resume, and pays for no finished decision again.`,
		Example: `  lemon sim run vending_bench --preset paper --seed 1 --out baseline
  lemon sim run vending_bench --model ollama:qwen3 --set max_days=7 --out qwen
  lemon sim run tic_tac_toe --player X=openai:gpt-5.4 --dry-run`,
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flag("temperature").Changed {
				g.everyone.Temperature = &g.temperature
			}
			if cmd.Flag("max-cost").Changed && (!(g.MaxCostUSD > 0) || math.IsInf(g.MaxCostUSD, 0)) {
				return usagef("--max-cost is %g; give an amount in US dollars above 0", g.MaxCostUSD)
			}
			return a.play(cmd.Context(), args[0], g)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Int64Var(&g.seed, "seed", 1, "the `N` that all chance follows from")
	flags.StringVarP(&g.Out, "out", "o", "", "the bundle to write: a new or empty `DIR`, or a .tar.gz")
	flags.StringVar(&g.preset, "preset", "", "start from the settings of this `NAME`")
	flags.StringArrayVar(&g.settings, "set", nil, "a setting, as `KEY=VALUE`; repeatable")
	flags.StringVar(&g.everyone.Strategy, "strategy", "", "the scripted `STRATEGY`")
	flags.StringVarP(&g.everyone.Model, "model", "m", "", "the `MODEL`, as provider:model")
	flags.StringVar(&g.everyone.Command, "external", "", "the `COMMAND` of a program that speaks lemon_sim.external.v0")
	flags.StringArrayVar(&g.seats, "player", nil, "who plays one seat, as `SEAT=PLAYER`; repeatable")
	flags.Float64Var(&g.temperature, "temperature", 0, "the models' temperature `T` (default: their provider's)")
	flags.IntVar(&g.everyone.MaxTokens, "max-tokens", 0, "at most `N` tokens in a model's reply")
	flags.DurationVar(&g.timeout, "timeout", 0, "the `TIME` for a decision (default: 5m for a model, 1m for a program)")
	flags.Float64Var(&g.MaxCostUSD, "max-cost", 0, "pause once the game has cost this many `USD`")
	flags.BoolVar(&g.Resume, "resume", false, "carry on the game that was being written to --out")
	flags.BoolVar(&g.dryRun, "dry-run", false, "check each player, estimate the cost, and play nothing")
	completeFlag(cmd, "out", directories)
	return cmd
}

func (a *app) play(ctx context.Context, name string, g game) error {
	scenario, err := scenarios.All().Find(name)
	if err != nil {
		return err
	}
	specs, err := g.prepare(scenario)
	if err != nil {
		return err
	}
	host, err := a.playerHost(g.timeout, specs)
	if err == nil && g.MaxCostUSD > 0 {
		err = host.Priced(specs)
	}
	if err != nil {
		return err
	}
	if g.dryRun {
		estimate, err := host.DryRun(ctx, scenario, g.Setup, specs)
		if err == nil {
			a.console.Estimate(estimate)
		}
		return err
	}
	seats, done, err := host.Seat(ctx, scenario, g.Setup, specs)
	if err != nil {
		return err
	}
	g.Seats, g.Progress = seats, a.console.GameProgress()
	outcome, err := scenario.Play(ctx, g.Match)
	if err != nil {
		if done("paused"); ctx.Err() != nil {
			a.console.Note(err.Error())
		}
		return err
	}
	done("completed")
	a.console.Played(g.Out, outcome)
	return nil
}

// playerHost reads the configuration only if a player needs it.
func (a *app) playerHost(timeout time.Duration, specs []players.Spec) (*players.Host, error) {
	host := &players.Host{Config: new(config.User), Dir: ".", Timeout: timeout, Notice: a.console.Note}
	var err error
	if slices.ContainsFunc(specs, func(spec players.Spec) bool { return spec.Model != "" || spec.Command != "" }) {
		host.Config, err = loadConfig()
	}
	return host, err
}

// prepare fills in the setup, and returns who plays each seat.
func (g *game) prepare(scenario *sim.Scenario) ([]players.Spec, error) {
	settings, err := parseSettings(g.settings)
	if err == nil {
		g.Setup, err = scenario.NewSetup(g.seed, g.preset, settings)
	}
	switch named := slices.DeleteFunc([]string{g.everyone.Strategy, g.everyone.Model, g.everyone.Command}, func(s string) bool { return s == "" }); {
	case err != nil:
		return nil, err
	case g.Out == "" && !g.dryRun:
		return nil, usagef("say where the bundle goes, with --out DIR")
	case len(named) > 1:
		return nil, usagef("--strategy, --model and --external each fill every seat; give one, and --player SEAT=PLAYER for the seats that differ")
	case g.timeout < 0 || g.timeout > 0 && g.timeout < time.Millisecond:
		return nil, usagef("--timeout is %s; give a time such as 90s", g.timeout)
	}
	ids, err := scenario.Seats(g.Setup)
	if err != nil {
		return nil, err
	}
	specs, taken := slices.Repeat([]players.Spec{g.everyone}, len(ids)), map[int]bool{}
	for _, text := range g.seats {
		id, player, _ := strings.Cut(text, "=")
		at := slices.IndexFunc(ids, func(seat string) bool { return strings.EqualFold(seat, id) })
		if at < 0 || player == "" || taken[at] {
			return nil, usagef("--player %.80q must be SEAT=PLAYER, once for a seat; the seats are %s", text, strings.Join(ids, ", "))
		}
		if specs[at], err = players.Parse(player); err != nil {
			return nil, err
		}
		taken[at] = true
	}
	for i := range specs {
		if specs[i].Temperature, specs[i].MaxTokens = nil, 0; specs[i].Model != "" {
			specs[i].Temperature, specs[i].MaxTokens = g.everyone.Temperature, g.everyone.MaxTokens
		}
	}
	return specs, nil
}

func parseSettings(texts []string) (sim.Args, error) {
	settings := sim.Args{}
	for _, text := range texts {
		key, value, found := strings.Cut(text, "=")
		if key = strings.TrimSpace(key); !found || settings.Has(key) {
			return nil, usagef("--set %.80q must be KEY=VALUE, once for a key; `lemon sim list` shows the keys", text)
		}
		settings[key] = strings.TrimSpace(value)
	}
	return settings, nil
}
