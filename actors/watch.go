package actors

import (
	"context"
	"errors"

	"lemon/messages"
)

// Watch waits for a run's receipt, and wakes its conversation if need be. If
// each is set, it is told of the progress so far and then of what follows. For
// a message that another run answers, the progress is that run's.
func (r *Runtime) Watch(ctx context.Context, id string, each func(messages.Event)) (messages.Run, error) {
	for {
		receipt, err := r.watch(ctx, id, each)
		if !errors.Is(err, errMissed) {
			return receipt, err
		}
		if each != nil {
			each(messages.Event{Type: messages.EventResync, RunID: id})
		}
	}
}

func (r *Runtime) watch(ctx context.Context, id string, each func(messages.Event)) (messages.Run, error) {
	if id == "" {
		return messages.Run{}, noSuchRun(id)
	}
	// Subscribing comes before reading, so that no receipt falls between them.
	s, err := r.subscribe(ctx, id, each != nil)
	if err != nil {
		return messages.Run{}, err
	}
	defer s.close()
	run, err := r.current(id)
	if err != nil {
		return run, err
	}
	events, err := s.take()
	if run.Status.Ended() {
		events = append(events, messages.Event{Type: messages.EventCompleted, RunID: id, SessionKey: run.SessionKey, Run: &run})
	} else if err := r.rouse(ctx, run.SessionKey); err != nil {
		return run, err
	}
	if wait := run.WaitingFor; wait != nil {
		events = withApproval(events, wait.Approval)
	} else if each != nil && run.Status == messages.Queued {
		events = append(events, r.blockage(run)...)
	}
	for asked := ""; err == nil; events, err = s.next(ctx) {
		for _, event := range events {
			if event.Type == messages.EventApprovalRequested {
				if asked == event.Approval.ApprovalID {
					continue
				}
				asked = event.Approval.ApprovalID
			}
			if each != nil {
				each(event)
			}
			if event.Type == messages.EventCompleted {
				return *event.Run, nil
			}
		}
	}
	return run, err
}

// blockage tells why a run may stay queued for long, if it is behind a person.
func (r *Runtime) blockage(run messages.Run) []messages.Event {
	q, _, _ := read(r.store, queuesTable, run.SessionKey)
	if q.Active.ID == run.RunID {
		return nil
	}
	if active, _, _ := read(r.store, runsTable, q.Active.ID); active.WaitingFor == nil {
		return nil
	}
	text := "queued behind " + q.Active.ID + ", which waits for an approval; `lemon approvals` shows it"
	return []messages.Event{{Type: messages.EventNotice, RunID: run.RunID, SessionKey: run.SessionKey, Text: text}}
}

// withApproval adds the request of a pending approval, unless events tell of it.
func withApproval(events []messages.Event, pending *messages.Approval) []messages.Event {
	for _, event := range events {
		if event.Approval != nil && event.Approval.ApprovalID == pending.ApprovalID {
			return events
		}
	}
	return append(events, messages.Event{Type: messages.EventApprovalRequested, RunID: pending.RunID, SessionKey: pending.SessionKey, Approval: pending})
}

// Events subscribes to the events of every run. The function that it returns
// tells each of them until ctx ends, and must be called once.
func (r *Runtime) Events(ctx context.Context) (follow func(each func(messages.Event)) error, err error) {
	s, err := r.subscribe(ctx, "", true)
	return func(each func(messages.Event)) error {
		for {
			events, err := s.next(ctx)
			for _, event := range events {
				each(event)
			}
			if err == nil {
				continue
			}
			if s.close(); !errors.Is(err, errMissed) {
				return err
			}
			if s, err = r.subscribe(ctx, "", true); err != nil {
				return err
			}
			each(messages.Event{Type: messages.EventResync})
		}
	}, err
}
