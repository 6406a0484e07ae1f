package actors

import (
	"lemon/messages"
	"lemon/persistence"
)

var errAbandoned = messages.Errorf(messages.CodeAbandoned,
	"the command that started this run is gone; work outlives its command only on a node that `lemon node start` started")

// reap ends the runs whose commands are gone, so that a one-shot process, which
// wakes no conversation unasked, does not show them as alive. It waits until
// someone looks, since until then a repeated request can still claim its run.
func (r *Runtime) reap() {
	if !r.oneShot {
		return
	}
	r.reaped.Do(func() {
		var keys []string
		// After a failure the runs end when their conversations next wake.
		_ = r.store.View(func(tx *persistence.Tx) error {
			if counts, _ := totalsTable.Get(tx, totalsKey); counts.Busy > 0 {
				for key := range queuesTable.Keys(tx, persistence.Range{}) {
					keys = append(keys, key)
				}
			}
			return nil
		})
		for _, key := range keys {
			_ = r.change(key, (*change).endAbandoned)
		}
	})
}

func (c *change) endAbandoned() error {
	if c.queue.empty() {
		return nil
	}
	for _, id := range c.queue.ids() {
		rec, _ := runsTable.Get(c.tx, id)
		if rec.Attempt.abandoned(c.boot) && !c.withdraw(id, errAbandoned) && id == c.queue.Active.ID {
			c.finish(rec, errAbandoned)
		}
	}
	return nil
}
