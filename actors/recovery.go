package actors

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// rewakeAfter paces the attempts to wake a conversation that fails to start.
const rewakeAfter = 200 * time.Millisecond

// recovery wakes the conversations that have work: at its start, and whenever
// their supervisor may have forgotten some, by its own restart or because their
// first start failed.
type recovery struct {
	*Runtime
	due bool // whether a rewake is on its way
}

type (
	conversationFailed struct{}
	rewake             struct{}
)

func (r *recovery) Start(ctx *supervisors.Context) error {
	self := ctx.Self()
	ctx.Cleanup(r.tree.Watch(func(event supervisors.Event) {
		switch name := event.Actor.Name(); {
		case event.Kind == supervisors.Started && name == conversationsName:
			self.Send(wake{})
		case event.Kind == supervisors.Exited && strings.HasPrefix(name, conversationKind+"/") && !errors.Is(event.Err, supervisors.ErrShutdown):
			self.Send(conversationFailed{})
		}
	}))
	// Before the start is acknowledged, so that this work is in line ahead of any
	// that a later sibling brings.
	return r.wakeAll(ctx)
}

func (r *recovery) Receive(ctx *supervisors.Context, message any) (any, error) {
	switch message.(type) {
	case wake:
		return nil, r.wakeAll(ctx)
	case rewake:
		r.due = false
		return nil, r.wakeAll(ctx)
	case conversationFailed:
		r.wakeLater(ctx)
	}
	return nil, nil
}

func (r *recovery) wakeLater(ctx *supervisors.Context) {
	if !r.due {
		r.due = true
		ctx.After(rewakeAfter, rewake{})
	}
}

func (r *recovery) wakeAll(ctx *supervisors.Context) error {
	type work struct{ key, oldest string }
	var all []work
	err := r.store.View(func(tx *persistence.Tx) error {
		// The count spares an idle node a walk over its deleted queues.
		if counts, _ := totalsTable.Get(tx, totalsKey); counts.Busy > 0 {
			for key, q := range queuesTable.Scan(tx, persistence.Range{}) {
				all = append(all, work{key, q.Active.ID})
			}
		}
		return nil
	})
	slices.SortFunc(all, func(a, b work) int { return cmp.Compare(a.oldest, b.oldest) })
	for _, w := range all {
		if ctx.Err() == nil && r.find(workerKind+"/"+w.key) == nil {
			r.wakeLater(ctx)
		}
	}
	return err
}

// rouse makes sure that a conversation is awake.
func (r *Runtime) rouse(ctx context.Context, key string) error {
	// One that has work never passivates, so to be there is to be awake.
	if r.tree.Lookup(workerKind+"/"+key) != nil {
		return nil
	}
	_, err := r.call(ctx, workerKind+"/"+key, messages.Inspect{})
	if errors.Is(err, supervisors.ErrUnknown) {
		return nil
	}
	return err
}

func (r *Runtime) ownsItsRuns() bool { return r.oneShot && !r.adopted.Load() }

// Adopt lets the runs of this one-shot process, also those still to come, be
// resumed by the process that follows it.
func (r *Runtime) Adopt(ctx context.Context) error {
	r.adopted.Store(true)
	return queuesTable.Sweep(ctx, r.store, persistence.Range{}, func(tx *persistence.Tx, _ string, q queue) persistence.Verdict {
		for _, id := range q.ids() {
			if rec, _ := runsTable.Get(tx, id); rec.Attempt.OneShot && !rec.Attempt.abandoned(r.boot) {
				rec.Attempt.OneShot = false
				runsTable.Put(tx, id, rec)
			}
		}
		return persistence.Continue
	})
}
