package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lemon/internal/memory"
)

func (a *app) memoryCommand() *cobra.Command {
	return a.group("memory", "memories", "Search, list and forget what Lemon keeps of past runs",
		a.memorySearch(), a.memoryList(), a.memoryForget(), a.memoryReindex())
}

// addMemoryScope adds the flags that narrow a command, and returns what reads them.
func addMemoryScope(cmd *cobra.Command, profileUsage string) func() (memory.Filter, error) {
	profile := cmd.Flags().String("agent", "", profileUsage)
	project := cmd.Flags().Bool("project", false, "only runs of the project that this directory lies in")
	return func() (filter memory.Filter, err error) {
		if filter.AgentID = *profile; *project {
			filter.Cwd, err = os.Getwd()
		}
		return filter, err
	}
}

// addMemoryFilter is addMemoryScope for a command that may cover every profile.
func (a *app) addMemoryFilter(cmd *cobra.Command) func() (memory.Filter, error) {
	scope := addMemoryScope(cmd, "only runs of this `PROFILE`")
	session := cmd.Flags().StringP("session", "s", "", "only runs of the session with this `KEY`")
	completeFlag(cmd, "session", a.completeSessions)
	return func() (memory.Filter, error) {
		filter, err := scope()
		filter.SessionKey = *session
		return filter, err
	}
}

func (a *app) memorySearch() *cobra.Command {
	cmd := &cobra.Command{Use: "search WORDS...", Short: "Search past runs and notes, as the recall tool does", Args: cobra.ArbitraryArgs}
	scope := addMemoryScope(cmd, "search the memory of this `PROFILE` (default: default)")
	limit := cmd.Flags().IntP("limit", "n", 5, "show at most `N` runs, and as many notes")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usagef("give some words to look for")
		}
		if *limit < 1 || *limit > maxLimit {
			return usagef("--limit is %d; it must be from 1 to %d", *limit, maxLimit)
		}
		filter, err := scope()
		if err != nil {
			return err
		}
		query := memory.Query{Query: strings.Join(args, " "), AgentID: filter.AgentID, Cwd: filter.Cwd, Limit: *limit}
		found, err := call[memory.Found](cmd.Context(), a, a.attach, "memory.search", query)
		if err == nil {
			a.console.Recalled(found)
		}
		return err
	}
	return cmd
}

func (a *app) memoryList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the runs in memory, newest first"}
	paging, chosen := addPaging(cmd, 20), a.addMemoryFilter(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		filter, err := chosen()
		if err != nil {
			return err
		}
		page, err := call[memory.Documents](cmd.Context(), a, a.attach, "memory.list", memory.Listing{Filter: filter, Before: paging.before, Limit: paging.limit})
		if err == nil {
			a.console.Memories(page.Documents)
		}
		return err
	}
	return cmd
}

func (a *app) memoryForget() *cobra.Command {
	cmd := &cobra.Command{
		Use: "forget [ID...]", Short: "Take runs out of memory for good", Args: cobra.ArbitraryArgs,
		Long: "Take runs out of memory for good. An ID is a document's or a run's.\nTheir receipts and their sessions' histories stay, and so do notes and skill drafts.",
	}
	chosen := a.addMemoryFilter(cmd)
	all := cmd.Flags().Bool("all", false, "forget every run, or with --agent all of that profile's")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		filter, err := chosen()
		if err != nil {
			return err
		}
		if selects := *all || filter.SessionKey != "" || filter.Cwd != ""; selects == (len(ids) > 0) {
			return usagef("give IDs, or else --session KEY, --project or --all; `lemon memory list` shows what is kept")
		}
		gone, err := call[memory.Forgotten](cmd.Context(), a, a.attach, "memory.forget", memory.Forgetting{IDs: ids, Filter: filter, All: *all})
		if err == nil {
			a.console.Counted(gone, "forgot", gone.Forgotten)
		}
		if err == nil && gone.Forgotten > 0 && !a.console.JSON {
			a.console.Note("Any skill draft made from these runs stays: `lemon skill draft list` shows the drafts, and `lemon skill draft delete KEY` deletes one.")
		}
		return err
	}
	return cmd
}

func (a *app) memoryReindex() *cobra.Command {
	return &cobra.Command{
		Use: "reindex", Short: "Build the search index again",
		RunE: func(cmd *cobra.Command, _ []string) error {
			done, err := call[memory.Reindexed](cmd.Context(), a, a.attach, "memory.reindex", nil)
			if err == nil {
				a.console.Counted(done, "indexed", done.Documents)
			}
			return err
		},
	}
}
