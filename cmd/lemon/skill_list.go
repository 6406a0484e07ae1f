package main

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lemon/internal/skills"
	"lemon/internal/skills/install"
)

// shelves is the flags that say whose skills a command looks at.
type shelves struct {
	cwd    string
	global bool
}

func addShelves(cmd *cobra.Command) *shelves {
	s := new(shelves)
	cmd.Flags().StringVar(&s.cwd, "cwd", "", "the project's `DIR` (default: this one)")
	cmd.Flags().BoolVar(&s.global, "global", false, "leave out the project's skills")
	return s
}

// placesOf returns where the skills are, with the built-in ones seeded.
func (a *app) placesOf(s *shelves) (skills.Places, error) {
	user, err := loadConfig()
	if err != nil {
		return skills.Places{}, err
	}
	cwd := cmp.Or(s.cwd, ".")
	if info, err := os.Stat(cwd); err != nil || !info.IsDir() {
		return skills.Places{}, usagef("%q is no directory; give --cwd the project's", cwd)
	}
	if s.global {
		cwd = ""
	}
	if err := skills.Seed(&user.Settings); err != nil {
		a.console.Warn(err.Error())
	}
	places := skills.PlacesOf(&user.Settings, cwd)
	if err := install.Mend(places); err != nil {
		a.console.Warn(err.Error())
	}
	return places, nil
}

// skillsOn returns the skills, and warns of the folders and records that cannot be read.
func (a *app) skillsOn(s *shelves) ([]skills.Entry, error) {
	places, err := a.placesOf(s)
	if err != nil {
		return nil, err
	}
	entries, problems := skills.Survey(places)
	for _, problem := range problems {
		a.console.Warn(problem.Error())
	}
	return entries, nil
}

func (a *app) skillList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the winning skill of each key, whatever its state"}
	shelves := addShelves(cmd)
	category := cmd.Flags().String("category", "", "only those in the category with this `NAME`, or below it")
	local := cmd.Flags().Bool("local", false, "only the project's skills")
	paging := new(paging)
	cmd.Flags().IntVarP(&paging.limit, "limit", "n", 0, "list at most `N` (default: all)")
	cmd.Flags().StringVar(&paging.before, "before", "", "list those that follow the one with this `KEY`")
	cmd.RunE = func(*cobra.Command, []string) error {
		if paging.limit < 0 {
			return usagef("--limit is %d; it cannot be negative", paging.limit)
		}
		if *local && shelves.global {
			return usagef(oneScope)
		}
		entries, err := a.skillsOn(shelves)
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e skills.Entry) bool {
			return *local && e.Scope != skills.Project ||
				*category != "" && !strings.HasPrefix(strings.ToLower(e.Category)+"/", strings.ToLower(*category)+"/")
		})
		// Pages are newest first, and this list reads better by key.
		slices.Reverse(entries)
		paging.limit = cmp.Or(paging.limit, len(entries))
		if entries, err = page(paging, entries, func(e skills.Entry) string { return e.Key }); err == nil {
			a.console.Skills(entries)
		}
		return err
	}
	return cmd
}

func (a *app) skillBrowse() *cobra.Command {
	cmd := &cobra.Command{Use: "browse", Short: "Show the skills that the model is offered, by category"}
	shelves := addShelves(cmd)
	active := cmd.Flags().Bool("active", false, "only those that are ready")
	notReady := cmd.Flags().Bool("not-ready", false, "only those that lack something")
	all := cmd.Flags().Bool("all", false, "also those that are hidden, blocked, invalid or for another platform")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *active && *notReady || *all && (*active || *notReady) {
			return usagef("give only one of --active, --not-ready and --all")
		}
		entries, err := a.skillsOn(shelves)
		if err == nil {
			a.console.SkillCategories(slices.DeleteFunc(entries, func(e skills.Entry) bool {
				return !*all && !e.Usable() || *active && e.State != skills.Active || *notReady && e.State != skills.NotReady
			}))
		}
		return err
	}
	return cmd
}

func (a *app) skillInspect() *cobra.Command {
	cmd := &cobra.Command{
		Use: "inspect KEY", Aliases: []string{"info", "show"}, Short: "Show a skill's source, hashes, requirements and files",
		ValidArgsFunction: completeSkills,
	}
	shelves := addShelves(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		places, err := a.placesOf(shelves)
		if err != nil {
			return err
		}
		details, err := skills.Inspect(places, args[0])
		if err == nil {
			a.console.Skill(details)
		}
		return err
	}
	return cmd
}

func completeSkills(_ *cobra.Command, args []string, _ string) (keys []string, _ cobra.ShellCompDirective) {
	if user, err := loadConfig(); err == nil && len(args) == 0 {
		for _, e := range skills.Scan(skills.PlacesOf(&user.Settings, ".")) {
			if e.State != skills.Invalid {
				keys = append(keys, e.Key)
			}
		}
	}
	return keys, cobra.ShellCompDirectiveNoFileComp
}
