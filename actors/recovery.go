package actors

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// recovery wakes the conversations that have work: at its start, and whenever
// their supervisor has restarted and so forgotten them.
type recovery struct{ *Runtime }

func (r *recovery) Start(ctx *supervisors.Context) error {
	self := ctx.Self()
	ctx.Cleanup(r.tree.Trace(conversationsName, func(event supervisors.Event) {
		if event.Kind == supervisors.Started {
			self.Send(wake{})
		}
	}))
	// Before the start is acknowledged, so that this work is in line ahead of any
	// that a later sibling brings.
	return r.wakeAll(ctx)
}

func (r *recovery) Receive(ctx *supervisors.Context, message any) (any, error) {
	if _, woken := message.(wake); woken {
		return nil, r.wakeAll(ctx)
	}
	return nil, nil
}

func (r *recovery) wakeAll(ctx context.Context) error {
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
		if ctx.Err() == nil {
			r.find(workerKind + "/" + w.key)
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
			if rec, _ := runsTable.Get(tx, id); rec.Attempt.OneShot && rec.Attempt.Boot == r.boot {
				rec.Attempt.OneShot = false
				runsTable.Put(tx, id, rec)
			}
		}
		return persistence.Continue
	})
}
