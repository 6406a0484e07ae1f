package actors

import (
	"context"
	"time"

	"lemon/messages"
	"lemon/supervisors"
)

// Past crowd conversations in memory, an idle one stays only for crowdedIdle.
const (
	crowd       = 128
	crowdedIdle = 100 * time.Millisecond
)

// coordinator admits a conversation's submissions, and ends it when it is idle.
type coordinator struct {
	*Runtime
	key       string
	timers    int // so that a timer that was stopped too late is known
	stopTimer func()
}

type (
	// settled is the worker's word that the queue is empty.
	settled struct{}
	// idle is a timer's word that nothing has happened since.
	idle struct{ timer int }
	// unused is the session's word that it has nothing running either.
	unused struct {
		timer int
		busy  bool
	}
)

func (c *coordinator) Start(ctx *supervisors.Context) error {
	c.key = identity(ctx)
	c.awake.Add(1)
	ctx.Cleanup(func() { c.awake.Add(-1) })
	c.armTimer(ctx, c.limits.Idle)
	return nil
}

func (c *coordinator) Receive(ctx *supervisors.Context, message any) (any, error) {
	switch message := message.(type) {
	case admission:
		var accepted messages.Accepted
		err := c.change(c.key, func(change *change) (err error) {
			accepted, err = change.admit(message)
			return err
		})
		if err != nil {
			return nil, err
		}
		return accepted, nil
	case messages.Cancel:
		return c.cancel(c.key, message)
	case messages.Inspect:
		q, _, err := read(c.store, queuesTable, c.key)
		return q.state(c.key), err
	case settled:
		c.armTimer(ctx, c.idleTime())
	case idle:
		ctx.Go(func(life context.Context) any {
			busy, err := c.tree.Lookup(sessionKind+"/"+c.key).Call(life, isBusy{})
			return unused{timer: message.timer, busy: err != nil || busy.(bool)}
		})
	case unused:
		return nil, c.passivate(ctx, message)
	}
	return nil, nil
}

func (c *coordinator) idleTime() time.Duration {
	if c.awake.Load() > crowd {
		return min(crowdedIdle, c.limits.Idle)
	}
	return c.limits.Idle
}

func (c *coordinator) armTimer(ctx *supervisors.Context, after time.Duration) {
	if c.stopTimer != nil {
		c.stopTimer()
	}
	c.timers++
	c.stopTimer = ctx.After(after, idle{c.timers})
}

// passivate ends the conversation unless it has work. Nothing can be admitted
// meanwhile, as only this actor admits.
func (c *coordinator) passivate(ctx *supervisors.Context, session unused) error {
	if session.timer != c.timers {
		return nil
	}
	_, hasWork, err := read(c.store, queuesTable, c.key)
	if err != nil || hasWork || session.busy {
		c.armTimer(ctx, c.limits.Idle)
		return err
	}
	ctx.Exit(nil)
	return nil
}

type coordinatorState struct {
	SessionKey string       `json:"sessionKey"`
	Active     *entryState  `json:"active"`
	Backlog    []entryState `json:"backlog"`
}

type entryState struct {
	RunID     string             `json:"runId"`
	QueueMode messages.QueueMode `json:"queueMode"`
	// State is waiting_for_slot, started, cancelling, injecting or queued.
	State   string   `json:"state"`
	Answers []string `json:"alsoAnswers,omitempty"`
}

func (q queue) state(key string) coordinatorState {
	state := coordinatorState{SessionKey: key, Backlog: []entryState{}}
	if !q.empty() {
		state.Active = &entryState{RunID: q.Active.ID, QueueMode: q.Active.Mode, State: "waiting_for_slot", Answers: q.passengers()}
		if q.Cancel != nil {
			state.Active.State = "cancelling"
		} else if q.Started {
			state.Active.State = "started"
		}
	}
	for _, e := range q.Backlog {
		waiting := entryState{RunID: e.ID, QueueMode: e.Mode, State: "queued", Answers: e.Merged}
		if e.Inject {
			waiting.State = "injecting"
		}
		state.Backlog = append(state.Backlog, waiting)
	}
	return state
}
