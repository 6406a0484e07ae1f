package actors

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// run is one attempt at a run. If it fails, its supervisor starts the next.
type run struct {
	*Runtime
	job  *Job
	done chan struct{} // closed when the attempt has returned
}

type attempted struct{ err error }

func (r *run) Start(ctx *supervisors.Context) error {
	key := strings.TrimPrefix(ctx.Parent().Name(), conversationKind+"/")
	r.job, r.done = newJob(ctx, r.Runtime, key, identity(ctx)), make(chan struct{})
	lastExit := ctx.LastExit()
	ctx.Go(func(context.Context) any {
		defer close(r.done)
		return attempted{r.attempt(lastExit)}
	})
	ctx.Self().Send(wake{}) // a cancel that is already stored must not wait for a slot
	return nil
}

func (r *run) Receive(ctx *supervisors.Context, message any) (any, error) {
	switch message := message.(type) {
	case wake:
		q, _, err := read(r.store, queuesTable, r.job.key)
		r.job.heed(q)
		return nil, err
	case attempted:
		ctx.Exit(message.err)
	case messages.Inspect:
		return r.runState(r.job.ID)
	}
	return nil, nil
}

// Stop lets the tools that are running finish, for a bounded time. The rest of
// the run is left for its next start.
func (r *run) Stop(*supervisors.Context) {
	r.job.pause()
	select {
	case <-r.done:
	case <-time.After(r.limits.Drain):
	}
}

func (r *run) attempt(lastExit error) error {
	job := r.job
	// The run has no slot if an earlier attempt lent it, or the scheduler has
	// restarted. One that is cancelled needs none to end.
	err := r.claim(job.unpaused, claim{run: job.ID, returning: true})
	if _, cancelled := errors.AsType[*messages.Error](context.Cause(job.ctx)); err != nil && !cancelled {
		return ignore(ignore(err, errNoLongerWanted), errPaused)
	}
	if started, err := r.beginOnceFree(lastExit); !started {
		r.release(job.ID)
		return err
	}
	job.tail.follow(job.Stored)
	r.working.Store(job.key, job)
	defer r.lookouts.stir(job.key, false)
	defer r.working.CompareAndDelete(job.key, job)
	if job.Lease != nil {
		defer context.AfterFunc(job.Lease, func() { job.cancel(linkLost(job.From)) })()
	}
	if job.terms.RuntimeMs > 0 {
		defer job.enforceRuntime()()
	}
	outcome, err := r.work()
	failure, coded := errors.AsType[*messages.Error](err)
	switch {
	case err == nil || coded && !errors.Is(failure, errStopping):
		if failure != nil && job.related.Load() {
			job.stopChildren()
		}
		return ignore(r.end(outcome, failure), errFenced)
	case job.paused() && job.Lease != nil:
		// It will not resume, and its source can still be told so.
		return ignore(r.end(Outcome{Workspace: outcome.Workspace}, linkLost(job.From)), errFenced)
	case job.paused():
		return job.write(func(c *change, rec *record) error {
			rec.Attempt.Paused = true
			runsTable.Put(c.tx, job.ID, *rec)
			return nil
		})
	default:
		return ignore(err, errFenced)
	}
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// beginOnceFree waits out a hold on the conversation, and begins.
func (r *run) beginOnceFree(lastExit error) (bool, error) {
	var over <-chan time.Time
	for mindHold := true; ; {
		started, held, err := r.begin(lastExit, mindHold)
		if held <= 0 {
			return started, err
		}
		if over == nil {
			over = time.After(held)
		}
		select {
		case <-over:
			mindHold = false
		case <-r.job.stirred:
		case <-r.job.unpaused.Done():
			return false, ignore(context.Cause(r.job.unpaused), errPaused)
		}
	}
}

// begin is the second commit of a run: it takes a new epoch, or ends the run.
// While the conversation is held it does neither, and says for how long.
func (r *run) begin(lastExit error, mindHold bool) (started bool, held time.Duration, err error) {
	job := r.job
	var rec record
	var q queue
	lease := r.leaseOf(job.ID)
	job.ReadyAt = time.Now()
	err = r.change(job.key, func(c *change) error {
		if q = c.queue; q.Active.ID != job.ID {
			return nil
		}
		session, _ := sessionsTable.Get(c.tx, job.key)
		if mindHold && !q.Started {
			if held = c.held(session); held > 0 {
				return nil
			}
		}
		before, _ := runsTable.Get(c.tx, job.ID)
		var failure *messages.Error
		rec, failure = before.resume(restart{
			boot: r.boot, nowMs: c.nowMs, crash: ignore(lastExit, supervisors.ErrKilled), resumeWithin: r.limits.ResumeWithin, leased: lease != nil,
			waiting: len(before.liveChildren(c.tx)) > 0,
		})
		if failure = cmp.Or(q.Cancel, failure); failure != nil {
			c.finish(before, before.cutShort(failure))
			return nil
		}
		started, q.Started = true, true
		c.setQueue(q)
		runsTable.Put(c.tx, job.ID, rec)
		job.load(c.tx, q, rec, session)
		return nil
	})
	if !started || err != nil {
		return false, held, err
	}
	job.From, job.Parent, job.Lease = rec.From, rec.Parent, lease
	job.heed(q)
	job.Emit(messages.Event{Type: messages.EventStarted, Run: &rec.Run})
	return true, 0, nil
}

// work executes the job, and does so again for as long as it stays for children.
func (r *run) work() (Outcome, error) {
	job := r.job
	if job.related.Load() {
		_ = job.rouseChildren(job.unpaused) // a join tries again, and says why it cannot
	}
	for {
		outcome, err := r.execute()
		if err != nil || !job.related.Load() {
			return outcome, err
		}
		if again, err := job.stay(outcome.Last); err != nil {
			return Outcome{}, err
		} else if !again {
			return outcome, nil
		}
		job.ReadyAt = time.Now()
	}
}

// execute hands the job to the session, and waits until its agent has stopped.
func (r *run) execute() (Outcome, error) {
	job := r.job
	patience, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(job.ctx, func() { time.AfterFunc(r.stopGrace, giveUp) })()

	reply, err := r.redeliver(job.unpaused, func() (any, error) {
		return r.tree.Lookup(sessionKind+"/"+job.key).Call(patience, execute{job})
	})
	if result, answered := reply.(executed); answered {
		return result.outcome, result.err
	}
	if patience.Err() != nil && delegated(job.Request.Node) {
		return Outcome{}, unknownOutcome(job.ID, job.Request.Node)
	}
	if patience.Err() != nil || errors.Is(err, supervisors.ErrNotDelivered) {
		err = cmp.Or(context.Cause(job.ctx), errPaused)
	}
	return Outcome{}, err
}

// end is the last commit of a run: its last step, its receipt, and the next
// run's turn.
func (r *run) end(outcome Outcome, failure *messages.Error) error {
	err := r.job.write(func(c *change, rec *record) error {
		r.job.apply(c, rec, outcome.Last)
		rec.Answer, rec.Workspace = outcome.Answer, outcome.Workspace
		rec.UncertainCalls = append(rec.UncertainCalls, outcome.Uncertain...)
		if place := outcome.Workspace; place != nil {
			rec.Cwd, rec.Model, rec.Scripted = place.Dir, place.Model, messages.IsScripted(place.Model)
		}
		c.finish(*rec, failure)
		return nil
	})
	if errors.Is(err, persistence.ErrTooLarge) && (outcome.Answer != "" || outcome.Last.Entries != nil) {
		return r.end(Outcome{}, messages.Errorf(messages.CodeInternal, "the run's result is lost: %v", err))
	}
	return err
}

type runState struct {
	messages.Run
	Epoch   int             `json:"epoch,omitempty"`
	Crashes int             `json:"crashes,omitempty"`
	Calls   []messages.Call `json:"callsInProgress,omitempty"`
}

func (r *Runtime) runState(id string) (state runState, err error) {
	err = r.store.View(func(tx *persistence.Tx) error {
		rec, found := runsTable.Get(tx, id)
		if !found {
			return noSuchRun(id)
		}
		state = runState{Run: show(tx, rec), Epoch: rec.Attempt.Epoch, Crashes: rec.Attempt.Crashes, Calls: rec.Attempt.Intents}
		return nil
	})
	return state, err
}
