package main

import (
	"github.com/spf13/cobra"

	"lemon/internal/suite"
	"lemon/messages"
	"lemon/scenarios"
	"lemon/scenarios/sim"
)

func (a *app) simReplay() *cobra.Command {
	var to int
	cmd := &cobra.Command{
		Use: "replay BUNDLE", Short: "Re-execute a bundle from its seed, and exit 0 only if all of it agrees",
		Long: `Re-execute a bundle from its seed, and exit 0 only if all of it agrees.

BUNDLE is a folder or a .tar.gz. No model is called. The first event or field
that differs is named, with both values.`,
		ValidArgsFunction: anyFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			if suite.Holds(args[0]) {
				return usagef("%s is a suite or a league; replay all of its games with `lemon sim verify %[1]s`", args[0])
			}
			bundle, err := openBundle(args[0])
			if err != nil {
				return err
			}
			var report sim.Report
			switch {
			case !cmd.Flag("to").Changed:
				report, err = sim.Verify(bundle, scenarios.All())
			case to < 0:
				err = usagef("--to is %d; events count from 0", to)
			default:
				report, err = sim.WorldAfter(bundle, scenarios.All(), to)
			}
			if err != nil {
				return err
			}
			if report.Level == sim.Replayed {
				a.console.Verified(report, nil)
				return nil
			}
			a.console.Verified(report, messages.Errorf("not_replayable", "the bundle is only %s, and cannot be re-executed: %s", report.Level, report.Why))
			return exit(exitFailed)
		},
	}
	cmd.Flags().IntVar(&to, "to", 0, "print the world as it was after event `N`, counted from 0")
	return cmd
}

func (a *app) simVerify() *cobra.Command {
	return &cobra.Command{
		Use: "verify BUNDLE", Short: "Check a bundle, a suite or a league as far as it can be checked",
		Long: `Check a bundle as far as it can be checked, and say how far that is.

The level is replayed (re-executed from the seed), scored (the hashes hold, and
the scorecard follows from the final world) or hashed. Any mismatch exits 1.

Given the folder of a suite or a league, it replays every game and recomputes the
rankings. A game that is missing, unfinished or below replayed exits 1.`,
		ValidArgsFunction: anyFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			if suite.Holds(args[0]) {
				return a.verifySeries(cmd.Context(), args[0])
			}
			bundle, err := openBundle(args[0])
			if err != nil {
				return err
			}
			report, err := sim.Verify(bundle, scenarios.All())
			if err == nil {
				a.console.Verified(report, nil)
			}
			return err
		},
	}
}

func (a *app) simDiff() *cobra.Command {
	return &cobra.Command{
		Use: "diff BUNDLE OTHER", Short: "Show where two bundles first differ, and exit 1 if they do",
		ValidArgsFunction: anyFile,
		RunE: func(_ *cobra.Command, args []string) error {
			first, err := openBundle(args[0])
			if err != nil {
				return err
			}
			second, err := openBundle(args[1])
			if err != nil {
				return err
			}
			differences := sim.Diff(first, second)
			if a.console.Differences(differences); len(differences) > 0 {
				return exit(exitFailed)
			}
			return nil
		},
	}
}

func openBundle(location string) (*sim.Bundle, error) { return sim.Open(location, bundleLimit()) }

// bundleLimit does not fail, since checking a bundle needs no other setting.
func bundleLimit() int64 {
	if user, err := loadConfig(); err == nil {
		return int64(user.Limits.BundleBytes)
	}
	return sim.DefaultLimit
}

func anyFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}
