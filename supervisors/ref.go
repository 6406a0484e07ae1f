package supervisors

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Ref is one start of one actor. After a restart the old Ref stays dead, and
// [Tree.Lookup] returns the new one. A nil Ref is an actor that is not there:
// Send drops and Call reports [ErrNotDelivered].
//
// An actor lives, then exits, then is done. It exits when its context ends:
// from then on it takes no message. It is done when its message, tasks and
// children have returned, or its deadline has passed.
type Ref struct {
	tree     *Tree
	parent   *Ref
	child    Child
	pid      *actor.PID
	order    uint64 // of the child's first start, so that restarts keep their place
	lastExit error
	restarts int
	born     time.Time

	life    context.Context
	endLife context.CancelFunc
	ready   chan struct{} // closed when the start is acknowledged
	done    chan struct{}

	mailbox       atomic.Int64
	stopping      atomic.Bool
	supervises    atomic.Bool
	restartsBelow atomic.Int64

	mu       sync.Mutex
	busy     int  // messages, tasks and children that have not returned
	stopper  bool // whether the actor wants to hear of a stop
	exiting  bool
	finished bool
	reason   error
	deadline *time.Timer
	cleanups []func()
	children map[*Ref]struct{}
	monitors []*Ref
}

// Name returns the name of the child that the actor was started as.
func (r *Ref) Name() string { return r.child.Name }

// PID returns the actor's protoactor identity.
func (r *Ref) PID() *actor.PID { return r.pid }

// Done is closed when the actor has ended.
func (r *Ref) Done() <-chan struct{} { return r.done }

// Reason returns why the actor exited. It is nil before that, and for a normal end.
func (r *Ref) Reason() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reason
}

// Kill makes the actor and all below it exit now, with [ErrKilled] and without
// a call to Stop. Its supervisor then does what the child's Restart says.
func (r *Ref) Kill() { r.abort(ErrKilled) }

func (r *Ref) acknowledge(stopper bool) {
	r.mu.Lock()
	r.stopper = stopper
	r.mu.Unlock()
	r.tree.publish(Event{Kind: Started, Actor: r, Err: r.lastExit})
	close(r.ready)
}

func (r *Ref) acknowledged() bool { return closed(r.ready) }

// awaitStart returns nil once the start is acknowledged, or why it failed.
func (r *Ref) awaitStart(ctx context.Context) error {
	select {
	case <-r.ready:
	case <-r.done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if r.acknowledged() {
		return nil
	}
	return r.Reason()
}

// stop asks the actor to exit with [ErrShutdown], and starts its deadline.
func (r *Ref) stop() {
	r.mu.Lock()
	orderly := r.stopper && !r.exiting
	if orderly {
		r.startDeadline()
	}
	r.mu.Unlock()
	if !orderly {
		r.abort(ErrShutdown)
	} else if !r.stopping.Swap(true) {
		r.Send(stopRequest{})
	}
}

// do runs work as part of the actor, unless the actor is exiting.
func (r *Ref) do(work func()) {
	if r.enter() {
		r.run(work)
	}
}

// run is do for a caller that has entered.
func (r *Ref) run(work func()) {
	defer r.leave()
	Protect(work, func(crash *Crash) { r.abort(crash) })
}

func (r *Ref) enter() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.exiting {
		r.busy++
	}
	return !r.exiting
}

// leave ends what enter began. The last to leave an exiting actor finishes it.
func (r *Ref) leave() {
	r.mu.Lock()
	r.busy--
	last := r.exiting && r.busy == 0
	cleanups := r.cleanups
	r.mu.Unlock()
	switch {
	case last && len(cleanups) == 0:
		r.finish()
	case last:
		// Whoever left last may be a stranger, such as the caller of Kill.
		go r.clean(cleanups)
	}
}

func (r *Ref) clean(cleanups []func()) {
	defer r.finish()
	for _, release := range slices.Backward(cleanups) {
		Protect(release, func(crash *Crash) { r.blame(crash) })
	}
}

// abort starts the exit. The first reason stands.
func (r *Ref) abort(reason error) {
	r.mu.Lock()
	if r.exiting {
		r.mu.Unlock()
		return
	}
	r.exiting, r.reason = true, reason
	r.busy++
	r.startDeadline()
	children := r.liveChildren()
	r.mu.Unlock()

	r.endLife()
	for _, child := range children {
		child.abort(reason)
	}
	r.leave()
}

// blame replaces the reason of an orderly exit that then went wrong.
func (r *Ref) blame(reason error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.finished && !Transient.after(r.reason) {
		r.reason = reason
	}
}

// startDeadline needs r.mu.
func (r *Ref) startDeadline() {
	if r.deadline != nil || r.child.Shutdown == Forever {
		return
	}
	r.deadline = time.AfterFunc(r.child.deadline(), func() {
		r.abort(ErrAbandoned)
		r.blame(ErrAbandoned)
		r.finish()
	})
}

// finish reports the end, once.
func (r *Ref) finish() {
	r.mu.Lock()
	if r.finished {
		r.mu.Unlock()
		return
	}
	r.finished = true
	if r.deadline != nil {
		r.deadline.Stop()
	}
	down := Down{Actor: r, Reason: r.reason}
	monitors := r.monitors
	r.monitors = nil
	r.mu.Unlock()

	r.tree.unregister(r)
	r.tree.system.Root.Stop(r.pid)
	r.tree.publish(Event{Kind: Exited, Actor: r, Err: down.Reason})
	if r.parent == nil {
		r.tree.crew.dismiss()
	}
	close(r.done)
	if r.parent != nil {
		r.parent.disown(r)
		r.parent.Send(childExited{r})
	}
	for _, monitor := range monitors {
		monitor.Send(down)
	}
}

// addMonitor reports false if the actor has already ended.
func (r *Ref) addMonitor(monitor *Ref) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished {
		return false
	}
	if len(r.monitors) == cap(r.monitors) {
		r.monitors = slices.DeleteFunc(r.monitors, func(m *Ref) bool { return closed(m.done) })
	}
	r.monitors = append(r.monitors, monitor)
	return true
}

// adopt makes r's exit wait for child. It reports false if r is exiting.
func (r *Ref) adopt(child *Ref) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.exiting {
		return false
	}
	if r.children == nil {
		r.children = map[*Ref]struct{}{}
	}
	r.children[child] = struct{}{}
	r.busy++
	return true
}

func (r *Ref) disown(child *Ref) {
	r.mu.Lock()
	_, adopted := r.children[child]
	delete(r.children, child)
	r.mu.Unlock()
	if adopted {
		r.leave()
	}
}

// liveChildren needs r.mu.
func (r *Ref) liveChildren() []*Ref {
	children := make([]*Ref, 0, len(r.children))
	for child := range r.children {
		children = append(children, child)
	}
	return children
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
