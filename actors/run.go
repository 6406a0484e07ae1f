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
	if started, err := r.begin(lastExit); !started {
		r.release(job.ID)
		return err
	}
	outcome, err := r.execute()
	failure, coded := errors.AsType[*messages.Error](err)
	switch {
	case err == nil || coded && !errors.Is(failure, errStopping):
		return ignore(r.end(outcome, failure), errFenced)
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

// begin is the second commit of a run: it takes a new epoch, or ends the run.
func (r *run) begin(lastExit error) (started bool, err error) {
	job := r.job
	var rec record
	var q queue
	err = r.change(job.key, func(c *change) error {
		if q = c.queue; q.Active.ID != job.ID {
			return nil
		}
		var failure *messages.Error
		rec, _ = runsTable.Get(c.tx, job.ID)
		at := restart{boot: r.boot, nowMs: c.nowMs, crash: ignore(lastExit, supervisors.ErrKilled), resumeWithin: r.limits.ResumeWithin}
		if rec, failure = rec.resume(at); q.Cancel != nil {
			failure = q.Cancel
		}
		if failure != nil {
			c.finish(rec, failure)
			return nil
		}
		started, q.Started = true, true
		c.setQueue(q)
		runsTable.Put(c.tx, job.ID, rec)
		job.load(c.tx, q, rec)
		return nil
	})
	if !started || err != nil {
		return false, err
	}
	job.heed(q)
	job.Emit(messages.Event{Type: messages.EventStarted, Run: &rec.Run})
	return true, nil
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
		rec.Answer = outcome.Answer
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
