package actors

import (
	"cmp"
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
	// kinNews marks one that a parent or a child may be waiting for.
	kinNews bool
	// voided tell of approvals that will have no answer.
	voided []published
	// nested are the changes to other conversations in this transaction.
	nested []*change
	failed error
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
	c.perform(err == nil)
	return err
}

// within makes a change to a conversation, which may be another, part of this one.
func (c *change) within(key string, edit func(*change)) {
	if key == c.key {
		edit(c)
		return
	}
	inner := &change{Runtime: c.Runtime, tx: c.tx, key: key, nowMs: c.nowMs, counts: c.totals()}
	inner.queue, _ = queuesTable.Get(c.tx, key)
	inner.was = inner.queue.Active.ID
	edit(inner)
	c.nested, c.failed = append(c.nested, inner), cmp.Or(c.failed, inner.save())
}

// perform has the effects of a change that is, or may be, committed.
func (c *change) perform(sure bool) {
	c.lookouts.stir(c.key, true)
	for _, message := range c.voided {
		c.publish(message)
	}
	for _, receipt := range c.receipts {
		if sure || c.kept(receipt) {
			c.announce(receipt)
		}
	}
	if c.queue.Active.ID != c.was {
		c.tree.Lookup(workerKind + "/" + c.key).Send(wake{})
	} else if c.news {
		c.tree.Lookup(runKind + "/" + c.was).Send(wake{})
	}
	for _, inner := range c.nested {
		inner.perform(sure)
	}
	if c.kinNews || len(c.receipts) > 0 && c.owing.Load() {
		c.kin.light()
	}
}

// kept reports whether a receipt is stored although its commit failed.
func (r *Runtime) kept(receipt messages.Run) bool {
	rec, _, _ := read(r.store, runsTable, receipt.RunID)
	return rec.EndedAtMs == receipt.EndedAtMs
}

func (r *Runtime) announce(receipt messages.Run) {
	r.release(receipt.RunID)
	r.publish(published{event: messages.Event{Type: messages.EventCompleted, RunID: receipt.RunID, SessionKey: receipt.SessionKey, Run: &receipt}})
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
	return c.failed
}

// cancelActive ends the active run at once if nothing in this process can be
// working on it. Otherwise its actor does, once the tools have stopped.
func (c *change) cancelActive(why *messages.Error) {
	c.setQueue(c.queue.cancel(why))
	if rec, _ := runsTable.Get(c.tx, c.queue.Active.ID); !c.queue.Started || rec.Attempt.Boot != c.boot {
		c.finish(rec, rec.cutShort(c.queue.Cancel))
	} else {
		c.news = true
		c.cancelChildren(rec)
	}
}

// finish ends the active run, which is rec, and all that it answers for.
func (c *change) finish(rec record, failure *messages.Error) {
	rec.UncertainCalls = slices.Concat(rec.UncertainCalls, rec.Attempt.Intents)
	c.untie(&rec, failure == nil && c.queue.Cancel == nil)
	if rec.Kin.Line != nil {
		c.voidApproval(&rec) // those who watch a run above it hear of no end
	}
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
	if session, found := sessionsTable.Get(c.tx, c.key); found {
		session.LastEnded = rec.RunID
		sessionsTable.Put(c.tx, c.key, session)
	}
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
	c.kinNews = c.kinNews || rec.Kin.Tied != "" || rec.Kin.Brood != ""
}

// voidApproval ends a wait that has had no answer, so that watchers stop asking.
func (c *change) voidApproval(rec *record) {
	if rec.WaitingFor != nil {
		c.voided = append(c.voided, c.resolved(*rec, messages.Deny))
		c.stopWaiting(rec)
	}
}

// resolved tells of the end of the approval that rec waits for.
func (c *change) resolved(rec record, decision messages.Decision) published {
	event := messages.Event{Type: messages.EventApprovalResolved, RunID: rec.RunID, SessionKey: c.key, Approval: rec.WaitingFor.Approval, Decision: decision}
	return published{event: event, passengers: c.queue.passengers(), line: rec.Kin.Line}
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
		return messages.Errorf(messages.CodeDiskFull, "%v, or lower [limits] min_free_disk_bytes", err)
	case errors.Is(err, persistence.ErrCommit):
		return messages.Errorf(messages.CodeOutcomeUnknown, "%v, and may have been kept; look at `lemon runs list` before trying again", err)
	case errors.Is(err, persistence.ErrClosed):
		return errStopping
	}
	return err
}

var errStopping = messages.Errorf(messages.CodeUnavailable, "the node is stopping; try again once it is back")
