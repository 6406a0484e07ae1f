package main

import (
	"context"

	"github.com/spf13/cobra"

	"lemon/internal/skills"
	"lemon/internal/skills/install"
)

func (a *app) skillSearch() *cobra.Command {
	cmd := &cobra.Command{Use: "search QUERY", Short: "Search the installed skills, and those online"}
	maxLocal := cmd.Flags().Int("max-local", 5, "show at most `N` installed skills")
	maxOnline := cmd.Flags().Int("max-online", 5, "show at most `N` skills from online")
	offline := cmd.Flags().Bool("no-online", false, "send the query nowhere")
	return a.installing(cmd, func(ctx context.Context, installer *install.Installer, args []string) error {
		if *maxLocal < 0 || *maxOnline < 0 {
			return usagef("--max-local and --max-online cannot be negative")
		}
		local := skills.Search(skills.Scan(installer.Places), args[0], *maxLocal)
		var online []install.Found
		if !*offline && *maxOnline > 0 {
			var err error
			if online, err = installer.Discover(ctx, args[0], *maxOnline); ctx.Err() != nil {
				return err
			} else if err != nil {
				a.console.Warn(err.Error())
			}
		}
		a.console.SkillsSearched(local, online)
		return nil
	})
}
