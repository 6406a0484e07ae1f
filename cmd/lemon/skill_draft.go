package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"lemon/internal/config"
	"lemon/internal/memory"
	"lemon/internal/node"
	"lemon/internal/skills/author"
	"lemon/internal/skills/install"
	"lemon/messages"
)

func (a *app) skillDraft() *cobra.Command {
	return a.group("draft", "drafts", "Make skills from past runs, and publish those that you approve",
		a.draftGenerate(), a.draftList(), a.draftReview(), a.draftPublish(), a.draftDelete())
}

func (a *app) drafting(cmd *cobra.Command, work func(drafts author.Drafts, args []string) error) *cobra.Command {
	local := addLocal(cmd)
	return a.authoring(cmd, func(w author.Workshop, args []string) error {
		return work(author.Drafts{Workshop: w, Project: *local}, args)
	})
}

// addAgent returns a function that gives the profile whose memory is meant.
func addAgent(cmd *cobra.Command) func(*config.Settings) (string, error) {
	flag := cmd.Flags().String("agent", "", "the `PROFILE` whose memory is used (default: LEMON_AGENT_ID, or default)")
	return func(settings *config.Settings) (string, error) {
		id := settings.ProfileOf(cmp.Or(*flag, os.Getenv("LEMON_AGENT_ID")), "")
		_, err := settings.Policy(id) // which refuses a profile that is not configured
		return id, err
	}
}

func (a *app) draftGenerate() *cobra.Command {
	var listing memory.Listing
	cmd := &cobra.Command{
		Use: "generate", Short: "Draft skills from the newest runs in memory; no model writes them",
		Long: "Draft skills from the newest runs in memory, by a template.\nWith --local, only the project's runs are read.",
	}
	agent := addAgent(cmd)
	cmd.Flags().StringVar(&listing.SessionKey, "session", "", "read only the runs of the session with this `KEY`")
	cmd.Flags().IntVar(&listing.Limit, "max-docs", author.PassSize, "read at most `N` runs")
	return a.drafting(cmd, func(drafts author.Drafts, _ []string) error {
		user, err := loadConfig()
		if err != nil {
			return err
		}
		settings, err := user.For(drafts.Places.Cwd)
		if err != nil {
			return err
		}
		switch listing.AgentID, err = agent(settings); {
		case err != nil:
			return err
		case listing.Limit < 1 || listing.Limit > maxLimit:
			return usagef("--max-docs is %d; it must be from 1 to %d", listing.Limit, maxLimit)
		case settings.Features.SkillSynthesisDrafts == config.Off:
			return messages.Errorf(messages.CodeInvalidConfig, "drafts are off; change skill_synthesis_drafts in [features] to \"opt-in\" or \"default-on\"")
		case drafts.Project:
			listing.Cwd = drafts.Places.Cwd
		}
		page, err := call[memory.Documents](cmd.Context(), a, node.Attach, "memory.list", listing)
		if err != nil {
			return err
		}
		pass, err := drafts.Synthesize(cmd.Context(), page.Documents)
		if err == nil || !a.console.JSON {
			a.console.Synthesis(pass)
		}
		return err
	})
}

func (a *app) draftList() *cobra.Command {
	return a.drafting(&cobra.Command{Use: "list", Short: "List the drafts that wait"}, func(drafts author.Drafts, _ []string) error {
		all, err := drafts.List()
		if err == nil {
			a.console.Drafts(all)
		}
		return err
	})
}

func (a *app) draftReview() *cobra.Command {
	cmd := &cobra.Command{Use: "review KEY", Short: "Audit a draft as it is now, and print it"}
	return a.drafting(cmd, func(drafts author.Drafts, args []string) error {
		draft, err := drafts.Review(cmd.Context(), args[0])
		if err == nil {
			a.console.Draft(draft)
		}
		return err
	})
}

func (a *app) draftPublish() *cobra.Command {
	var options install.Options
	cmd := &cobra.Command{Use: "publish KEY", Short: "Install a draft, as any skill is installed"}
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace a skill that has the same key")
	cmd.Flags().StringVar(&options.Override, "override", "", overrideUsage)
	return a.changing(cmd, &options, func(ctx context.Context, installer *install.Installer, args []string) error {
		drafts := author.Drafts{Workshop: author.Workshop{Places: installer.Places}, Project: options.Project}
		return a.changed(drafts.Publish(ctx, args[0], installer, options))
	})
}

func (a *app) draftDelete() *cobra.Command {
	return a.drafting(&cobra.Command{Use: "delete KEY", Short: "Delete a draft"}, func(drafts author.Drafts, args []string) error {
		err := drafts.Delete(args[0])
		if err == nil {
			a.console.Result(map[string]string{"key": args[0], "outcome": install.Removed}, "deleted the draft "+args[0])
		}
		return err
	})
}
