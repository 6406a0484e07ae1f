package tools

import (
	"cmp"
	"context"
	"strings"
)

type findParams struct {
	Pattern    string `json:"pattern" doc:"Glob: *.go or src/**/*.ts"`
	Path       string `json:"path,omitempty"`
	Type       string `json:"type,omitempty" enum:"file,directory,all"`
	MaxDepth   int    `json:"max_depth,omitempty"`
	MaxResults int    `json:"max_results,omitempty"`
	Hidden     bool   `json:"hidden,omitempty"`
}

var findTool = Define("find", Reads, "Find files by name. Obeys .gitignore.", func(env Env, p findParams) (Plan, error) {
	if err := notNegative(map[string]int{"max_depth": p.MaxDepth, "max_results": p.MaxResults}); err != nil {
		return Plan{}, err
	}
	matches, err := compileGlob(cmp.Or(p.Pattern, "*"))
	if err != nil {
		return Plan{}, err
	}
	// A pattern that spells out a dotfile asks for it.
	hidden := p.Hidden || strings.Contains("/"+strings.TrimPrefix(p.Pattern, "./"), "/.")
	return planInspection(env, cmp.Or(p.Path, "."), cmp.Or(p.MaxResults, defaultSearchResults), func(ctx context.Context, g *guard, root location, out *listing) error {
		w := walker{guard: g, maxDepth: p.MaxDepth, hidden: hidden, visit: func(e walkEntry) error {
			if p.Type == "file" && e.IsDir() || p.Type == "directory" && !e.IsDir() || !matches(e) {
				return nil
			}
			return out.add(e.label(e.name) + "\n")
		}}
		return w.walk(ctx, root, out, "No matches. A pattern must match a whole name, as *part* does.")
	})
})
