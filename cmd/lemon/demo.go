package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"lemon/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	options := demo.Options{Out: os.Stdout}
	cmd := &cobra.Command{
		Use: "demo", Short: "Watch a node survive being killed; needs no key",
		Long: `Watch a node survive being killed; needs no key.

It starts a node in a scratch folder, gives it work, kills an actor and then the
node, and shows what became of each run. Then a second node joins, and does a
run for the first. The models are scripted; the rest is real. It uses none of
your settings, and exits 1 if a promise does not hold.
With --json it prints only the receipts and the claims that it checked.`,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Lemon, err = os.Executable(); err != nil {
				return err
			}
			if a.console.JSON {
				options.Out = io.Discard
			}
			report, err := demo.Play(cmd.Context(), options)
			if err == nil {
				a.console.Result(report, "")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&options.Keep, "keep", false, "leave the nodes running, and print commands to try")
	return cmd
}
