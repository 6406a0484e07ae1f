package actors

import (
	"errors"
	"slices"

	"lemon/messages"
	"lemon/persistence"
)

// change is one transaction on one conversation. Every write to a queue or a
// receipt goes through one, which is how none is announced before it is stored.
type change struct {
	*Runtime
	tx    *persistence.Tx
	key   string
	nowMs int64

	queue   queue
	was     string // the active run before the change
	changed bool
	counts  *totals // read when first needed

	receipts []messages.Run
	// news marks a change that the active run must look at.
	news bool
}

// wake tells an actor that the store has something new for it.
type wake struct{}

// change commits what edit does, and then performs its effects.
func (r *Runtime) change(key string, edit func(*change) error) error {
	c := &change{Runtime: r, key: key}
	err := r.store.Update(func(tx *persistence.Tx) error {
		c.tx, c.nowMs = tx, nowMs()
		c.queue, _ = queuesTable.Get(tx, key)
		c.was = c.queue.Active.ID
		if err := edit(c); err != nil {
			return err
		}
		return c.save()
	})
	if err != nil && !errors.Is(err, persistence.ErrCommit) {
		return err
	}
	for _, receipt := range c.receipts {
		if err == nil || r.kept(receipt) {
			r.announce(receipt)
		}
	}
	if c.queue.Active.ID != c.was {
		r.tree.Lookup(workerKind + "/" + key).Send(wake{})
	} else if c.news {
		r.tree.Lookup(runKind + "/" + c.was).Send(wake{})
	}
	return err
}

// kept reports whether a receipt is stored although its commit failed.
func (r *Runtime) kept(receipt messages.Run) bool {
	rec, _, _ := read(r.store, runsTable, receipt.RunID)
	return rec.EndedAtMs == receipt.EndedAtMs
}

func (r *Runtime) announce(receipt messages.Run) {
	r.release(receipt.RunID)
	r.publish(messages.Event{Type: messages.EventCompleted, RunID: receipt.RunID, SessionKey: receipt.SessionKey, Run: &receipt}, nil)
	if r.onReceipt != nil {
		r.onReceipt(receipt)
	}
}

func (c *change) setQueue(q queue) { c.queue, c.changed = q, true }

func (c *change) totals() *totals {
	if c.counts == nil {
		counts, _ := totalsTable.Get(c.tx, totalsKey)
		c.counts = &counts
	}
	return c.counts
}

func (c *change) save() error {
	switch {
	case !c.changed:
	case c.queue.empty():
		queuesTable.Delete(c.tx, c.key)
		c.totals().Busy--
	case c.was == "":
		if most := c.limits.Slots + c.limits.WaitingWorkers; c.totals().Busy >= most {
			return messages.Errorf(messages.CodeExecutionQueueFull,
				"%d conversations already have work; wait for some to finish, or raise [limits] waiting_workers", most)
		}
		c.totals().Busy++
		fallthrough
	default:
		queuesTable.Put(c.tx, c.key, c.queue)
	}
	if c.counts != nil {
		totalsTable.Put(c.tx, totalsKey, *c.counts)
	}
	return nil
}

// cancelActive ends the active run at once if nothing in this process can be
// working on it. Otherwise its actor does, once the tools have stopped.
func (c *change) cancelActive(why *messages.Error) {
	c.setQueue(c.queue.cancel(why))
	if rec, _ := runsTable.Get(c.tx, c.queue.Active.ID); !c.queue.Started || rec.Attempt.Boot != c.boot {
		c.finish(rec, rec.cutShort(c.queue.Cancel))
	} else {
		c.news = true
	}
}

// finish ends the active run, which is rec, and all that it answers for.
func (c *change) finish(rec record, failure *messages.Error) {
	rec.UncertainCalls = slices.Concat(rec.UncertainCalls, rec.Attempt.Intents)
	c.stopWaiting(&rec)
	if delegated(rec.Node) && statusAfter(failure) == messages.OutcomeUnknown {
		c.hold(rec)
	}
	// Passengers are logged first, so that retention never leaves one without
	// the run that holds its answer.
	for _, id := range c.queue.passengers() {
		passenger, _ := runsTable.Get(c.tx, id)
		passenger.MergedInto = rec.RunID
		c.putReceipt(passenger, failure)
		c.receipts[len(c.receipts)-1].Answer = rec.Answer
		c.receipts[len(c.receipts)-1].UncertainCalls = orEmpty(rec.UncertainCalls)
	}
	c.putReceipt(rec, failure)
	c.setQueue(c.queue.advance(c.limits.PromptBytes))
}

func (c *change) putReceipt(rec record, failure *messages.Error) {
	rec.Status, rec.Error, rec.EndedAtMs = statusAfter(failure), failure, c.nowMs
	rec.UncertainCalls, rec.Attempt = orEmpty(rec.UncertainCalls), attempt{}
	runsTable.Put(c.tx, rec.RunID, rec)
	requestsTable.Delete(c.tx, rec.RunID)
	c.totals().Receipts++
	receiptsTable.Put(c.tx, persistence.Ordinal(c.totals().Receipts), logged{RunID: rec.RunID, AtMs: c.nowMs})
	c.receipts = append(c.receipts, rec.Run)
}

func (c *change) stopWaiting(rec *record) {
	if rec.WaitingFor != nil {
		approvalsTable.Delete(c.tx, rec.WaitingFor.Approval.ApprovalID)
		rec.WaitingFor = nil
	}
}

// orEmpty makes a list that JSON spells [] and not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// storeError puts the store's failures in an operator's terms.
func storeError(err error) error {
	switch {
	case errors.Is(err, persistence.ErrDiskFull):
		return messages.Errorf(messages.CodeDiskFull, "%v; free some space, or lower [limits] min_free_disk_bytes", err)
	case errors.Is(err, persistence.ErrCommit):
		return messages.Errorf(messages.CodeOutcomeUnknown, "%v, and may have been kept; look at `lemon runs list` before trying again", err)
	case errors.Is(err, persistence.ErrClosed):
		return errStopping
	}
	return err
}

var errStopping = messages.Errorf(messages.CodeUnavailable, "the node is stopping; try again once it is back")
