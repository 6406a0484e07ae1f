package supervisors

import (
	"context"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Context is an actor's handle on itself. As a [context.Context] it ends when
// the actor starts to exit, and may be used from any goroutine. Its other
// methods are for Start, Receive and Stop alone.
type Context struct {
	context.Context

	self       *Ref
	proto      actor.Context
	letter     *envelope // the message in progress, until it is answered or deferred
	exiting    bool
	exitReason error
}

// Down tells an actor that one that it monitors has ended.
type Down struct {
	Actor  *Ref
	Reason error
}

// Self returns this start of the actor.
func (c *Context) Self() *Ref { return c.self }

// Parent returns the actor's supervisor, or nil for the root.
func (c *Context) Parent() *Ref { return c.self.parent }

// Proto returns the protoactor context beneath, for its extensions.
func (c *Context) Proto() actor.Context { return c.proto }

// LastExit returns why the previous start of this child ended. It is nil for a
// first start, and after a normal end.
func (c *Context) LastExit() error { return c.self.lastExit }

// Exit ends the actor, with reason, after the message in progress is answered.
func (c *Context) Exit(reason error) { c.exiting, c.exitReason = true, reason }

// Defer leaves the call in progress unanswered, whatever Receive returns. The
// function that it returns answers it, once, from any goroutine.
func (c *Context) Defer() func(reply any, err error) {
	letter := c.letter
	c.letter = nil
	return letter.answer
}

// Go runs work as a task of this actor, and sends the actor what work returns,
// unless that is nil. The task's context ends when the actor starts to exit,
// and the exit waits for the task. A panic in the task crashes the actor.
func (c *Context) Go(work func(context.Context) any) {
	self := c.self
	if !self.enter() {
		return
	}
	self.tree.crew.Schedule(func() {
		self.run(func() {
			if result := work(self.life); result != nil {
				self.Send(result)
			}
		})
	})
}

// After sends the actor message after delay. Calling cancel may come too late
// to hold the message back.
func (c *Context) After(delay time.Duration, message any) (cancel func()) {
	due, stop := context.WithTimeout(c.self.life, delay)
	forget := context.AfterFunc(due, func() { c.self.Send(message) })
	return func() {
		forget()
		stop()
	}
}

// Monitor sends the actor one [Down] when other has ended, at once if it
// already has. The Down follows all that other sent.
func (c *Context) Monitor(other *Ref) {
	self := c.self
	if other.addMonitor(self) {
		return
	}
	self.Send(Down{Actor: other, Reason: other.Reason()})
}

// Cleanup has release called after any exit of the actor, once its message and
// tasks have returned and before its end is reported. The last added goes first.
func (c *Context) Cleanup(release func()) {
	c.self.mu.Lock()
	defer c.self.mu.Unlock()
	c.self.cleanups = append(c.self.cleanups, release)
}
