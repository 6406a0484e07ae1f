package supervisors

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Tree runs one root supervisor and all below it. It is safe for concurrent use.
type Tree struct {
	system *actor.ActorSystem
	root   atomic.Pointer[Ref]
	orders atomic.Uint64
	crew   crew

	mu       sync.RWMutex
	names    map[string]*Ref
	watchers atomic.Pointer[[]*watcher] // replaced under mu, never changed
}

// NewTree returns a tree that has not started, on an actor system of its own.
func NewTree() *Tree {
	// protoactor logs whole messages, which may hold secrets. Watch replaces its log.
	silent := func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }
	system := actor.NewActorSystem(actor.WithLoggerFactory(silent), actor.WithDeadLetterThrottleInterval(time.Millisecond))
	tree := &Tree{system: system, names: map[string]*Ref{}}
	tree.watchers.Store(new([]*watcher))
	return tree
}

// Start starts root and returns when every child has acknowledged its start.
// If one fails, those before it are stopped in reverse order.
func (t *Tree) Start(root Spec) error {
	if t.Root() != nil {
		return ErrAlreadyStarted
	}
	ref, err := t.spawn(t.system.Root, nil, &slot{child: root.Child()})
	if err != nil {
		return err
	}
	t.root.Store(ref)
	return ref.awaitStart(context.Background())
}

// Stop stops every actor, last first, and returns when all have ended.
func (t *Tree) Stop() {
	if root := t.Root(); root != nil {
		root.stop()
		<-root.done
	}
}

// Root returns the root supervisor, or nil before Start. Nothing restarts the
// root: a program should exit with a failure when the root ends unasked.
func (t *Tree) Root() *Ref { return t.root.Load() }

// System returns the protoactor system that the tree runs on.
func (t *Tree) System() *actor.ActorSystem { return t.system }

// Lookup returns the actor of that name, or nil. An actor can be found from
// before its Start is called, so a message that its start misses reaches its
// mailbox.
func (t *Tree) Lookup(name string) *Ref {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.names[name]
}

func (t *Tree) spawn(spawner actor.SpawnerContext, parent *Ref, slot *slot) (*Ref, error) {
	if slot.child.Props == nil {
		return nil, errors.New("the child has no props")
	}
	ref := &Ref{
		tree: t, parent: parent, child: slot.child, order: slot.order,
		lastExit: slot.lastExit, restarts: slot.restarts, born: time.Now(),
		ready: make(chan struct{}), done: make(chan struct{}),
	}
	ref.life, ref.endLife = context.WithCancel(context.Background())
	// The actor may run before Spawn returns, and waits at this gate until its
	// Ref is complete and registered.
	var host *host
	bind := func(proto actor.Context) {
		if host = hostOf(proto); host != nil {
			host.ctx = Context{Context: ref.life, self: ref}
			host.gate.Lock()
		}
	}
	ref.pid = spawner.Spawn(slot.child.Props.Clone(actor.WithOnInit(bind), actor.WithDispatcher(&t.crew)))
	err := errors.New("the child's props do not come from supervisors.Props")
	if host != nil {
		defer host.gate.Unlock()
		err = t.register(ref)
	}
	if err != nil {
		ref.exiting = true
		ref.endLife()
		t.system.Root.Stop(ref.pid)
		return nil, err
	}
	return ref, nil
}

func (t *Tree) register(ref *Ref) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.names[ref.Name()] != nil {
		return ErrAlreadyStarted
	}
	if ref.parent != nil && !ref.parent.adopt(ref) {
		return ErrShutdown
	}
	t.names[ref.Name()] = ref
	return nil
}

func (t *Tree) unregister(ref *Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.names, ref.Name())
}
