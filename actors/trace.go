package actors

import (
	"context"
	"encoding/json"
	"reflect"
	"sync/atomic"

	"lemon/messages"
	"lemon/supervisors"
)

// Trace tells each of what happens to the actor at address, through its
// restarts, until ctx ends. With no address, it tells of every actor's starts
// and exits. Its first word, "listening", means that nothing later is missed
// unannounced.
func (r *Runtime) Trace(ctx context.Context, address string, each func(messages.Trace)) (err error) {
	if address != "" {
		if address, err = r.canonical(address); err != nil {
			return err
		}
	}
	type stamped struct {
		supervisors.Event
		atMs int64
	}
	events := make(chan stamped, r.limits.SubscriberEvents)
	var dropped atomic.Bool
	defer r.tree.Trace(address, func(event supervisors.Event) {
		select {
		case events <- stamped{event, nowMs()}:
		default:
			dropped.Store(true)
		}
	})()
	each(messages.Trace{AtMs: nowMs(), Address: address, Event: "listening"})
	for {
		select {
		case event := <-events:
			each(traceOf(event.Event, event.atMs))
			if len(events) == 0 && dropped.Swap(false) {
				each(messages.Trace{AtMs: nowMs(), Address: address, Event: "dropped"})
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func traceOf(event supervisors.Event, atMs int64) messages.Trace {
	trace := messages.Trace{AtMs: atMs, Address: event.Actor.Name(), Error: text(event.Err), TookUs: event.Took.Microseconds()}
	switch {
	case event.Kind == supervisors.Exited:
		trace.Event = "exited"
	case event.Kind == supervisors.Started && event.Err != nil:
		trace.Event = "restarted"
	case event.Kind == supervisors.Started:
		trace.Event = "started"
	default:
		message := event.Message
		if a, isSubmit := message.(admission); isSubmit {
			a.request.Prompt = clip(a.request.Prompt, maxSummaryBytes)
			message = a.request
		}
		kind := reflect.Indirect(reflect.ValueOf(message)).Type()
		trace.Event, trace.Type = "handled", kind.Name()
		if kind.PkgPath() == reflect.TypeFor[messages.Submit]().PkgPath() {
			trace.Message, _ = json.Marshal(message)
			if event.Reply != nil {
				trace.Reply, _ = json.Marshal(event.Reply)
			}
		}
	}
	return trace
}
