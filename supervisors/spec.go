package supervisors

import (
	"cmp"
	"context"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Strategy says which children restart when one must.
type Strategy int

// The strategies.
const (
	// OneForOne restarts only the child that ended.
	OneForOne Strategy = iota
	// OneForAll restarts every child.
	OneForAll
	// RestForOne restarts the child and those that were started after it.
	RestForOne
	// Dynamic is OneForOne for children that have no order. They start and stop
	// concurrently, so one slow child delays no other.
	Dynamic
)

// Restart says after which exits a child is restarted.
type Restart int

// The kinds of restart.
const (
	// Permanent children are always restarted.
	Permanent Restart = iota
	// Transient children are restarted unless they end with nil or [ErrShutdown].
	Transient
	// Temporary children are never restarted, not even with a sibling.
	Temporary
)

// Forever is the Shutdown of a child that has no deadline.
const Forever time.Duration = -1

// Unlimited is the Restarts of an intensity that never gives up.
const Unlimited = -1

const defaultShutdown = 5 * time.Second

// Spec declares a supervisor.
type Spec struct {
	Name      string
	Strategy  Strategy
	Intensity Intensity
	Backoff   Backoff
	Children  []Child
}

// Intensity is how many restarts a supervisor makes within a period before it
// gives up. The zero value is OTP's default: one in five seconds.
type Intensity struct {
	Restarts int
	Within   time.Duration
}

// Backoff delays the restarts of a child that keeps failing. The first is
// immediate, the second waits Min, and each later one twice as long, up to Max.
// A child that lived for Max starts afresh. The zero value never waits.
type Backoff struct {
	Min, Max time.Duration
}

// Child declares one child of a supervisor.
type Child struct {
	// Name is unique in the tree.
	Name string
	// Props come from [Props], and may then be given any protoactor option.
	Props   *actor.Props
	Restart Restart
	// Shutdown is how long the child may take to exit before it is abandoned.
	// Zero means five seconds.
	Shutdown time.Duration
	// Significant makes the supervisor shut down when this child ends for good.
	Significant bool
}

// Worker declares a permanent child. newActor is called for each start.
func Worker(name string, newActor func() Actor) Child {
	return Child{Name: name, Props: Props(newActor)}
}

// Task declares a transient child that calls run and exits with its result.
// The context ends when the child is asked to stop.
func Task(name string, run func(context.Context) error) Child {
	return Child{Name: name, Restart: Transient, Props: Props(func() Actor { return task(run) })}
}

// Service is [Task] for work that never ends: it is restarted however it returns.
func Service(name string, run func(context.Context) error) Child {
	child := Task(name, run)
	child.Restart = Permanent
	return child
}

// Child declares s as a permanent child of another supervisor. It has no
// deadline of its own, so that its children get theirs.
func (s Spec) Child() Child {
	return Child{Name: s.Name, Shutdown: Forever, Props: Props(func() Actor { return newSupervisor(s) })}
}

func (c Child) deadline() time.Duration { return cmp.Or(c.Shutdown, defaultShutdown) }
