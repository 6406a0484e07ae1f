package cluster

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// Options configure [Load]. All must be set.
type Options struct {
	Store *persistence.Store
	Tree  *supervisors.Tree
	// Version is the program's, for others to show.
	Version string
	// Lease is how long a link may be silent. Two nodes use the shorter of theirs.
	Lease      time.Duration
	FrameBytes int

	// Serve answers a call from a node that is allowed to run work here. Its
	// context ends with the call or the link. A [*messages.Error] reaches the
	// caller as it is, and any other error as [ErrBroken].
	Serve func(ctx context.Context, call *Call) error
	// NewLease makes the lease of a link from another node.
	NewLease func(ttl time.Duration) Lease
	// Running counts this node's work, for others to show.
	Running func(ctx context.Context) int
	// Report is told what happens to other nodes, in words for a log. It must
	// not call the cluster.
	Report func(node, what string)
}

// Lease is the right of what a link started to keep running.
type Lease interface {
	// Renew makes the lease run out ttl from now, unless it already has.
	Renew(ttl time.Duration) bool
	// End makes it run out now, and waits until what ran under it has stopped.
	End() error
}

// Cluster is one node's part in a cluster. It is safe for concurrent use, and
// its refusals are [*messages.Error].
type Cluster struct {
	options  Options
	boot     string // tells this process from another with the same identity
	protocol int
	certLife time.Duration
	port     *port // nil unless the node listens

	editing sync.Mutex
	view    atomic.Pointer[view]

	mu      sync.Mutex
	peers   map[string]*peer
	changed chan struct{} // closed and replaced at any change
}

// linkProtocol is the version of the frames that nodes exchange. Nodes of
// different versions refuse each other.
const linkProtocol = 1

// Load reads what the store knows of the cluster. It opens no port.
func Load(options Options) (*Cluster, error) {
	c := &Cluster{
		options: options, boot: rand.Text()[:12], protocol: linkProtocol, certLife: 365 * 24 * time.Hour,
		peers: map[string]*peer{}, changed: make(chan struct{}),
	}
	var stored state
	err := options.Store.View(func(tx *persistence.Tx) error {
		stored, _ = stateTable.Get(tx, stateKey)
		return nil
	})
	if err != nil {
		return nil, err
	}
	v, err := stored.view()
	c.view.Store(v)
	return c, err
}

// Start says how a node takes part. What is left out is as it was last time.
type Start struct {
	// Name is that of a node that founds a cluster.
	Name string
	// Address is where to listen, or "off" to open no port from now on. A node
	// that is in no cluster, and is given an address, founds one.
	Address string
	// Advertise is where others reach the node, if that differs.
	Advertise string
	// Invite is a code to join with. Leave allows it although the node is in
	// another cluster.
	Invite string
	Leave  bool
}

// Open opens the node's port if it has an address, and founds or joins a
// cluster if it must. The node takes part once [Cluster.Child] is running.
func (c *Cluster) Open(ctx context.Context, start Start) (err error) {
	var invite *code
	if start.Invite != "" {
		if invite, err = parseCode(start.Invite); err != nil {
			return err
		}
		if err := c.mayJoin(invite, start.Leave); err != nil {
			return err
		}
	}
	place, err := c.view.Load().Place.next(start, invite != nil)
	if err != nil {
		return err
	}
	if place.Listen == "" && !place.Auto {
		return c.edit(func(s *state) error { s.Place = place; return nil })
	}
	v := c.view.Load()
	towards := v.addressOf(v.roster.Authority)
	if invite != nil {
		towards = invite.address
	} else if v.authority() && start.Address != "" && isLoopback(towards) {
		towards = "" // where it was says nothing of where other machines reach it
	}
	if c.port, place, err = openPort(place, towards); err != nil {
		return err
	}
	switch {
	case invite != nil:
		err = c.join(ctx, invite, place)
	case !v.member():
		err = c.edit(func(s *state) error { return s.found(start.Name, place, c.Address(), c.certLife) })
	default:
		err = c.edit(func(s *state) error {
			if s.Place = place; v.authority() {
				s.remember(fingerprint(public(s.Key)), func(self *acquaintance) { self.Address = c.Address() })
			}
			return nil
		})
	}
	if err != nil {
		_ = c.Close()
		c.port = nil
	}
	return err
}

// Close closes the port, once the cluster's actors have stopped.
func (c *Cluster) Close() error {
	if c.port == nil {
		return nil
	}
	return c.port.close()
}

// Child declares the cluster's actors. It is only for a node that has an [Cluster.Address].
func (c *Cluster) Child() supervisors.Child {
	return supervisors.Spec{
		Name: "cluster",
		// A network that keeps failing must not end the node's own work.
		Intensity: supervisors.Intensity{Restarts: supervisors.Unlimited},
		Backoff:   supervisors.Backoff{Min: 100 * time.Millisecond, Max: 5 * time.Second},
		Children: []supervisors.Child{
			supervisors.Service("port", c.servePort),
			supervisors.Service("gossip", c.gossip),
			supervisors.Service("renewal", c.keepCertificate),
			supervisors.Spec{Name: linksName, Strategy: supervisors.Dynamic, Intensity: supervisors.Intensity{Restarts: supervisors.Unlimited},
				Backoff: supervisors.Backoff{Min: 100 * time.Millisecond, Max: 5 * time.Second}}.Child(),
			supervisors.Service("roster", c.followRoster),
		},
	}.Child()
}

// Name returns the node's name in its cluster, or "" if it is in none.
func (c *Cluster) Name() string { return c.view.Load().Name }

// Address returns where other nodes reach this one, or "" if it has no port open.
func (c *Cluster) Address() string {
	if c.port == nil {
		return ""
	}
	return *c.port.advertised.Load()
}

// Changed returns a channel that is closed when any node's standing next changes.
func (c *Cluster) Changed() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.changed
}

// announce needs c.mu.
func (c *Cluster) announce() {
	close(c.changed)
	c.changed = make(chan struct{})
}

// pause waits for a change or for a while, and reports whether ctx is still alive.
func pause(ctx context.Context, changed <-chan struct{}, longest time.Duration) bool {
	timer := time.NewTimer(longest)
	defer timer.Stop()
	select {
	case <-changed:
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// CheckName refuses what cannot be a node's name.
func CheckName(name string) error {
	valid := name != messages.LocalNode && name != "" && len(name) <= 63
	for i, c := range name {
		valid = valid && (c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || i > 0 && (c == '.' || c == '-' || c == '_'))
	}
	if !valid {
		return messages.Errorf(messages.CodeUsage,
			"%.70q cannot name a node; use up to 63 lower-case letters, digits, dots, dashes and underscores, and not %q", name, messages.LocalNode)
	}
	return nil
}

func shorter(ours time.Duration, theirsMs int64) time.Duration {
	if theirsMs <= 0 || theirsMs > ours.Milliseconds() {
		return ours
	}
	return time.Duration(theirsMs) * time.Millisecond
}
