package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"lemon/internal/memory"
	"lemon/internal/node"
	"lemon/internal/skills/learn"
)

func (a *app) learnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "learn SOURCE...", Short: "Turn files, folders or URLs into a memory and a draft skill", Args: cobra.ArbitraryArgs,
		Long: `Turn files, folders or URLs into one memory document and one draft skill.

It first reviews: it changes nothing, shows no content, and prints a digest.
With --confirm it reads the sources again, and writes only if the digest is
still that one.`,
		Example: `  lemon learn docs/deploy.md https://example.com/runbook
  lemon learn docs/deploy.md https://example.com/runbook --confirm DIGEST`,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	local, agent := addLocal(cmd), addAgent(cmd)
	digest := cmd.Flags().String("confirm", "", "write what the review with this `DIGEST` described")
	cmd.RunE = func(cmd *cobra.Command, sources []string) (err error) {
		learner := learn.Learner{Project: *local, Put: func(ctx context.Context, putting memory.Putting) (memory.Put, error) {
			return call[memory.Put](ctx, a, node.Attach, "memory.put", putting)
		}}
		if learner.Settings, err = a.settings(); err != nil {
			return err
		}
		if learner.AgentID, err = agent(learner.Settings); err != nil {
			return err
		}
		if learner.Cwd, err = os.Getwd(); err != nil {
			return err
		}
		var review learn.Review
		if cmd.Flags().Changed("confirm") {
			review, err = learner.Confirm(cmd.Context(), sources, *digest)
		} else {
			review, err = learner.Review(cmd.Context(), sources)
		}
		if err == nil {
			a.console.Learned(review, *local)
		}
		return err
	}
	return cmd
}
