package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"lemon/internal/skills/audit"
	"lemon/internal/skills/install"
	"lemon/messages"
)

// installing gives cmd the flag --cwd, and work that needs an installer. That
// asks on the terminal, if there is one.
func (a *app) installing(cmd *cobra.Command, work installWork) *cobra.Command {
	shelves := new(shelves)
	cmd.Flags().StringVar(&shelves.cwd, "cwd", "", "the project's `DIR` (default: this one)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		installer, err := a.installer(shelves)
		if err != nil {
			return err
		}
		if keyboard := a.console.OpenKeyboard(); keyboard != nil {
			defer keyboard.Close()
			installer.Ask = func(ctx context.Context, approval messages.Approval) (messages.Decision, error) {
				return a.console.Confirm(ctx, keyboard, approval)
			}
		}
		return work(cmd.Context(), installer, args)
	}
	return cmd
}

type installWork func(context.Context, *install.Installer, []string) error

// installer has the user's own settings, so a project cannot choose the model that audits.
func (a *app) installer(s *shelves) (*install.Installer, error) {
	user, err := loadConfig()
	if err != nil {
		return nil, err
	}
	places, err := a.placesOf(s)
	return &install.Installer{Places: places, Auditor: audit.Auditor{Settings: &user.Settings}, Notice: a.console.Warn}, err
}

// changing is installing for a command that changes skills.
func (a *app) changing(cmd *cobra.Command, options *install.Options, work installWork) *cobra.Command {
	cmd.Flags().BoolVar(&options.Project, "local", false, "use the project's skills, and not the global ones")
	cmd.Flags().BoolVarP(&options.Yes, "yes", "y", false, "approve without being asked; this never lifts an audit's block")
	return a.installing(cmd, work)
}

// choosing is changing for a command on installed skills, which may be in either scope.
func (a *app) choosing(cmd *cobra.Command, options *install.Options, work installWork) *cobra.Command {
	global := cmd.Flags().Bool("global", false, "use the global skills, and not the project's")
	return a.changing(cmd, options, func(ctx context.Context, installer *install.Installer, args []string) error {
		if *global && options.Project {
			return usagef(oneScope)
		} else if *global {
			installer.Places.Cwd = ""
		}
		return work(ctx, installer, args)
	})
}

const oneScope = "give only one of --global and --local"

func (a *app) changed(result install.Result, err error) error {
	if err == nil {
		a.console.SkillChange(result)
	}
	return err
}

const overrideUsage = "lift an audit's block, with the `TOKEN` that was printed with its findings"

func (a *app) skillInstall() *cobra.Command {
	var options install.Options
	cmd := &cobra.Command{
		Use: "install SOURCE", Short: "Fetch a skill, audit it, and install it once approved",
		Example: `  lemon skill install ./my-skill --local
  lemon skill install github:owner/repo//skills/name
  lemon skill install https://example.com/skills.git//name
  lemon skill install hermes:optional/category/name`,
	}
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace a skill that has the same key")
	cmd.Flags().StringVar(&options.Override, "override", "", overrideUsage)
	return a.changing(cmd, &options, func(ctx context.Context, installer *install.Installer, args []string) error {
		return a.changed(installer.Install(ctx, args[0], options))
	})
}

func (a *app) skillUpdate() *cobra.Command {
	var options install.Options
	cmd := &cobra.Command{Use: "update [KEY]", Short: "Install a skill again if its source has changed", ValidArgsFunction: completeSkills}
	all := cmd.Flags().Bool("all", false, "update every skill that has a source")
	cmd.Flags().BoolVar(&options.Force, "force", false, "install it again regardless, and discard local edits")
	cmd.Flags().StringVar(&options.Override, "override", "", overrideUsage)
	return a.choosing(cmd, &options, func(ctx context.Context, installer *install.Installer, args []string) error {
		switch {
		case *all == (len(args) == 1):
			return usagef("name one skill, or give --all; usage: lemon skill update KEY")
		case !*all:
			return a.changed(installer.Update(ctx, args[0], options))
		}
		results, err := installer.UpdateAll(ctx, options)
		if err == nil || len(results) > 0 && !a.console.JSON {
			a.console.SkillChanges(results)
		}
		if err == nil && slices.ContainsFunc(results, func(r install.Result) bool { return r.Outcome == install.Failed }) {
			return exit(exitFailed)
		}
		return err
	})
}

func (a *app) skillRemove() *cobra.Command {
	var options install.Options
	cmd := &cobra.Command{Use: "remove KEY", Aliases: []string{"uninstall"}, Short: "Delete a skill and its records", ValidArgsFunction: completeSkills}
	cmd.Flags().BoolVar(&options.Yes, "force", false, "the same as --yes")
	return a.choosing(cmd, &options, func(ctx context.Context, installer *install.Installer, args []string) error {
		return a.changed(installer.Remove(ctx, args[0], options))
	})
}

func (a *app) skillCheck() *cobra.Command {
	cmd := &cobra.Command{Use: "check KEY", Short: "Tell whether a skill is ready, edited, or behind its source", ValidArgsFunction: completeSkills}
	return a.installing(cmd, func(ctx context.Context, installer *install.Installer, args []string) error {
		status, err := installer.Check(ctx, args[0])
		if err == nil {
			a.console.SkillStatus(status)
		}
		return err
	})
}

func (a *app) skillDiscover() *cobra.Command {
	cmd := &cobra.Command{Use: "discover QUERY", Short: "Search GitHub, and a configured registry, for skills"}
	limit := cmd.Flags().Int("max", 10, "show at most `N` results")
	return a.installing(cmd, func(ctx context.Context, installer *install.Installer, args []string) error {
		if *limit < 1 {
			return usagef("--max is %d, and must be at least 1", *limit)
		}
		found, err := installer.Discover(ctx, args[0], *limit)
		if err == nil {
			a.console.SkillsFound(found)
		}
		return err
	})
}
