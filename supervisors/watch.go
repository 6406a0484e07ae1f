package supervisors

import (
	"slices"
	"time"
)

// EventKind says what happened to an actor.
type EventKind int

// The kinds of event.
const (
	// Started follows an acknowledged start. Err is why the start before ended.
	Started EventKind = iota
	// Exited follows an end. Err is its reason.
	Exited
	// Handled follows a message. Reply and Err are what Receive returned.
	Handled
)

// Event is something that happened to an actor.
type Event struct {
	Kind    EventKind
	Actor   *Ref
	Message any
	Reply   any
	Err     error
	Took    time.Duration
}

type watcher struct {
	name   string
	notify func(Event)
}

// Watch calls notify for every start and exit in the tree, until stop is
// called. notify runs on the actors' goroutines, so it must be quick and safe
// for concurrent use.
func (t *Tree) Watch(notify func(Event)) (stop func()) { return t.Trace("", notify) }

// Trace is Watch for the actor of one name, through its restarts, and also
// reports each message that it handles.
func (t *Tree) Trace(name string, notify func(Event)) (stop func()) {
	added := &watcher{name: name, notify: notify}
	t.editWatchers(func(all []*watcher) []*watcher { return append(all, added) })
	return func() {
		t.editWatchers(func(all []*watcher) []*watcher {
			return slices.DeleteFunc(all, func(w *watcher) bool { return w == added })
		})
	}
}

func (t *Tree) editWatchers(edit func([]*watcher) []*watcher) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watchers.Store(new(edit(slices.Clone(*t.watchers.Load()))))
}

func (t *Tree) traces(name string) bool {
	return slices.ContainsFunc(*t.watchers.Load(), func(w *watcher) bool { return w.name == name })
}

func (t *Tree) publish(event Event) {
	for _, w := range *t.watchers.Load() {
		if w.name == event.Actor.Name() || w.name == "" && event.Kind != Handled {
			w.notify(event)
		}
	}
}
