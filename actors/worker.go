package actors

import (
	"context"
	"errors"

	"lemon/messages"
	"lemon/supervisors"
)

// worker launches a conversation's runs, each when its turn and a slot have
// come. It stores nothing.
type worker struct {
	*Runtime
	key       string
	current   string // the run that was launched last, or is being
	launching bool
	woken     bool // during the launch
}

type launched struct{ err error }

type workerState struct {
	SessionKey string `json:"sessionKey"`
	// State is idle, waiting_for_slot or launched.
	State string `json:"state"`
	RunID string `json:"runId,omitempty"`
}

func (w *worker) Start(ctx *supervisors.Context) error {
	w.key = identity(ctx)
	ctx.Self().Send(wake{})
	return nil
}

func (w *worker) Receive(ctx *supervisors.Context, message any) (any, error) {
	switch message := message.(type) {
	case wake:
		return nil, w.look(ctx)
	case launched:
		w.launching = false
		if message.err != nil && !errors.Is(message.err, errNoLongerWanted) {
			return nil, message.err
		}
		if w.woken || message.err != nil {
			return nil, w.look(ctx)
		}
	case supervisors.Down:
		if message.Actor.Name() == runKind+"/"+w.current {
			w.current = ""
			return nil, w.look(ctx)
		}
	case messages.Inspect:
		state := workerState{SessionKey: w.key, State: "idle", RunID: w.current}
		if w.launching {
			state.State = "waiting_for_slot"
		} else if w.current != "" {
			state.State = "launched"
		}
		return state, nil
	}
	return nil, nil
}

func (w *worker) look(ctx *supervisors.Context) error {
	if w.woken = w.launching; w.launching {
		return nil
	}
	q, _, err := read(w.store, queuesTable, w.key)
	if err != nil {
		return err
	}
	id := q.Active.ID
	switch run := w.tree.Lookup(runKind + "/" + id); {
	case id == "":
		w.tree.Lookup(coordinatorKind + "/" + w.key).Send(settled{})
	case id == w.current:
	case run != nil:
		// An earlier worker launched it. If its start fails, nothing else would retry.
		ctx.Monitor(run)
	default:
		w.launching = true
		supervisor := ctx.Parent()
		ctx.Go(func(life context.Context) any { return launched{w.launch(life, supervisor, id, q.Started)} })
	}
	w.current = id
	return nil
}

// launch starts a run's actor. One that has started before waits for its slot
// itself, since only it can end the run if a cancel comes meanwhile.
func (w *worker) launch(ctx context.Context, supervisor *supervisors.Ref, id string, started bool) (err error) {
	child := w.grain(runKind, id)
	child.Restart, child.Shutdown = supervisors.Transient, w.limits.Drain+2*w.stopGrace
	if !started {
		err = w.claim(ctx, claim{run: id})
	}
	if err == nil {
		_, err = supervisor.StartChild(ctx, child)
	}
	if errors.Is(err, supervisors.ErrAlreadyStarted) {
		return nil
	}
	if err != nil && w.tree.Lookup(child.Name) == nil {
		w.release(id)
	}
	return err
}
