package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lemon/internal/skills"
	"lemon/internal/skills/audit"
	"lemon/internal/terminal"
)

func (a *app) skillLint() *cobra.Command {
	cmd := &cobra.Command{
		Use: "lint [DIR...]", Short: "Check how skills are written, and apply the audit's rules", Args: cobra.ArbitraryArgs,
		Long: `Check how skills are written, and apply the audit's rules.

Each DIR is a skill, or a folder of skills. With none, the skills that
` + "`lemon skill list`" + ` shows are checked. It exits 1 if any has an error.`,
	}
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	shelves := addShelves(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		dirs, err := a.skillsToLint(shelves, args)
		if err != nil {
			return err
		}
		var linted []terminal.Linted
		for _, dir := range dirs {
			issues := audit.Inspect(dir)
			valid := !slices.ContainsFunc(issues, func(i audit.Issue) bool { return *strict || i.Severity == audit.Error })
			if linted = append(linted, terminal.Linted{Key: filepath.Base(dir), Path: dir, Valid: valid, Issues: issues}); !valid {
				err = exit(exitFailed)
			}
		}
		a.console.SkillsLinted(linted)
		return err
	}
	return cmd
}

func (a *app) skillsToLint(s *shelves, args []string) (dirs []string, err error) {
	if len(args) == 0 {
		entries, err := a.skillsOn(s)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			dirs = append(dirs, entry.Path)
		}
	}
	for _, arg := range args {
		if arg, err = filepath.Abs(arg); err != nil {
			return nil, err
		}
		entries, err := os.ReadDir(arg)
		if err != nil {
			return nil, usagef("%v; name a skill's folder, or a folder of skills", err)
		}
		var children []string
		for _, entry := range entries {
			child := filepath.Join(arg, entry.Name())
			if info, err := os.Stat(child); err == nil && info.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				children = append(children, child)
			}
		}
		if len(children) == 0 || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == skills.File }) {
			children = []string{arg}
		}
		dirs = append(dirs, children...)
	}
	return dirs, nil
}
