package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

const (
	patience   = 20 * time.Second
	frameBytes = 4 << 20
	anyPort    = "127.0.0.1:0"
)

// node is a machine: a store, and the process that runs on it, if any.
type node struct {
	*Cluster
	t     *testing.T
	store *persistence.Store
	tree  *supervisors.Tree
	// tune changes each process before it opens its port.
	tune    func(*Cluster)
	held    chan heldCall
	beats   atomic.Int64
	commits atomic.Int64

	logging sync.Mutex
	log     []string
}

// heldCall is a call of "hold", which lasts for as long as it is let.
type heldCall struct {
	*Call
	ended <-chan struct{}
}

func newNode(t *testing.T) *node {
	t.Helper()
	n := &node{t: t, tune: func(*Cluster) {}, held: make(chan heldCall, 8)}
	var err error
	n.store, err = persistence.Open(t.TempDir(), persistence.Options{AroundCommit: func(_ int, commit func() error) error {
		n.commits.Add(1)
		return commit()
	}})
	must(t, err)
	t.Cleanup(func() {
		n.stop()
		must(t, n.store.Close())
		if t.Failed() {
			t.Logf("log of %s:\n%s", n.Name(), strings.Join(n.log, "\n"))
		}
	})
	n.load()
	return n
}

// load replaces the node's process with one that has not opened its port.
func (n *node) load() {
	n.t.Helper()
	n.stop()
	var err error
	n.tree = supervisors.NewTree()
	n.Cluster, err = Load(Options{
		Store: n.store, Tree: n.tree, Version: "1.0", Lease: 3 * time.Second, FrameBytes: frameBytes, Serve: n.serve,
		NewLease: func(ttl time.Duration) Lease { return &lease{deadline: time.Now().Add(ttl)} },
		Running:  func(context.Context) int { n.beats.Add(1); return 7 },
		Report: func(node, what string) {
			n.logging.Lock()
			defer n.logging.Unlock()
			n.log = append(n.log, node+" "+what)
		},
	})
	must(n.t, err)
	n.tune(n.Cluster)
}

func (n *node) open(start Start) error {
	n.load()
	return n.Open(n.t.Context(), start)
}

func (n *node) start(start Start) *node {
	n.t.Helper()
	must(n.t, n.open(start))
	must(n.t, n.tree.Start(supervisors.Spec{Name: "node", Children: []supervisors.Child{n.Child()}}))
	return n
}

func (n *node) stop() {
	if n.tree == nil {
		return
	}
	if n.tree.Root() != nil {
		n.tree.Stop()
	}
	must(n.t, n.Close())
	n.tree = nil
}

func (n *node) serve(ctx context.Context, call *Call) error {
	switch call.Method {
	case "hold":
		n.held <- heldCall{call, ctx.Done()}
		<-ctx.Done()
		return ctx.Err()
	case "crash":
		panic("a bug")
	}
	var text string
	if err := call.Recv(&text); err != nil {
		return err
	}
	return call.Send(call.From + " said " + text)
}

func (n *node) reported(words string) bool {
	n.logging.Lock()
	defer n.logging.Unlock()
	return slices.ContainsFunc(n.log, func(line string) bool { return strings.Contains(line, words) })
}

func found(t *testing.T) *node {
	t.Helper()
	return newNode(t).start(Start{Name: "laptop", Address: anyPort})
}

func (n *node) invite(name string) string {
	n.t.Helper()
	invite, err := n.Invite(name, false, time.Hour)
	must(n.t, err)
	return invite.Code
}

// add joins a new node to this one's cluster.
func (n *node) add(name string) *node {
	n.t.Helper()
	return newNode(n.t).start(Start{Invite: n.invite(name)})
}

func pair(t *testing.T) (laptop, builder *node) {
	t.Helper()
	laptop = found(t)
	builder = laptop.add("builder")
	linked(laptop, builder)
	return laptop, builder
}

func (n *node) sees(name string) messages.Node {
	for _, other := range n.Nodes() {
		if other.Name == name {
			return other
		}
	}
	return messages.Node{}
}

// linked waits until each node has the present process of every other online.
func linked(nodes ...*node) {
	t := nodes[0].t
	t.Helper()
	for _, from := range nodes {
		for _, to := range nodes {
			eventually(t, from.Name()+" links to "+to.Name(), func() bool {
				link, _, _ := from.reach(t.Context(), to.Name(), 0)
				return from == to || link != nil && link.hello.Boot == to.boot
			})
		}
	}
}

func (n *node) ask(name, method string, request any) (answer string, err error) {
	ctx, cancel := context.WithTimeout(n.t.Context(), patience)
	defer cancel()
	stream, err := n.Call(ctx, name, method, 0)
	if err != nil {
		return "", err
	}
	if err := stream.Send(request); err != nil && !errors.Is(err, ErrBroken) {
		return "", err
	}
	if err := stream.Recv(&answer); err != nil {
		return "", err
	}
	if err := stream.Recv(new(any)); !errors.Is(err, io.EOF) {
		return "", fmt.Errorf("the call did not end after its answer: %w", err)
	}
	return answer, nil
}

func (n *node) greet(name string) error {
	answer, err := n.ask(name, "repeat", "hello")
	if err == nil && answer != n.Name()+" said hello" {
		return fmt.Errorf("the answer is %q", answer)
	}
	return err
}

func (n *node) hold(there *node) (*Stream, heldCall) {
	n.t.Helper()
	stream, err := n.Call(n.t.Context(), there.Name(), "hold", patience)
	must(n.t, err)
	return stream, await(n.t, "the call arrives", there.held)
}

// lease keeps its deadline after it has ended, to show how long a frozen node's
// commands could have run.
type lease struct {
	mu       sync.Mutex
	deadline time.Time
	ended    atomic.Bool
}

func (l *lease) Renew(ttl time.Duration) bool {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended.Load() || now.After(l.deadline) {
		return false
	}
	l.deadline = now.Add(ttl)
	return true
}

func (l *lease) End() error {
	l.ended.Store(true)
	return nil
}

func (l *lease) until() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.deadline
}

// stops waits for the call's context and its lease to end.
func (h heldCall) stops(t *testing.T) {
	t.Helper()
	await(t, "the call ends", h.ended)
	eventually(t, "the lease ends", h.Lease.(*lease).ended.Load)
	if h.Leased() {
		t.Error("the call is still leased")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func codeOf(err error) string { return cmp.Or(messages.AsError(err), new(messages.Error)).Code }

func refused(t *testing.T, err error, code string, words ...string) {
	t.Helper()
	if codeOf(err) != code {
		t.Fatalf("got %q (%v), want %q", codeOf(err), err, code)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func broken(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrBroken) {
		t.Fatalf("got %v, want a broken link", err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-tick.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func await[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("gave up waiting until %s", what)
	}
	return value
}
