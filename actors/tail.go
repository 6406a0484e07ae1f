package actors

import (
	"slices"
	"strings"
	"sync"

	"lemon/messages"
)

// Bounds on a tail. Only a delegated run, which stores nothing until it ends, comes near the first.
const (
	tailEvents = 256
	tailBytes  = 1 << 20
)

// Unstored is what a run has said and done since it last added to its history.
type Unstored struct {
	// Events are in order: of tools, and an [messages.EventSaid] with the whole Text of each
	// finished message, after an [messages.EventThinking] with its reasoning.
	Events []messages.Event
	// Thinking and Draft are of the message that is being written.
	Thinking, Draft string
	// Notice is the latest remark since the model last spoke.
	Notice string
}

// tail gathers a job's [Unstored].
type tail struct {
	mu sync.Mutex
	// after is the length of the history that it follows. In a longer one it is stored.
	after           int
	events          []messages.Event // only appended to, as readers share it
	thinking, draft strings.Builder
	notice          string
}

func (t *tail) hear(event messages.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch event.Type {
	case messages.EventDelta:
		t.extend(&t.draft, event.Text)
	case messages.EventThinking:
		t.extend(&t.thinking, event.Text)
	case messages.EventNotice:
		t.notice = event.Text
	case messages.EventSaid:
		t.keep(messages.Event{Type: messages.EventThinking, Text: t.thinking.String()})
		event.Text = t.draft.String()
		t.keep(event)
		t.discard()
	case messages.EventToolStarted, messages.EventToolEnded:
		t.keep(event)
	case messages.EventResync:
		t.events = nil
		t.discard()
	case messages.EventDiscard:
		t.discard()
	}
}

func (t *tail) extend(text *strings.Builder, more string) {
	if t.notice = ""; text.Len() < tailBytes {
		text.WriteString(clip(more, tailBytes))
	}
}

func (t *tail) keep(event messages.Event) {
	t.events = append(t.events[max(len(t.events)+1-tailEvents, 0):], event)
}

func (t *tail) discard() {
	t.thinking.Reset()
	t.draft.Reset()
}

// follow empties the tail if the history has grown to so many entries.
func (t *tail) follow(entries int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entries > t.after {
		t.after, t.events = entries, nil
		t.discard()
	}
}

func (t *tail) read() (unstored Unstored, after int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Unstored{Events: slices.Clip(t.events), Thinking: t.thinking.String(), Draft: t.draft.String(), Notice: t.notice}, t.after
}
