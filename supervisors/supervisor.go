package supervisors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// supervisor is the actor behind a [Spec].
type supervisor struct {
	spec   Spec
	slots  map[string]*slot
	recent []time.Time // restarts that count towards the intensity
}

// slot is a child through all its restarts.
type slot struct {
	child    Child
	added    bool // by StartChild, not by the spec
	order    uint64
	ref      *Ref     // nil while the child is not running
	awaits   *restart // the restart that will start the child, if one is due
	restarts int
	failures int // in a row, for back-off
	lastExit error
}

type (
	childExited struct{ ref *Ref }
	startChild  struct{ child Child }
	stopChild   struct{ name string }
	restart     struct{ slots []*slot }
)

// StartChild adds child to the supervisor r, after its other children, and
// waits until it has acknowledged its start. A child that fails to start is not
// kept. If the name is taken the error is [ErrAlreadyStarted], beside the child
// that has it, which is nil if that waits for a restart.
func (r *Ref) StartChild(ctx context.Context, child Child) (*Ref, error) {
	reply, err := r.Call(ctx, startChild{child})
	started, _ := reply.(*Ref)
	if err != nil {
		return started, err
	}
	if err := started.awaitStart(ctx); err != nil {
		return nil, fmt.Errorf("start %s: %w", child.Name, err)
	}
	return started, nil
}

// StopChild stops and forgets a child of the supervisor r, and waits until it
// has ended.
func (r *Ref) StopChild(ctx context.Context, name string) error {
	reply, err := r.Call(ctx, stopChild{name})
	stopped, _ := reply.(*Ref)
	if stopped == nil {
		return err
	}
	select {
	case <-stopped.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func newSupervisor(spec Spec) *supervisor {
	return &supervisor{spec: spec, slots: make(map[string]*slot, len(spec.Children))}
}

func (s *supervisor) Start(ctx *Context) error {
	ctx.self.supervises.Store(true)
	for _, child := range s.spec.Children {
		if _, err := s.add(ctx, child, false); err != nil {
			s.Stop(ctx)
			return err
		}
	}
	return nil
}

func (s *supervisor) Stop(*Context) { s.stop(s.inOrder()) }

func (s *supervisor) Receive(ctx *Context, message any) (any, error) {
	switch message := message.(type) {
	case childExited:
		s.exited(ctx, message.ref)
	case *restart:
		s.restart(ctx, message)
	case startChild:
		return s.add(ctx, message.child, true)
	case stopChild:
		return s.remove(message.name)
	default:
		return nil, fmt.Errorf("%s is a supervisor and takes no %T", s.spec.Name, message)
	}
	return nil, nil
}

func (s *supervisor) add(ctx *Context, child Child, added bool) (*Ref, error) {
	if old := s.slots[child.Name]; old != nil && old.ref != nil && closed(old.ref.done) {
		s.exited(ctx, old.ref) // its notice is still in the mailbox
	}
	if old := s.slots[child.Name]; old != nil {
		return old.ref, fmt.Errorf("%s: %w", child.Name, ErrAlreadyStarted)
	}
	slot := &slot{child: child, added: added, order: ctx.self.tree.orders.Add(1)}
	if err := s.start(ctx, slot); err != nil {
		return nil, err
	}
	s.slots[child.Name] = slot
	return slot.ref, nil
}

func (s *supervisor) remove(name string) (*Ref, error) {
	slot := s.slots[name]
	if slot == nil {
		return nil, fmt.Errorf("%s: %w", name, ErrNoChild)
	}
	delete(s.slots, name)
	slot.awaits = nil
	if slot.ref != nil {
		slot.ref.stop()
	}
	return slot.ref, nil
}

func (s *supervisor) start(ctx *Context, slot *slot) error {
	ref, err := ctx.self.tree.spawn(ctx.proto, ctx.self, slot)
	if err == nil && s.spec.Strategy != Dynamic {
		err = ref.awaitStart(ctx)
	}
	if err != nil {
		return fmt.Errorf("start %s: %w", slot.child.Name, err)
	}
	slot.ref = ref
	return nil
}

// stop stops the running children among slots, last first.
func (s *supervisor) stop(slots []*slot) {
	if s.spec.Strategy == Dynamic {
		for _, slot := range slots {
			if slot.ref != nil {
				slot.ref.stop()
			}
		}
	}
	for _, slot := range slices.Backward(slots) {
		if slot.ref != nil {
			slot.ref.stop()
			<-slot.ref.done
			slot.ref, slot.lastExit = nil, slot.ref.Reason()
		}
	}
}

func (s *supervisor) exited(ctx *Context, ref *Ref) {
	slot := s.slots[ref.Name()]
	if slot == nil || slot.ref != ref {
		return // this supervisor stopped it
	}
	slot.ref, slot.lastExit = nil, ref.Reason()
	neverStarted := slot.added && slot.restarts == 0 && !ref.acknowledged()
	switch {
	case neverStarted:
		delete(s.slots, ref.Name())
	case slot.child.Restart.after(slot.lastExit):
		s.failed(ctx, slot, time.Since(ref.born))
	case slot.child.Significant:
		ctx.Exit(ErrShutdown)
	case slot.added || slot.child.Restart == Temporary:
		delete(s.slots, ref.Name())
	}
}

// failed arranges the restart of a child and of those that go with it, or
// gives up.
func (s *supervisor) failed(ctx *Context, failed *slot, lived time.Duration) {
	var delay time.Duration
	if !errors.Is(failed.lastExit, ErrKilled) {
		var within bool
		if s.recent, within = s.spec.Intensity.record(s.recent, time.Now()); !within {
			ctx.Exit(&gaveUp{child: failed.child.Name, reason: failed.lastExit})
			return
		}
		failed.failures, delay = s.spec.Backoff.next(failed.failures, lived)
	}
	affected := s.affectedBy(failed)
	s.stop(affected)
	due := &restart{}
	for _, slot := range affected {
		if slot.child.Restart == Temporary {
			delete(s.slots, slot.child.Name)
			continue
		}
		slot.awaits = due
		due.slots = append(due.slots, slot)
	}
	if delay > 0 {
		ctx.After(delay, due)
	} else {
		// Through the mailbox, so that a stop can end a loop of failing starts.
		ctx.self.Send(due)
	}
}

func (s *supervisor) restart(ctx *Context, due *restart) {
	for _, slot := range due.slots {
		if slot.awaits != due {
			continue // a later failure has taken it over
		}
		slot.awaits = nil
		slot.restarts++
		for above := ctx.self; above != nil; above = above.parent {
			above.restartsBelow.Add(1)
		}
		if err := s.start(ctx, slot); err != nil {
			slot.lastExit = err
			s.failed(ctx, slot, 0)
			return
		}
	}
}

func (s *supervisor) affectedBy(failed *slot) []*slot {
	switch s.spec.Strategy {
	case OneForAll:
		return s.inOrder()
	case RestForOne:
		all := s.inOrder()
		return all[slices.Index(all, failed):]
	default:
		return []*slot{failed}
	}
}

func (s *supervisor) inOrder() []*slot {
	return slices.SortedFunc(maps.Values(s.slots), func(a, b *slot) int { return cmp.Compare(a.order, b.order) })
}
