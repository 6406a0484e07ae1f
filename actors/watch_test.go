package actors

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"lemon/messages"
)

// follow watches a run, no faster than the test reads.
func (r *rig) follow(id string) <-chan messages.Event {
	events, each := r.relay()
	go func() { _, _ = r.Watch(r.ctx, id, each) }()
	return events
}

func (r *rig) relay() (<-chan messages.Event, func(messages.Event)) {
	events := make(chan messages.Event)
	return events, func(event messages.Event) {
		select {
		case events <- event:
		case <-r.ctx.Done():
		}
	}
}

func (r *rig) hears(events <-chan messages.Event, want messages.EventType) messages.Event {
	r.t.Helper()
	event := receive(r, events)
	r.equal(event.Type, want)
	return event
}

func (r *rig) bus() busState { return must(r.Ask(r.ctx, busName, messages.Inspect{})).(busState) }

func TestAReceiptIsStoredBeforeAnyoneHears(t *testing.T) {
	var armed atomic.Bool
	syncing, synced := make(chan struct{}), make(chan struct{})
	r := start(t, func(r *rig) {
		r.disk.AroundCommit = func(_ int, commit func() error) error {
			if armed.Swap(false) {
				close(syncing)
				select {
				case <-synced:
				case <-r.ctx.Done():
				}
			}
			return commit()
		}
	})
	h := r.begin("a")
	events := r.follow(h.ID)
	r.hears(events, messages.EventStarted)
	armed.Store(true)
	h.returns(answer("done"), nil)
	receive(r, syncing)
	r.equal([]any{r.bus().Carried, must(r.Run(h.ID)).Status}, []any{1, messages.Running})
	close(synced)
	r.equal(*r.hears(events, messages.EventCompleted).Run, must(r.Run(h.ID)))
	r.until("the bus has forgotten it all", func() bool { return r.bus() == busState{Carried: 2} })
}

func TestAReceiptInDoubtIsAnnouncedOnlyIfItWasKept(t *testing.T) {
	for name, kept := range map[string]bool{"kept": true, "lost": false} {
		t.Run(name, func(t *testing.T) {
			var armed atomic.Bool
			r := start(t, func(r *rig) {
				r.disk.AroundCommit = func(_ int, commit func() error) error {
					if !armed.Swap(false) {
						return commit()
					}
					if kept {
						_ = commit()
					}
					return errors.New("the sync failed")
				}
			})
			h := r.begin("a")
			events := r.follow(h.ID)
			r.hears(events, messages.EventStarted)
			armed.Store(true)
			if h.returns(answer(name), nil); !kept {
				r.hears(events, messages.EventStarted)
				r.next(h.ID).finish(name)
			}
			r.equal(r.hears(events, messages.EventCompleted).Run.Answer, name)
			r.slots(nil)
		})
	}
}

func TestALateWatcherOfASteerGetsTheProgressSoFar(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	rider := r.send("a", messages.Steer, "left")
	h.steered("left")
	h.Emit(messages.Event{Type: messages.EventDelta, Text: "le"})
	h.Emit(messages.Event{Type: messages.EventDelta, Text: "mon"})
	events := r.follow(rider)
	r.hears(events, messages.EventStarted)
	r.equal(r.hears(events, messages.EventDelta).Text, "lemon")
	h.finish("lemon")
	r.equal(r.hears(events, messages.EventCompleted).RunID, rider)
}

func TestASlowSubscriberGetsAResync(t *testing.T) {
	r := start(t, func(r *rig) { r.options.Limits.SubscriberEvents = 4 })
	h := r.begin("a")
	ofRun := r.follow(h.ID)
	r.hears(ofRun, messages.EventStarted)
	follow := must(r.Events(r.ctx))
	for range 20 {
		h.Emit(messages.Event{Type: messages.EventNotice})
	}
	h.finish("was not held up")

	ofAll, each := r.relay()
	go func() { _ = follow(each) }()
	r.hears(ofAll, messages.EventResync)
	h = r.begin("b")
	r.equal(r.hears(ofAll, messages.EventStarted).RunID, h.ID)

	for _, want := range []messages.EventType{messages.EventResync, messages.EventCompleted} {
		r.until("the watcher hears "+string(want), func() bool { return receive(r, ofRun).Type == want })
	}
}

func TestAWatchOutlivesTheBusAndSeqOutlivesTheRun(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	events := r.follow(h.ID)
	first := r.hears(events, messages.EventStarted)
	r.kill(busName)
	r.hears(events, messages.EventResync)
	r.kill("run/" + h.ID)
	r.equal(r.hears(events, messages.EventStarted).Seq > first.Seq, true)
	r.next(h.ID).finish("done")
	r.hears(events, messages.EventCompleted)
}

func TestAWatchThatEndsLeavesNoSubscriber(t *testing.T) {
	r := start(t)
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	r.equal(errOf(r.Watch(ctx, r.begin("a").ID, func(messages.Event) { cancel() })), context.Canceled)
	for _, id := range []string{"", "run_0"} {
		r.refused(errOf(r.Watch(r.ctx, id, nil)), messages.CodeNotFound)
	}
	r.equal(r.bus().Subscribers, 0)
}

func TestAWatcherThatAQuickRunOutranSeesItsProgress(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	h.Emit(messages.Event{Type: messages.EventNotice, Text: "busy"})
	h.finish("done")
	var seen []messages.EventType
	must(r.Watch(r.ctx, h.ID, func(event messages.Event) { seen = append(seen, event.Type) }))
	r.equal(seen, []messages.EventType{messages.EventStarted, messages.EventNotice, messages.EventCompleted})
}
