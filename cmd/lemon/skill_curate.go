package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"lemon/internal/config"
	"lemon/internal/skills/author"
)

// skillAuthoring lists the commands that curate and draft skills.
func (a *app) skillAuthoring() []*cobra.Command {
	return []*cobra.Command{
		a.skillMove(author.Pin, "Keep a skill from being archived or deleted"),
		a.skillMove(author.Unpin, "Take a skill's pin away"),
		a.skillMove(author.Archive, "Hide a skill from the model, and keep its files"),
		a.skillMove(author.Restore, "Bring an archived skill back"),
		a.skillReport(),
		a.skillCurator(),
		a.skillDraft(),
	}
}

// authoring gives a command's work the workshop of its directory.
func (a *app) authoring(cmd *cobra.Command, work func(w author.Workshop, args []string) error) *cobra.Command {
	shelves := new(shelves)
	cmd.Flags().StringVar(&shelves.cwd, "cwd", "", "the project's `DIR` (default: this one)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		installer, err := a.installer(shelves)
		if err != nil {
			return err
		}
		return work(author.Workshop{Places: installer.Places, Auditor: installer.Auditor}, args)
	}
	return cmd
}

func (a *app) skillMove(move author.Move, short string) *cobra.Command {
	return a.authoring(&cobra.Command{Use: string(move) + " KEY", Short: short}, func(w author.Workshop, args []string) error {
		step, err := w.Move(args[0], move)
		if err == nil {
			a.console.Result(step, step.String()+" in the "+step.Scope+" scope")
		}
		return err
	})
}

// addAges returns a function that gives the flags' ages, or else the configured ones.
func addAges(cmd *cobra.Command) func(*config.Settings) author.Ages {
	stale := cmd.Flags().Int("stale-after-days", 0, "a skill is stale after `N` idle days (default: as configured)")
	archive := cmd.Flags().Int("archive-after-days", 0, "and archived after `N` (default: as configured)")
	return func(settings *config.Settings) author.Ages {
		configured := settings.Skills.Curator
		return author.Ages{Stale: cmp.Or(*stale, configured.StaleAfterDays), Archive: cmp.Or(*archive, configured.ArchiveAfterDays)}
	}
}

func addLocal(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("local", false, "use the project's scope, and not the global one")
}

func (a *app) skillReport() *cobra.Command {
	cmd := &cobra.Command{Use: "report", Short: "Show how each skill is used, and what the curator would do"}
	ages := addAges(cmd)
	return a.authoring(cmd, func(w author.Workshop, _ []string) error {
		all, err := w.Report(ages(w.Auditor.Settings))
		if err == nil {
			a.console.SkillUsage(all)
		}
		return err
	})
}

func (a *app) skillCurator() *cobra.Command {
	return a.group("curator", "", "Age the skills that agents made",
		a.curatorStatus("status", "Show when the curator last ran, and whether it runs by itself", nil),
		a.curatorRun(),
		a.curatorStatus("pause", "Keep a node from running the curator", new(true)),
		a.curatorStatus("resume", "Let a node run the curator again", new(false)))
}

// curatorStatus is a command that prints the status, after it has set the pause if one is given.
func (a *app) curatorStatus(use, short string, pause *bool) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	local := addLocal(cmd)
	return a.authoring(cmd, func(w author.Workshop, _ []string) error {
		curator := author.Curator{Places: w.Places, Project: *local}
		if pause != nil {
			if err := curator.Pause(*pause); err != nil {
				return err
			}
		}
		status, err := curator.Status()
		if err == nil {
			a.console.CuratorStatus(status, w.Auditor.Settings.Skills.Curator.Enabled)
		}
		return err
	})
}

func (a *app) curatorRun() *cobra.Command {
	cmd := &cobra.Command{Use: "run", Short: "Mark and archive idle skills now; no model is called"}
	local, ages := addLocal(cmd), addAges(cmd)
	prompt := cmd.Flags().Bool("prompt", false, "also print a prompt that has an agent tidy the rest")
	return a.authoring(cmd, func(w author.Workshop, _ []string) error {
		run, err := author.Curator{Places: w.Places, Project: *local}.Run(cmd.Context(), ages(w.Auditor.Settings), nil)
		if !*prompt {
			run.ReviewPrompt = ""
		}
		if err == nil {
			a.console.Curation(run)
		}
		return err
	})
}
