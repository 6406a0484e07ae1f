package skills

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"lemon/actors"
	"lemon/internal/config"
	"lemon/internal/fence"
	"lemon/internal/fresh"
	"lemon/internal/suggest"
	"lemon/internal/tools"
	"lemon/messages"
)

// Registry is a node's skills. It gives the grains their files to read, and
// gives turns what the grains hold. It is safe for concurrent use.
type Registry struct {
	// Settings returns the user's settings as they are now.
	Settings func() *config.Settings
	// Snapshot asks a scope's grain.
	Snapshot func(ctx context.Context, scope string) (actors.SkillSnapshot, error)
	// Watch has the folders watched. Otherwise they are scanned at each use.
	Watch bool
	// Scanned is called for each scan of a scope.
	Scanned func()

	refreshes atomic.Int64
	programs  programs
	views     fresh.Cache[viewpoint, *view]
	makeTool  sync.Once
	tool      tools.Tool
}

// Refresh has the next use read the files again. A writer calls it so as not to
// race with the news of its own change.
func (r *Registry) Refresh() { r.refreshes.Add(1) }

// Open implements [actors.Skills].
func (r *Registry) Open(scope string) actors.SkillScope {
	files := &scopeFiles{registry: r, watch: newWatch(r.Watch)}
	if scope != actors.GlobalSkills {
		files.cwd = scope
	}
	return files
}

// scopeFiles are the files of one start of a grain.
type scopeFiles struct {
	*watch
	registry  *Registry
	cwd       string // or "" for the global scope
	last      *shelf
	refreshes atomic.Int64 // the registry's, when the last scan began
}

func (f *scopeFiles) Stale() bool {
	return f.changed.Load() || f.blind.Load() || f.refreshes.Load() != f.registry.refreshes.Load()
}

func (f *scopeFiles) Scan() actors.SkillSnapshot {
	f.registry.Scanned()
	f.refreshes.Store(f.registry.refreshes.Load())
	settings := f.registry.Settings()
	var unseeded error
	if f.cwd == "" {
		unseeded = Seed(settings)
	}
	f.restart()
	s := scan(PlacesOf(settings, f.cwd), f.cwd != "", f.last, f.depend)
	if unseeded != nil {
		s.problems = append(s.problems, Diagnostic{File: s.places.AgentDir, Message: unseeded.Error()})
	}
	if f.last == nil || f.last.identity != s.identity {
		// Only a search needs a body. read_skill goes to the file.
		for i, e := range s.entries {
			if excerpt := fence.Head(e.Body, excerptCharacters); len(excerpt) < len(e.Body) {
				s.entries[i].Body = strings.Clone(excerpt)
			}
		}
		f.last = s
	}
	return actors.SkillSnapshot{Identity: s.identity, Skills: len(s.entries), Watched: !f.blind.Load(), Content: f.last}
}

// viewpoint is all that a view depends on, beside the files.
type viewpoint struct {
	settings       *config.Settings
	cwd, workspace string
}

// view is the skills of a project over the global ones, with what is worked out
// from them once.
type view struct {
	from     [3]*shelf // the global one, the project's and the profile's
	entries  []Entry
	problems []Diagnostic
	index    func() *index
	listing  atomic.Pointer[listing]
	reported atomic.Bool // whether a user has been told of its problems
}

// view returns the skills of a run in cwd whose profile has a workspace. Either may be "".
func (r *Registry) view(ctx context.Context, settings *config.Settings, cwd, workspace string) (*view, error) {
	global, err := r.shelf(ctx, actors.GlobalSkills, PlacesOf(settings, ""))
	if err != nil {
		return nil, err
	}
	// Most profiles have no skills of their own, and need no grain for them.
	if _, err := os.Stat(Places{Cwd: workspace}.Scope(true).Root); err != nil {
		workspace = ""
	}
	project, projectErr := r.shelfIn(ctx, settings, cwd)
	own, ownErr := r.shelfIn(ctx, settings, workspace)
	if err := cmp.Or(projectErr, ownErr); err != nil {
		return nil, err
	}
	from, top := [3]*shelf{global, project, own}, cmp.Or(own, project, global)
	if v := top.merged.Load(); v != nil && v.from == from {
		return v, nil
	}
	v := &view{from: from}
	v.entries, v.problems = merge(global, own.over(project))
	v.index = sync.OnceValue(func() *index { return newIndex(v.entries) })
	top.merged.Store(v)
	return v, nil
}

// shelfIn returns the project's shelf of a directory, or nil if it has nothing.
func (r *Registry) shelfIn(ctx context.Context, settings *config.Settings, dir string) (*shelf, error) {
	if !filepath.IsAbs(dir) {
		return nil, nil
	}
	places := PlacesOf(settings, dir)
	s, err := r.shelf(ctx, places.Cwd, places)
	if err != nil || len(s.entries)+len(s.disabled)+len(s.problems) == 0 {
		return nil, err
	}
	return s, nil
}

// over puts the skills that are installed in a profile's workspace before a project's,
// so that no repository replaces what the profile was given. Either may be nil.
func (s *shelf) over(project *shelf) *shelf {
	if s == nil || s == project {
		return project
	}
	project = cmp.Or(project, &shelf{})
	both := &shelf{disabled: slices.Concat(s.disabled, project.disabled), problems: slices.Concat(s.problems, project.problems)}
	for _, e := range s.entries {
		if e.Scope = Profile; filepath.Dir(e.Path) == s.places.Scope(true).Root {
			both.entries = append(both.entries, e)
		}
	}
	both.entries = append(both.entries, project.entries...)
	return both
}

func (r *Registry) shelf(ctx context.Context, scope string, places Places) (*shelf, error) {
	snapshot, err := r.Snapshot(ctx, scope)
	if err == nil && snapshot.Content.(*shelf).places != places {
		r.Refresh() // the settings name other folders now
		snapshot, err = r.Snapshot(ctx, scope)
	}
	s, _ := snapshot.Content.(*shelf)
	return s, err
}

// Answer implements [actors.Skills].
func (r *Registry) Answer(ctx context.Context, snapshot actors.SkillSnapshot, message any) (any, error) {
	settings := r.Settings()
	v, err := r.view(ctx, settings, snapshot.Content.(*shelf).places.Cwd, "")
	if err != nil {
		return nil, err
	}
	host := r.programs.host(settings.Getenv, isOwnTool)
	switch message := message.(type) {
	case messages.ListSkills:
		if states := []string{Active, NotReady, Blocked, PlatformIncompatible, Hidden, Invalid}; !slices.Contains(states, cmp.Or(message.State, Active)) {
			return nil, messages.Errorf(messages.CodeInvalidMessage, "state cannot be %.60q; %s", message.State, suggest.Hint(message.State, states))
		}
		return slices.DeleteFunc(host.checkAll(v.entries), func(e Entry) bool { return e.State != cmp.Or(message.State, e.State) }), nil
	case messages.FindSkills:
		if strings.TrimSpace(message.Query) == "" || message.Limit < 0 {
			return nil, messages.Errorf(messages.CodeInvalidMessage, `FindSkills needs a query, and a limit that is not negative: {"query": "pull request"}`)
		}
		return v.search(host, message.Query, min(cmp.Or(message.Limit, 3), 1000)), nil
	case messages.GetSkill:
		at, err := indexOf(v.entries, message.Key)
		if err != nil {
			return nil, err
		}
		return host.check(v.entries[at]), nil
	}
	return nil, fmt.Errorf("the skill registry takes no %T", message)
}

func (v *view) search(h host, query string, limit int) []Match {
	matches := v.index().search(query, limit)
	for i := range matches {
		matches[i].Entry = h.check(matches[i].Entry)
	}
	return matches
}
