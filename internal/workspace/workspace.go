// Package workspace tells another node where a run works, and what it changed.
// It starts no program, so a repository's own configuration runs nothing.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"syscall"
	"time"

	"lemon/internal/tools"
	"lemon/messages"
)

const (
	maxFiles   = 200_000
	maxChanges = 500
	// walkTime keeps a huge directory from holding up a run, or its cancellation.
	walkTime = 2 * time.Second
)

// Watch follows one run's directory. A run that makes no call with an effect
// costs it no look at the files.
type Watch struct {
	env    tools.Env
	start  messages.Workspace
	before map[string]stamp // nil until the first effect
	whole  bool             // whether before has every file
}

// stamp differs when a file has been written or replaced.
type stamp struct {
	size, modified int64
	inode          uint64
	mode           fs.FileMode
}

// Start describes env's directory. resumed marks a run whose earlier changes
// are past telling.
func Start(env tools.Env, node, model string, resumed bool) *Watch {
	w := &Watch{env: env, start: messages.Workspace{Node: node, Dir: env.Cwd, Model: model, Changed: []messages.Change{}, Incomplete: resumed}}
	w.start.Branch, w.start.Commit = head(env.Cwd)
	return w
}

// Place returns the workspace as it was at the start.
func (w *Watch) Place() *messages.Workspace { return new(w.start) }

// BeforeEffect must be called before each call that may change files.
func (w *Watch) BeforeEffect() {
	if w.before == nil {
		var err error
		w.before, err = w.stamps()
		w.whole = err == nil
	}
}

// End returns the workspace with what has changed.
func (w *Watch) End() *messages.Workspace {
	place := w.Place()
	if w.before == nil {
		return place
	}
	if _, commit := head(w.env.Cwd); commit != place.Commit {
		place.EndCommit = commit
	}
	after, err := w.stamps()
	place.Incomplete = place.Incomplete || !w.whole || err != nil
	// A file that one look lacks was added or deleted only if that look was whole.
	for path, now := range after {
		if was, existed := w.before[path]; existed && was != now {
			place.Changed = append(place.Changed, messages.Change{Path: path, Kind: "modified"})
		} else if !existed && w.whole {
			place.Changed = append(place.Changed, messages.Change{Path: path, Kind: "added"})
		}
	}
	for path := range w.before {
		if _, exists := after[path]; !exists && err == nil {
			place.Changed = append(place.Changed, messages.Change{Path: path, Kind: "deleted"})
		}
	}
	slices.SortFunc(place.Changed, func(a, b messages.Change) int { return cmp.Compare(a.Path, b.Path) })
	if len(place.Changed) > maxChanges {
		place.Changed, place.Incomplete = place.Changed[:maxChanges], true
	}
	return place
}

func (w *Watch) stamps() (map[string]stamp, error) {
	ctx, cancel := context.WithTimeout(context.Background(), walkTime)
	defer cancel()
	stamps := map[string]stamp{}
	return stamps, tools.Files(ctx, w.env, func(path string, info fs.FileInfo) error {
		if len(stamps) == maxFiles {
			return errors.New("too many files")
		}
		stamps[path] = stamp{size: info.Size(), modified: info.ModTime().UnixNano(), inode: info.Sys().(*syscall.Stat_t).Ino, mode: info.Mode()}
		return nil
	})
}
