package actors

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// session owns a session's agent, and is its launch lock: an attempt gets the
// agent only when the one before has returned, however long ago it was given up.
type session struct {
	*Runtime
	key     string
	agent   Agent
	holder  *turn
	waiting []*turn
}

// turn is a job that has the agent or waits for it.
type turn struct {
	job    *Job
	answer func(any, error)
	begun  chan struct{}
}

type (
	execute struct{ job *Job }
	// executed is an agent's result, or why a job never reached the agent.
	executed struct {
		turn    *turn
		outcome Outcome
		err     error
	}
	gaveUp executed
	isBusy struct{}
)

type sessionState struct {
	SessionKey string `json:"sessionKey"`
	sessionRecord
	Resume string `json:"resume,omitempty"`
	// LockedBy is the run that has the agent.
	LockedBy   string `json:"lockedBy,omitempty"`
	Background bool   `json:"backgroundProcesses"`
}

func (s *session) Start(ctx *supervisors.Context) error {
	s.key = identity(ctx)
	s.agent = s.executor.Open(s.key)
	ctx.Cleanup(s.agent.Close)
	return nil
}

func (s *session) Receive(ctx *supervisors.Context, message any) (any, error) {
	switch message := message.(type) {
	case execute:
		next := &turn{job: message.job, answer: ctx.Defer(), begun: make(chan struct{})}
		s.waiting = append(s.waiting, next)
		if s.holder != nil {
			ctx.Go(func(life context.Context) any { return s.await(life, next) })
		}
	case executed:
		s.holder = nil
		message.turn.answer(message, nil)
		for _, next := range s.waiting {
			next.job.ReadyAt = time.Now()
		}
	case gaveUp:
		if at := slices.Index(s.waiting, message.turn); at >= 0 {
			s.waiting = slices.Delete(s.waiting, at, at+1)
			message.turn.answer(executed(message), nil)
		}
	case isBusy:
		return s.holder != nil || s.agent.Busy(), nil
	case messages.Inspect:
		return s.state()
	case messages.History:
		return s.newest(message.Limit)
	}
	if s.holder == nil && len(s.waiting) > 0 {
		s.holder, s.waiting = s.waiting[0], slices.Clone(s.waiting[1:])
		s.begin(ctx, s.holder)
	}
	return nil, nil
}

func (s *session) begin(ctx *supervisors.Context, t *turn) {
	close(t.begun)
	ctx.Go(func(life context.Context) any {
		defer context.AfterFunc(life, func() { t.job.cancel(nil) })()
		outcome, err := s.agent.Execute(t.job.ctx, t.job)
		return executed{turn: t, outcome: outcome, err: err}
	})
}

// await ends a turn's wait when its run is cancelled, or has waited too long.
func (s *session) await(life context.Context, t *turn) any {
	select {
	case <-t.job.ctx.Done():
		return gaveUp{turn: t, err: context.Cause(t.job.ctx)}
	case <-time.After(s.limits.Lock):
		return gaveUp{turn: t, err: messages.Errorf(messages.CodeLockTimeout,
			"an earlier run has not let go of the session within %s; free it with `lemon actor kill %s/%s`", s.limits.Lock, sessionKind, s.key)}
	case <-t.begun:
	case <-life.Done():
	}
	return nil
}

func (s *session) state() (sessionState, error) {
	stored, found, err := read(s.store, sessionsTable, s.key)
	state := sessionState{SessionKey: s.key, sessionRecord: stored, Background: s.agent.Busy()}
	if found {
		state.Resume = tokenPrefix + stored.ID
	}
	if s.holder != nil {
		state.LockedBy = s.holder.job.ID
	}
	return state, err
}

func (s *session) newest(limit int) ([]json.RawMessage, error) {
	stored, _, err := read(s.store, sessionsTable, s.key)
	if err != nil {
		return nil, err
	}
	entries, err := s.history(stored.ID, max(0, stored.Entries-pageSize(limit)), stored.Entries)
	return orEmpty(entries), err
}

func pageSize(limit int) int { return min(cmp.Or(max(limit, 0), 20), 1000) }

func (r *Runtime) history(sessionID string, from, to int) (entries []json.RawMessage, err error) {
	if from >= to {
		return nil, nil
	}
	err = r.store.View(func(tx *persistence.Tx) error {
		for n := from; n < to; n++ {
			entry, _ := historyTable.Get(tx, historyKey(sessionID, n))
			entries = append(entries, entry)
		}
		return nil
	})
	return entries, err
}

func (c *change) appendHistory(entries []json.RawMessage) sessionRecord {
	session := c.ensureSession()
	for _, entry := range entries {
		historyTable.Put(c.tx, historyKey(session.ID, session.Entries), entry)
		session.Entries++
	}
	session.used(c.queue.Active.ID)
	session.UpdatedAtMs = c.nowMs
	sessionsTable.Put(c.tx, c.key, session)
	return session
}
