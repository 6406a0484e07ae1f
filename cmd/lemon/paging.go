package main

import (
	"slices"

	"github.com/spf13/cobra"

	"lemon/messages"
)

const maxLimit = 1000

// paging is the part of a list, newest first, that the flags ask for.
type paging struct {
	limit  int
	before string
}

func addPaging(cmd *cobra.Command, limit int) *paging {
	p := new(paging)
	cmd.Flags().IntVarP(&p.limit, "limit", "n", limit, "list at most `N`")
	cmd.Flags().StringVar(&p.before, "before", "", "list those older than the one with this `ID`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if p.limit < 1 || p.limit > maxLimit {
			return usagef("--limit is %d; it must be from 1 to %d, and --before gets the next page", p.limit, maxLimit)
		}
		return nil
	}
	return p
}

// page cuts a list that the node sends whole, oldest first.
func page[T any](p *paging, items []T, id func(T) string) ([]T, error) {
	slices.Reverse(items)
	if p.before != "" {
		i := slices.IndexFunc(items, func(item T) bool { return id(item) == p.before })
		if i < 0 {
			return nil, messages.Errorf(messages.CodeNotFound, "%q is not in this list; give --before the last ID of the page before", p.before)
		}
		items = items[i+1:]
	}
	return items[:min(p.limit, len(items))], nil
}
