package actors

import (
	"context"
	"errors"
	"slices"
	"sync"

	"lemon/messages"
	"lemon/supervisors"
)

// errMissed means that a subscriber fell behind, or that the bus restarted.
var errMissed = errors.New("events were missed")

// subscription is a bounded buffer that the bus fills and one reader empties.
type subscription struct {
	run      string // or "" for every run
	progress bool   // or only receipts
	bus      *supervisors.Ref
	ready    chan struct{}

	mu         sync.Mutex
	events     []messages.Event
	overflowed bool
}

func (r *Runtime) subscribe(ctx context.Context, run string, progress bool) (*subscription, error) {
	for {
		s := &subscription{run: run, progress: progress, ready: make(chan struct{}, 1)}
		reply, err := r.call(ctx, busName, subscribe{s})
		if err == nil {
			s.bus = reply.(*supervisors.Ref)
			return s, nil
		}
		r.tree.Lookup(busName).Send(unsubscribe{s})
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if !errors.Is(err, supervisors.ErrUnknown) {
			return nil, err
		}
	}
}

func (s *subscription) close() { s.bus.Send(unsubscribe{s}) }

func (s *subscription) add(event messages.Event, limit int) {
	if !s.progress && event.Type != messages.EventCompleted {
		return
	}
	s.fill(func() {
		if s.events = coalesce(s.events, event); s.overflowed || len(s.events) > limit {
			s.events, s.overflowed = nil, true
		}
	})
}

func (s *subscription) replay(events []messages.Event) {
	s.fill(func() { s.events = slices.Clone(events) })
}

func (s *subscription) fill(edit func()) {
	s.mu.Lock()
	edit()
	s.mu.Unlock()
	signal(s.ready)
}

// take returns the events so far, without waiting.
func (s *subscription) take() ([]messages.Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.overflowed {
		return nil, errMissed
	}
	events := s.events
	s.events = nil
	return events, nil
}

// next waits until there may be events, and takes them.
func (s *subscription) next(ctx context.Context) ([]messages.Event, error) {
	select {
	case <-s.ready:
		return s.take()
	case <-s.bus.Done():
		return nil, errMissed
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// coalesce appends event, joining it to the last if both are pieces of one text.
// So a slow reader gets fewer and larger deltas before it misses any.
func coalesce(events []messages.Event, event messages.Event) []messages.Event {
	const joinedBytes = 4 << 10
	if n := len(events); n > 0 && (event.Type == messages.EventDelta || event.Type == messages.EventThinking) {
		if last := &events[n-1]; last.Type == event.Type && last.RunID == event.RunID && len(last.Text)+len(event.Text) <= joinedBytes {
			last.Text, last.Seq = last.Text+event.Text, event.Seq
			return events
		}
	}
	return append(events, event)
}
