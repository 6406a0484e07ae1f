package tools

import (
	"cmp"
	"context"
	"fmt"
	"os"
)

const defaultLsEntries = 500

type lsParams struct {
	Path       string `json:"path,omitempty"`
	All        bool   `json:"all,omitempty" doc:"Include dotfiles"`
	Long       bool   `json:"long,omitempty" doc:"Add mode, size and time"`
	Recursive  bool   `json:"recursive,omitempty"`
	MaxDepth   int    `json:"max_depth,omitempty"`
	MaxEntries int    `json:"max_entries,omitempty"`
}

var lsTool = Define("ls", Reads, "List a directory.", func(env Env, p lsParams) (Plan, error) {
	if err := notNegative(map[string]int{"max_depth": p.MaxDepth, "max_entries": p.MaxEntries}); err != nil {
		return Plan{}, err
	}
	if !p.Recursive {
		p.MaxDepth = cmp.Or(p.MaxDepth, 1)
	}
	return planInspection(env, cmp.Or(p.Path, "."), cmp.Or(p.MaxEntries, defaultLsEntries), func(ctx context.Context, g *guard, root location, out *listing) error {
		w := walker{guard: g, maxDepth: p.MaxDepth, hidden: p.All, ignored: true, visit: func(e walkEntry) error {
			return out.add(p.describe(e) + "\n")
		}}
		return w.walk(ctx, root, out, "No entries.")
	})
})

func (p lsParams) describe(e walkEntry) string {
	line := e.label(e.relative)
	if !p.Long {
		return line
	}
	if target, err := os.Readlink(e.real); err == nil {
		line += " -> " + e.label(target)
	}
	info, err := e.Info()
	if err != nil {
		return line
	}
	return fmt.Sprintf("%v %d %s %s", info.Mode(), info.Size(), info.ModTime().Format("2006-01-02 15:04"), line)
}
