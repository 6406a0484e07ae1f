package supervisors

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var (
	errBoom = errors.New("boom")
	lenient = Intensity{Restarts: 100, Within: time.Minute}
)

// rig is a tree in a synctest bubble, whose probes write down what they do.
type rig struct {
	*Tree
	t   *testing.T
	mu  sync.Mutex
	log []string
}

// scenario fails if any goroutine outlives the tree, as the bubble checks.
func scenario(t *testing.T, play func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{Tree: NewTree(), t: t}
		defer time.Sleep(time.Hour)
		defer r.Stop()
		play(r)
	})
}

func (r *rig) start(spec Spec) {
	r.t.Helper()
	spec.Name = "root"
	if err := r.Start(spec); err != nil {
		r.t.Fatal(err)
	}
	r.drain()
}

func (r *rig) note(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, line)
}

func (r *rig) drain() string {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	log := r.log
	r.log = nil
	return strings.Join(log, " ")
}

// expect checks what happened since the last check: +a is a start, -a a stop.
func (r *rig) expect(want string) {
	r.t.Helper()
	if got := r.drain(); got != want {
		r.t.Fatalf("got %q, want %q", got, want)
	}
}

func (r *rig) expectChildren(want ...string) {
	r.t.Helper()
	synctest.Wait()
	var got []string
	for _, child := range r.Root().Snapshot().Children {
		got = append(got, child.Name)
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("children are %v, want %v", got, want)
	}
}

func (r *rig) in(name string, do func(*Context)) {
	r.Lookup(name).Send(do)
	synctest.Wait()
}

func (r *rig) crash(name string) { r.in(name, func(*Context) { panic(errBoom) }) }

func (r *rig) exit(name string, reason error) { r.in(name, func(ctx *Context) { ctx.Exit(reason) }) }

type probe struct {
	rig     *rig
	onStart func() error
	onStop  func()
}

func (r *rig) probe(name string, options ...func(*probe)) Child {
	return Worker(name, func() Actor {
		p := &probe{rig: r}
		for _, option := range options {
			option(p)
		}
		return p
	})
}

func (r *rig) probes(names ...string) []Child {
	children := make([]Child, len(names))
	for i, name := range names {
		children[i] = r.probe(name)
	}
	return children
}

func onStart(do func() error) func(*probe) { return func(p *probe) { p.onStart = do } }
func onStop(do func()) func(*probe)        { return func(p *probe) { p.onStop = do } }

func restarting(kind Restart, child Child) Child {
	child.Restart = kind
	return child
}

func (p *probe) Start(ctx *Context) error {
	if p.onStart != nil {
		if err := p.onStart(); err != nil {
			return err
		}
	}
	p.rig.note("+" + ctx.Self().Name())
	return nil
}

func (p *probe) Stop(ctx *Context) {
	if p.onStop != nil {
		p.onStop()
	}
	if !ctx.exiting {
		p.rig.note("-" + ctx.Self().Name())
	}
}

func (p *probe) Receive(ctx *Context, message any) (any, error) {
	switch message := message.(type) {
	case func(*Context):
		message(ctx)
	case Down:
		p.rig.note("down:" + message.Actor.Name() + ":" + message.Reason.Error())
	case error:
		return nil, message
	case string:
		p.rig.note(message)
	}
	return message, nil
}

func (r *rig) callAsync(ctx context.Context, message any) <-chan error {
	result, ref := make(chan error, 1), r.Lookup("a")
	go func() {
		_, err := ref.Call(ctx, message)
		result <- err
	}()
	synctest.Wait()
	return result
}
