package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"lemon/internal/config"
	"lemon/internal/policy"
	"lemon/internal/profile"
)

func (a *app) profileCommand() *cobra.Command {
	return a.group("profile", "profiles", "Keep assistants apart, each with its own workspace, model, policy and memory",
		a.profileList(), a.profileShow(),
		a.profileEdit("create ID", "Add a profile to config.toml, and make its workspace", profile.Editor.Create),
		a.profileEdit("set ID", "Change a profile; an empty value removes a setting", profile.Editor.Set),
		a.profileDelete())
}

func (a *app) profileList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show the profiles"}
	paging := addPaging(cmd, 100)
	cmd.RunE = func(*cobra.Command, []string) error {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		all := profile.List(settings)
		slices.Reverse(all) // a page turns it round again
		if all, err = page(paging, all, func(p profile.Profile) string { return p.ID }); err == nil {
			a.console.Profiles(all)
		}
		return err
	}
	return cmd
}

func (a *app) profileShow() *cobra.Command {
	return &cobra.Command{
		Use: "show [ID]", Short: "Show a profile, and which files its workspace has", ValidArgsFunction: positional(completeProfiles),
		RunE: func(_ *cobra.Command, args []string) error {
			settings, err := a.settings()
			if err != nil {
				return err
			}
			found, err := profile.Find(settings, append(args, profile.Default)[0])
			if err == nil {
				a.console.Profile(found)
			}
			return err
		},
	}
}

func (a *app) profileEdit(use, short string, edit func(profile.Editor, string, profile.Values) (profile.Profile, error)) *cobra.Command {
	settings := []struct{ flag, key, usage string }{
		{"name", "name", "what to call it, as `TEXT`"},
		{"description", "description", "what it is for, as `TEXT`"},
		{"model", "model", "its `MODEL`, as provider:model"},
		{"node", "node", "the `NAME` of the node that does its runs"},
		{"tools", "tool_policy.profile", "its `SET` of tools, such as read_only"},
		{"system-prompt", "system_prompt", "`TEXT` to go before Lemon's own system prompt"},
	}
	cmd := &cobra.Command{Use: use, Short: short, ValidArgsFunction: positional(completeProfiles)}
	for _, setting := range settings {
		cmd.Flags().String(setting.flag, "", setting.usage)
	}
	completeFlag(cmd, "tools", oneOf(policy.Profiles()...))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		values := profile.Values{}
		for _, setting := range settings {
			if flag := cmd.Flag(setting.flag); flag.Changed {
				values[setting.key] = flag.Value.String()
			}
		}
		editor, err := profileEditor()
		if err != nil {
			return err
		}
		edited, err := edit(editor, args[0], values)
		if err == nil {
			a.console.Profile(edited)
		}
		return err
	}
	return cmd
}

func (a *app) profileDelete() *cobra.Command {
	return &cobra.Command{
		Use: "delete ID", Short: "Remove a profile from config.toml, and keep its workspace and memory", ValidArgsFunction: positional(completeProfiles),
		RunE: func(_ *cobra.Command, args []string) error {
			editor, err := profileEditor()
			if err != nil {
				return err
			}
			was, err := editor.Delete(args[0])
			if err == nil {
				a.console.Result(was, "deleted the profile "+was.ID+"; its memory stays, and so do its files in "+was.Workspace)
			}
			return err
		},
	}
}

func profileEditor() (profile.Editor, error) {
	home, err := config.Home(os.Getenv)
	return profile.Editor{Home: home, Environ: os.Environ()}, err
}

func completeProfiles(context.Context, []string) (ids []cobra.Completion) {
	if user, err := loadConfig(); err == nil {
		for _, p := range profile.List(&user.Settings) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// profileNode returns the default node of a run's profile, since a directory of
// this machine must not be sent there. The node reports a file that does not load.
func profileNode(agentID, sessionKey string) string {
	if home, err := config.Home(os.Getenv); err != nil || !config.HasProfiles(home) {
		return ""
	}
	user, err := loadConfig()
	if err != nil {
		return ""
	}
	return user.Profiles[user.ProfileOf(agentID, sessionKey)].Node
}
