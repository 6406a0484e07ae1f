package actors

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/cluster"

	"lemon/supervisors"
)

// The names of actors, and the kinds of those that have "/" and a key after it.
const (
	storeName         = "store"
	busName           = "bus"
	schedulerName     = "scheduler"
	conversationsName = "conversations"
	recoveryName      = "recovery"
	registryName      = "registry"

	conversationKind = "conversation"
	coordinatorKind  = "coordinator"
	workerKind       = "worker"
	sessionKind      = "session"
	runKind          = "run"
	skillsKind       = "skills"
)

// registerGrains makes the grains kinds of a protoactor cluster. It is never
// started as a member: a grain's state is in this node's store, so it must not move.
func (r *Runtime) registerGrains() {
	r.kinds = map[string]*cluster.Kind{}
	for kind, newActor := range map[string]func() supervisors.Actor{
		coordinatorKind: func() supervisors.Actor { return &coordinator{Runtime: r} },
		workerKind:      func() supervisors.Actor { return &worker{Runtime: r} },
		sessionKind:     func() supervisors.Actor { return &session{Runtime: r} },
		runKind:         func() supervisors.Actor { return &run{Runtime: r} },
		skillsKind:      func() supervisors.Actor { return &registry{Runtime: r} },
	} {
		r.kinds[kind] = cluster.NewKind(kind, supervisors.Props(newActor))
	}
	lookup := localLookup{r}
	r.grains = cluster.New(r.tree.System(), cluster.Configure("lemon", nil, lookup, nil))
	r.grains.IdentityLookup = lookup
}

func (r *Runtime) grain(kind, key string) supervisors.Child {
	props := cluster.WithClusterIdentity(r.kinds[kind].Props, cluster.NewClusterIdentity(key, kind))
	return supervisors.Child{Name: kind + "/" + key, Props: props}
}

// identity returns the key that a grain was activated under.
func identity(ctx *supervisors.Context) string {
	return cluster.GetClusterIdentity(ctx.Proto()).Identity
}

// conversation declares the supervisor of one session's grains. The worker adds
// the runs. When the coordinator ends, being idle, the rest end with it.
func (r *Runtime) conversation(key string) supervisors.Child {
	coordinator := r.grain(coordinatorKind, key)
	coordinator.Restart, coordinator.Significant = supervisors.Transient, true
	session := r.grain(sessionKind, key)
	session.Shutdown = r.stopGrace
	child := supervisors.Spec{
		Name:      conversationKind + "/" + key,
		Intensity: supervisors.Intensity{Restarts: 20, Within: 10 * time.Second},
		Children:  []supervisors.Child{coordinator, r.grain(workerKind, key), session},
	}.Child()
	child.Restart = supervisors.Transient
	return child
}

const activationWait = 250 * time.Millisecond

// localLookup activates grains on this node, under our own supervisors.
type localLookup struct{ *Runtime }

func (l localLookup) Get(grain *cluster.ClusterIdentity) *actor.PID {
	// A supervisor that is draining answers nobody, and the caller may have a deadline.
	ctx, cancel := context.WithTimeout(context.Background(), activationWait)
	defer cancel()
	// A failure leaves the grain absent, which the caller has to handle anyway.
	if grain.Kind == skillsKind {
		child := l.grain(skillsKind, grain.Identity)
		child.Restart = supervisors.Transient
		_, _ = l.tree.Lookup(registryName).StartChild(ctx, child)
	} else {
		_, _ = l.tree.Lookup(conversationsName).StartChild(ctx, l.conversation(grain.Identity))
	}
	if ref := l.tree.Lookup(grain.Kind + "/" + grain.Identity); ref != nil {
		return ref.PID()
	}
	return nil
}

func (localLookup) RemovePid(*cluster.ClusterIdentity, *actor.PID) {}
func (localLookup) Setup(*cluster.Cluster, []string, bool)         {}
func (localLookup) Shutdown()                                      {}

// find returns the actor at address, or nil. It activates a grain that sleeps.
func (r *Runtime) find(address string) *supervisors.Ref {
	ref := r.tree.Lookup(address)
	if kind, key, _ := strings.Cut(address, "/"); ref == nil && sleeps(kind) && r.grains.Get(key, kind) != nil {
		return r.tree.Lookup(address)
	}
	return ref
}

// sleeps reports whether grains of a kind are activated by their first message.
func sleeps(kind string) bool {
	return kind == coordinatorKind || kind == workerKind || kind == sessionKind || kind == skillsKind
}

// call delivers message once, waiting out a restart or a passivation if it must.
func (r *Runtime) call(ctx context.Context, address string, message any) (any, error) {
	return r.redeliver(ctx, func() (any, error) { return r.find(address).Call(ctx, message) })
}

// query is call for a message that changes nothing. It asks again if the actor
// is stopped or killed before it answers.
func (r *Runtime) query(ctx context.Context, address string, message any) (any, error) {
	for {
		reply, err := r.call(ctx, address, message)
		stopped := errors.Is(err, supervisors.ErrShutdown) || errors.Is(err, supervisors.ErrKilled)
		if !stopped || ctx.Err() != nil {
			return reply, err
		}
	}
}

// redeliver repeats a call for as long as it is not delivered, or until ctx ends.
func (r *Runtime) redeliver(ctx context.Context, call func() (any, error)) (any, error) {
	for delay := 100 * time.Microsecond; ; delay = min(2*delay, 100*time.Millisecond) {
		reply, err := call()
		if !errors.Is(err, supervisors.ErrNotDelivered) {
			return reply, err
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, err
		case <-r.tree.Root().Done():
			return nil, errStopping
		}
	}
}
