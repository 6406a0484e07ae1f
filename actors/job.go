package actors

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"lemon/messages"
	"lemon/persistence"
)

// errFenced refuses a write from an attempt that is no longer the run's newest.
var errFenced = errors.New("the run has been started again, or has ended")

// Job is one attempt at a run, as its [Agent] sees it. It is safe for
// concurrent use.
type Job struct {
	ID string
	// Request has the prompts of merged followups joined.
	Request messages.Submit
	// SessionID differs between two sessions that had the same key.
	SessionID string
	// ReadyAt is when the job last had its turn, after any wait. The agent must see
	// what was changed before that.
	ReadyAt time.Time
	// Stored is the length of the history when the attempt began.
	Stored int
	// Branch, unless 0, is how long the history was when the run that this one follows ended.
	Branch int
	// Resumed is set if an earlier attempt has stored entries, the prompt among them.
	Resumed bool
	// Unsettled are the calls that earlier attempts began and stored no result
	// for. They may have taken effect.
	Unsettled []messages.Call
	// From, Parent and Lease are those of the run's [Origin].
	Parent string
	From   string
	Lease  context.Context
	// Depth counts the runs above this one. Task, Brief and Call, the ID of the
	// call that began it, are those of its [Spawn].
	Depth int
	Task  bool
	Brief string
	Call  string

	runtime *Runtime
	key     string
	epoch   int
	life    context.Context // of the run's actor
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// unpaused ends with ctx or at a pause, whichever comes first. Waits use it.
	unpaused context.Context
	endWaits context.CancelCauseFunc
	pausing  chan struct{}
	stirred  chan struct{} // holds a token after a wake
	injected chan struct{} // and this one after a wake that found injections
	lenders  atomic.Int32
	// approving holds a token while an approval is sought.
	approving chan struct{}

	line       []string // the runs above this one
	terms      terms
	startedAt  time.Time
	related    atomic.Bool // whether the run has had to do with children
	collecting atomic.Bool // whether it has stayed for their results

	tail tail

	mu         sync.Mutex
	seq        int64
	passengers []string // with the injections that were handed out; only appended to
	taken      int      // how many of those are stored as such
	fresh      bool     // whether there may be injections to hand out
	redirected bool
	abandon    context.CancelCauseFunc // ends the model request in flight
	told       tidings                 // what was handed out of children, and is not yet stored as told
	requests   int                     // to the model
	called     bool                    // whether a call has ended since the last
	warned     bool                    // that the requests are enough
}

func newJob(life context.Context, r *Runtime, key, id string) *Job {
	job := &Job{ID: id, runtime: r, key: key, pausing: make(chan struct{}), stirred: make(chan struct{}, 1), injected: make(chan struct{}, 1)}
	job.life, job.approving = life, make(chan struct{}, 1)
	job.ctx, job.cancel = context.WithCancelCause(life)
	job.unpaused, job.endWaits = context.WithCancelCause(job.ctx)
	return job
}

func (j *Job) load(tx *persistence.Tx, q queue, rec record, session sessionRecord) {
	var prompts []string
	for _, id := range q.Active.ids() {
		j.Request, _ = requestsTable.Get(tx, id)
		prompts = append(prompts, j.Request.Prompt)
	}
	j.Request.Prompt = strings.Join(prompts, "\n")
	j.SessionID, j.Stored = session.ID, session.Entries
	j.Branch = branchPoint(tx, j.Request.After, session)
	j.Resumed, j.Unsettled = rec.Attempt.Prompted, rec.Attempt.Intents
	j.line, j.terms, j.startedAt = rec.Kin.Line, rec.Attempt.Terms, time.UnixMilli(rec.StartedAtMs)
	j.Depth, j.Task, j.Brief, j.Call = len(j.line), rec.Task, j.terms.Brief, j.terms.Call
	j.related.Store(rec.Kin.Brood != "")

	j.mu.Lock()
	defer j.mu.Unlock()
	j.epoch, j.seq = rec.Attempt.Epoch, int64(rec.Attempt.Epoch-1)<<32
	j.passengers, j.requests, j.warned = q.passengers(), rec.Attempt.Requests, rec.Attempt.Warned
	j.taken = len(j.passengers)
}

// History returns the entries from the given one up to [Job.Stored].
func (j *Job) History(from int) ([]json.RawMessage, error) {
	return j.runtime.history(j.SessionID, from, j.Stored)
}

// Commit returns when step is synced. After an error the agent must stop, and
// return that error.
func (j *Job) Commit(step Step) error {
	return j.write(func(c *change, rec *record) error {
		j.apply(c, rec, step)
		runsTable.Put(c.tx, j.ID, *rec)
		return nil
	})
}

// write is a change that only the run's newest attempt can make.
func (j *Job) write(edit func(*change, *record) error) error {
	var entries int
	err := j.runtime.change(j.key, func(c *change) error {
		rec, _ := runsTable.Get(c.tx, j.ID)
		if rec.Attempt.Epoch != j.epoch || c.queue.Active.ID != j.ID {
			return errFenced
		}
		err := edit(c, &rec)
		entries = rec.Wrote.To
		return err
	})
	if err == nil {
		j.tail.follow(entries)
	}
	return err
}

func (j *Job) apply(c *change, rec *record, step Step) {
	a := &rec.Attempt
	if len(step.Entries) > 0 {
		session := c.appendHistory(step.Entries)
		if rec.Wrote.Session != session.ID {
			rec.Wrote = span{Session: session.ID, From: session.Entries - len(step.Entries)}
		}
		rec.Wrote.To = session.Entries
		a.Prompted, a.Crashes, a.Deaths = true, 0, 0
		if ids := j.untaken(); len(ids) > 0 {
			c.setQueue(c.queue.take(ids))
		}
		j.mu.Lock()
		j.told.deliver(c.tx, rec)
		if j.told = (tidings{}); j.terms.Requests > 0 {
			a.Requests, a.Warned = j.requests, j.warned
		}
		j.mu.Unlock()
	}
	a.Intents = slices.DeleteFunc(a.Intents, func(call messages.Call) bool {
		if slices.Contains(step.Uncertain, call.ID) {
			rec.UncertainCalls = append(rec.UncertainCalls, call)
		}
		return slices.Contains(step.End, call.ID)
	})
	for _, call := range step.Begin {
		call.Summary = clip(call.Summary, maxSummaryBytes)
		switch {
		case !slices.Contains(step.Uncertain, call.ID):
			a.Intents = append(a.Intents, call)
		case !slices.ContainsFunc(rec.UncertainCalls, func(listed messages.Call) bool { return listed.ID == call.ID }): // as a lost child's is
			rec.UncertainCalls = append(rec.UncertainCalls, call)
		}
	}
	a.ActiveAtMs = c.nowMs
	rec.Usage, rec.Truncated = rec.Usage.Plus(step.Usage), step.Truncated
	rec.ContextTokens = cmp.Or(step.ContextTokens, rec.ContextTokens)
	c.charge(rec.Run, step.Spent)
	if len(j.approving) == 0 {
		a.Answers = nil
		c.voidApproval(rec)
	}
}

// CheckRoom returns an error while the disk is too full to begin a tool call.
func (j *Job) CheckRoom() error { return storeError(j.runtime.store.CheckRoom()) }

// Emit tells those who watch the run. It fills in the event's IDs and Seq.
func (j *Job) Emit(event messages.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.seq++
	event.RunID, event.SessionKey, event.Seq = j.ID, j.key, j.seq
	j.called = j.called || event.Type == messages.EventToolEnded
	j.tail.hear(event)
	j.runtime.lookouts.stir(j.key, false)
	j.runtime.publish(published{event: event, passengers: j.passengers, line: j.line})
}

// Lend lets another run have this one's slot while wait runs, and then waits for
// a slot again. So a run that waits for a child cannot starve it.
func (j *Job) Lend(ctx context.Context, wait func()) error {
	if j.lenders.Add(1) == 1 {
		j.runtime.lending.Store(j.ID, nil)
		j.runtime.release(j.ID)
	}
	if wait(); j.lenders.Add(-1) > 0 {
		return nil
	}
	j.runtime.lending.Delete(j.ID)
	err := j.reclaim(ctx)
	if j.lenders.Load() > 0 {
		j.runtime.release(j.ID) // another call began to wait meanwhile
	}
	return err
}

const maxSummaryBytes = 1 << 10

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
