package skills

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
)

// watch learns of changes to the paths that a scan depends on. It watches each
// folder on the way to them, so it also sees a root that is yet to be made, a
// link that is pointed elsewhere, and a parent that is moved.
type watch struct {
	events *fsnotify.Watcher // nil if the system has none to give
	// changed is set by an event, and blind when a folder cannot be watched.
	changed, blind atomic.Bool
	paths          sync.Map          // those whose events matter, free of links
	entered        map[string]string // what enter returned during this scan
}

func newWatch(wanted bool) *watch {
	w := &watch{}
	if wanted {
		// Without one the watch is blind, which is slower and no less right.
		w.events, _ = fsnotify.NewWatcher()
	}
	w.blind.Store(true)
	return w
}

// restart forgets what the last scan depended on.
func (w *watch) restart() {
	w.release()
	w.entered = map[string]string{}
	w.changed.Store(false)
	w.blind.Store(w.events == nil)
}

func (w *watch) release() {
	w.paths.Clear()
	if w.events != nil {
		for _, dir := range w.events.WatchList() {
			_ = w.events.Remove(dir) // it may be gone already
		}
	}
}

// depend has any later change to path noticed.
func (w *watch) depend(path string) {
	if w.blind.Load() {
		return
	}
	if dir := w.enter(filepath.Dir(path)); dir != "" {
		path = filepath.Join(dir, filepath.Base(path))
		w.paths.Store(path, true)
		w.follow(path)
	}
}

// follow enters what path leads to, if it is a link.
func (w *watch) follow(path string) (target string, isLink bool) {
	target, err := os.Readlink(path)
	if err != nil {
		return "", false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return w.enter(filepath.Clean(target)), true
}

// enter watches dir and all above it. It returns dir free of links, or "" if it is not there.
func (w *watch) enter(dir string) (resolved string) {
	if resolved, entered := w.entered[dir]; entered {
		return resolved
	}
	w.entered[dir] = "" // which ends a loop of links
	defer func() { w.entered[dir] = resolved }()
	if resolved = dir; dir != filepath.Dir(dir) {
		parent := w.enter(filepath.Dir(dir))
		if parent == "" {
			return ""
		}
		resolved = filepath.Join(parent, filepath.Base(dir))
		w.paths.Store(resolved, true)
		if target, isLink := w.follow(resolved); isLink {
			return target
		}
	}
	switch err := w.events.Add(resolved); {
	case isAbsent(err):
		return ""
	case err != nil && !errors.Is(err, fs.ErrPermission):
		// The system is out of watches, and others may need those that we hold.
		w.blind.Store(true)
		w.release()
		return ""
	}
	return resolved
}

func (w *watch) matters(path string) bool {
	path = filepath.Clean(path)
	_, named := w.paths.Load(path)
	_, inRoot := w.paths.Load(filepath.Join(filepath.Dir(path), anyName))
	return named || inRoot && !strings.HasPrefix(filepath.Base(path), ".")
}

// Watch calls changed for the first change after each scan.
func (w *watch) Watch(ctx context.Context, changed func()) {
	for w.events != nil {
		select {
		case event := <-w.events.Events:
			if !w.matters(event.Name) {
				continue
			}
		case err := <-w.events.Errors:
			// After an overflow, a scan makes up for the events that were lost.
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				w.blind.Store(true)
			}
		case <-ctx.Done():
			return
		}
		if !w.changed.Swap(true) {
			changed()
		}
	}
}

func (w *watch) Close() {
	if w.events != nil {
		_ = w.events.Close()
	}
}
