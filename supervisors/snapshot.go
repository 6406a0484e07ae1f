package supervisors

import (
	"cmp"
	"slices"
	"time"
)

// Snapshot describes an actor and all below it at one moment.
type Snapshot struct {
	Name       string
	Supervisor bool
	// Restarts is how often a worker was restarted. For a supervisor it counts
	// the restarts below it, those of children that have gone too.
	Restarts int
	Mailbox  int
	Started  time.Time
	// LastExit is why the start before this one ended.
	LastExit error
	Children []Snapshot
}

// Snapshot describes r and its running children, in start order. It sends no
// message, so it works on an actor that is stuck.
func (r *Ref) Snapshot() Snapshot {
	snapshot := Snapshot{
		Name: r.Name(), Supervisor: r.supervises.Load(), Restarts: r.restarts,
		Mailbox: int(r.mailbox.Load()), Started: r.born, LastExit: r.lastExit,
	}
	if snapshot.Supervisor {
		snapshot.Restarts = int(r.restartsBelow.Load())
	}
	r.mu.Lock()
	children := r.liveChildren()
	r.mu.Unlock()
	slices.SortFunc(children, func(a, b *Ref) int { return cmp.Compare(a.order, b.order) })
	for _, child := range children {
		snapshot.Children = append(snapshot.Children, child.Snapshot())
	}
	return snapshot
}
