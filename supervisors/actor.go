package supervisors

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Actor is supervised state. Its methods are never called concurrently.
type Actor interface {
	// Receive handles one message, and its results answer the caller. If the
	// message was sent and not called, nobody would hear of an error, so the
	// actor exits with it.
	Receive(ctx *Context, message any) (any, error)
}

// Starter is an [Actor] that has something to do before its first message.
type Starter interface {
	// Start acknowledges the start by returning nil. The supervisor may be
	// waiting for it, so Start must not call the supervisor.
	Start(ctx *Context) error
}

// Stopper is an [Actor] that has something to do when it is asked to stop.
type Stopper interface {
	// Stop is called after the message in progress. The actor's context and
	// tasks stay alive until Stop returns or the deadline passes.
	Stop(ctx *Context)
}

// Props returns protoactor props for a [Child]. newActor is called for each start.
func Props(newActor func() Actor) *actor.Props {
	return actor.PropsFromProducer(func() actor.Actor { return &host{newActor: newActor} })
}

// host is the protoactor actor that carries an [Actor]. It lets no panic reach
// protoactor, whose own supervision would restart it behind our back.
type host struct {
	newActor func() Actor
	actor    Actor
	ctx      Context
	gate     sync.Mutex // held while the actor is being spawned
}

func hostOf(proto actor.Context) *host {
	host, _ := proto.Actor().(*host)
	return host
}

// stopRequest wakes an actor whose Ref is stopping.
type stopRequest struct{}

func (h *host) Receive(proto actor.Context) {
	self := h.ctx.self
	switch message := proto.Message().(type) {
	case *actor.Started:
		h.gate.Lock()
		h.ctx.proto = proto
		h.gate.Unlock()
		self.do(h.start)
	case *actor.Stopping:
		self.abort(ErrKilled)
	case *envelope:
		self.mailbox.Add(-1)
		self.do(func() { h.deliver(message) })
	}
}

func (h *host) start() {
	h.actor = h.newActor()
	if starter, ok := h.actor.(Starter); ok {
		if err := starter.Start(&h.ctx); err != nil {
			h.ctx.self.abort(err)
			return
		}
	}
	_, stopper := h.actor.(Stopper)
	h.ctx.self.acknowledge(stopper)
	h.exitIfAsked()
}

func (h *host) deliver(letter *envelope) {
	self := h.ctx.self
	if _, stop := letter.message.(stopRequest); stop {
		h.stop(ErrShutdown)
		return
	}
	if self.stopping.Load() || !letter.take() {
		return
	}
	h.ctx.letter = letter
	traced := self.tree.traces(self.Name())
	var began time.Time
	if traced {
		began = time.Now()
	}
	reply, err := h.actor.Receive(&h.ctx, letter.message)
	if traced {
		self.tree.publish(Event{Kind: Handled, Actor: self, Message: letter.message, Reply: reply, Err: err, Took: time.Since(began)})
	}
	switch {
	case letter.reply == nil && err != nil:
		self.abort(err)
	case h.ctx.letter != nil:
		letter.answer(reply, err)
	}
	h.ctx.letter = nil
	h.exitIfAsked()
}

func (h *host) exitIfAsked() {
	if h.ctx.exiting {
		h.stop(h.ctx.exitReason)
	}
}

func (h *host) stop(reason error) {
	if stopper, ok := h.actor.(Stopper); ok && h.ctx.Err() == nil {
		stopper.Stop(&h.ctx)
	}
	h.ctx.self.abort(reason)
}

// task is the actor behind [Task].
type task func(context.Context) error

type taskEnded struct{ reason error }

func (t task) Start(ctx *Context) error {
	ctx.Go(func(life context.Context) any { return taskEnded{t(life)} })
	return nil
}

func (task) Receive(ctx *Context, message any) (any, error) {
	ended, ok := message.(taskEnded)
	if !ok {
		return nil, fmt.Errorf("%s is a task and takes no messages", ctx.Self().Name())
	}
	ctx.Exit(ended.reason)
	return nil, nil
}
