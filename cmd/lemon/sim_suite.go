package main

import (
	"context"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"lemon/internal/players"
	"lemon/internal/suite"
	"lemon/scenarios"
)

// series is what the flags that `sim suite` and `sim league` share ask for.
type series struct {
	suite.Runner
	dryRun bool
}

func addSeries(cmd *cobra.Command) *series {
	s, flags := &series{}, cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&s.Out, "out", "o", "", "the new or empty `DIR` to write")
	flags.BoolVar(&s.Resume, "resume", false, "carry on with the games in --out")
	flags.IntVar(&s.Parallel, "parallel", 4, "play `N` games at once")
	flags.Float64Var(&s.MaxCostUSD, "max-cost", 0, "pause once all games together have cost this many `USD`")
	flags.BoolVar(&s.dryRun, "dry-run", false, "check each player, estimate the cost, and play nothing")
	completeFlag(cmd, "out", directories)
	return s
}

func (a *app) simSuite() *cobra.Command {
	cmd := &cobra.Command{
		Use: "suite FILE", Short: "Have each competitor in a TOML file play every seed, and rank them",
		Long: `Have each competitor in a TOML file play every seed, and rank them.

A game that stops does not stop the others. The command then exits 1, and
carries on with --resume, which pays for no finished decision again. A FILE:

  scenario = "vending_bench"
  preset = "ci"
  seeds = [1, 2, 3]

  [[competitors]]
  id = "baseline"
  offline_strategy = "baseline"    # or model = "provider:model", or external_cmd`,
		Example: `  lemon sim suite examples/suite.toml --dry-run
  lemon sim suite examples/suite.toml --out results --max-cost 20`,
		ValidArgsFunction: anyFile,
	}
	s := addSeries(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec, err := suite.Load(args[0], scenarios.All())
		if err != nil {
			return err
		}
		return a.playSeries(cmd, s, spec, filepath.Dir(args[0]))
	}
	return cmd
}

func (a *app) simLeague() *cobra.Command {
	cmd := &cobra.Command{
		Use: "league NAME", Short: "Have players meet in a game of several seats, and rate them",
		Long: `Have players meet in a game of several seats, and rate them.

PLAYER is a strategy, a provider:model, or external:COMMAND. Write ID=PLAYER to
give it a name of your own. The seats are dealt afresh for each game.`,
		Example: `  lemon sim league tic_tac_toe --player perfect --player random --out league
  lemon sim league poker --player ollama:qwen3 --player random --games 20 --out poker`,
		ValidArgsFunction: completeScenarios,
	}
	var league suite.League
	var entrants, settings []string
	flags := cmd.Flags()
	flags.StringArrayVar(&entrants, "player", nil, "a `PLAYER`; give two or more")
	flags.IntVar(&league.Games, "games", 10, "play `N` games")
	flags.Int64Var(&league.Seed, "seed", 1, "the seed `N` of the first game; the others count up")
	flags.StringVar(&league.Preset, "preset", "", "start from the settings of this `NAME`")
	flags.StringArrayVar(&settings, "set", nil, "a setting, as `KEY=VALUE`; repeatable")
	flags.DurationVar(&league.Timeout, "timeout", 0, "the `TIME` for a decision (default: 5m for a model, 1m for a program)")
	s := addSeries(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if league.Timeout != 0 && league.Timeout < time.Millisecond {
			return usagef("--timeout is %s; give a time such as 90s", league.Timeout)
		}
		if league.Scenario, err = scenarios.All().Find(args[0]); err != nil {
			return err
		}
		if league.Settings, err = parseSettings(settings); err != nil {
			return err
		}
		for _, text := range entrants {
			parts := namedPlayer.FindStringSubmatch(text)
			player, err := players.Parse(parts[2])
			if err != nil {
				return err
			}
			league.Competitors = append(league.Competitors, suite.NewCompetitor(parts[1], player))
		}
		spec, err := league.Spec()
		if err != nil {
			return err
		}
		return a.playSeries(cmd, s, spec, ".")
	}
	return cmd
}

// namedPlayer matches any text. An = after a colon is part of a command.
var namedPlayer = regexp.MustCompile(`(?s)^(?:([^:=]+)=)?(.*)$`)

// playSeries runs programs in dir.
func (a *app) playSeries(cmd *cobra.Command, s *series, spec *suite.Spec, dir string) error {
	switch {
	case s.Out == "" && !s.dryRun:
		return usagef("say where the results go, with --out DIR")
	case s.Parallel < 1:
		return usagef("--parallel is %d; it must be 1 or more", s.Parallel)
	case cmd.Flag("max-cost").Changed && (!(s.MaxCostUSD > 0) || math.IsInf(s.MaxCostUSD, 0)):
		return usagef("--max-cost is %g; give an amount in US dollars above 0", s.MaxCostUSD)
	}
	host, err := a.playerHost(time.Duration(spec.TimeoutMs)*time.Millisecond, spec.Players())
	if host.Dir = dir; err == nil && s.MaxCostUSD > 0 {
		err = host.Priced(spec.Players())
	}
	if err != nil {
		return err
	}
	s.Checker, s.Host, s.Progress, s.Warn = checker(), host, a.console.SuiteProgress(), a.console.Warn
	if s.dryRun {
		estimate, err := s.DryRun(cmd.Context(), spec)
		if err == nil {
			a.console.Estimate(estimate)
		}
		return err
	}
	result, err := s.Run(cmd.Context(), spec)
	return a.showResult(cmd.Context(), result, s.Out, err)
}

func (a *app) simRatings() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use: "ratings SUITE...", Short: "Verify suites, and rate their competitors across them",
		Long: `Verify suites, and rate their competitors across them.

Each seed that two competitors share is a win, a loss or a draw, and a failed
seed is a loss. The fit is Bradley-Terry, around 1500, with 95% intervals.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || slices.Contains(args, "") {
				return usagef("SUITE is missing; usage: %s SUITE...", cmd.CommandPath())
			}
			return nil
		},
		ValidArgsFunction: anyFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := checker().Rate(cmd.Context(), args, out)
			return a.showResult(cmd.Context(), result, out, err)
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "also write them to this new or empty `DIR`")
	completeFlag(cmd, "out", directories)
	return cmd
}

func (a *app) verifySeries(ctx context.Context, dir string) error {
	result, err := checker().Verify(ctx, dir)
	return a.showResult(ctx, result, "", err)
}

func (a *app) showResult(ctx context.Context, result *suite.Result, out string, err error) error {
	if err != nil {
		return err
	}
	switch a.console.Leaderboard(result, out); {
	case result.Short == nil:
		return nil
	case ctx.Err() != nil:
		return exit(exitInterrupted)
	}
	return exit(exitFailed)
}

func checker() suite.Checker {
	return suite.Checker{Scenarios: scenarios.All(), BundleBytes: bundleLimit()}
}
