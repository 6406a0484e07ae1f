package terminal

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"lemon/messages"
)

const (
	// redrawEvery bounds how often a watch asks for the tree.
	redrawEvery = 100 * time.Millisecond
	// refreshEvery keeps ages and mailboxes current while nothing starts or exits.
	refreshEvery = time.Second
	keptRestarts = 5
)

// Tree prints a supervision tree.
func (c *Console) Tree(root messages.Actor) { c.show(root, c.treeLines(root)) }

func (c *Console) treeLines(root messages.Actor) []string {
	s := c.out
	var rows [][]string
	var walk func(actor messages.Actor, branch, trunk string)
	walk = func(actor messages.Actor, branch, trunk string) {
		name := oneLine(actor.Address)
		if actor.Kind == "supervisor" {
			name = s.bold(name)
		}
		rows = append(rows, []string{s.dim(branch) + name, s.dim("up " + c.age(actor.StartedAtMs)), s.troubles(actor)})
		for i, child := range actor.Children {
			if i < len(actor.Children)-1 {
				walk(child, trunk+"├─ ", trunk+"│  ")
			} else {
				walk(child, trunk+"└─ ", trunk+"   ")
			}
		}
	}
	walk(root, "", "")
	lines := table(rows)
	for i, line := range lines {
		lines[i] = s.fit(line)
	}
	return lines
}

func (s screen) troubles(actor messages.Actor) string {
	var notes []string
	if actor.Mailbox > 0 {
		notes = append(notes, s.cyan(fmt.Sprintf("%d in mailbox", actor.Mailbox)))
	}
	if actor.Restarts > 0 {
		notes = append(notes, s.yellow("↻ "+count(actor.Restarts, "restart")))
	}
	if actor.LastExit != "" {
		notes = append(notes, s.dim("("+firstLine(actor.LastExit)+")"))
	}
	return strings.Join(notes, " ")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return oneLine(line)
}

// WatchTree shows the tree until changes is closed, or it cannot be fetched or
// printed. A terminal is redrawn, with the latest restarts below the tree. A
// pipe gets the tree once and then each restart or, as JSON, each new tree on a line.
func (c *Console) WatchTree(changes <-chan messages.Trace, fetch func() (messages.Actor, error)) error {
	w := treeWatch{console: c}
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	for c.Err() == nil {
		select {
		case change, open := <-changes:
			if !open {
				return nil
			}
			w.note(change)
		case <-ticker.C:
			if !w.due() {
				continue
			}
			root, err := fetch()
			if err != nil {
				return err
			}
			w.draw(root)
		}
	}
	return nil
}

type treeWatch struct {
	console  *Console
	stale    bool
	drawnAt  time.Time
	last     messages.Actor
	height   int      // of the frame on the screen
	restarts []string // those to show at the next draw
}

func (w *treeWatch) note(change messages.Trace) {
	w.stale = true
	if change.Event == "restarted" || change.Event == "dropped" {
		w.restarts = append(w.restarts, w.console.out.traceLine(change))
	}
}

func (w *treeWatch) due() bool {
	return w.stale || !w.drawnAt.IsZero() && w.console.now().Sub(w.drawnAt) >= refreshEvery
}

func (w *treeWatch) draw(root messages.Actor) {
	c := w.console
	switch {
	case c.JSON:
		if w.restarts = nil; !reflect.DeepEqual(root, w.last) {
			c.encode(root, "")
		}
	case c.out.redraws:
		w.restarts = w.restarts[max(0, len(w.restarts)-keptRestarts):]
		w.redraw(c.treeLines(root))
	default:
		if w.drawnAt.IsZero() {
			c.Tree(root)
		}
		c.show(nil, w.restarts)
		w.restarts = nil
	}
	w.stale, w.drawnAt, w.last = false, c.now(), root
}

// redraw replaces the last frame, which it can only do if that fits the screen.
func (w *treeWatch) redraw(tree []string) {
	s := w.console.out
	footer := append(append([]string{""}, w.restarts...), s.dim("watching for restarts; Ctrl-C stops"))
	_, rows := s.size()
	if room := max(1, rows-1-len(footer)); len(tree) > room {
		tree = append(tree[:room-1], s.dim(fmt.Sprintf("… and %d more", len(tree)-room+1)))
	}
	var frame strings.Builder
	if w.height > 0 {
		fmt.Fprintf(&frame, "\r\x1b[%dA", w.height)
	}
	for _, line := range append(tree, footer...) {
		frame.WriteString(s.fit(line) + eraseRight + "\n")
	}
	w.console.write(strings.TrimSuffix(frame.String(), "\n") + eraseBelow + "\n")
	w.height = len(tree) + len(footer)
}
