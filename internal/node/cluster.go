package node

import (
	"cmp"
	"context"
	"time"

	"lemon/cluster"
	"lemon/internal/delegate"
	"lemon/internal/keeper"
	"lemon/messages"
)

// holdMargin is how long after its lease a delegated run is taken to have stopped.
const holdMargin = 2 * time.Second

func (n *Node) lease() time.Duration {
	return time.Duration(n.config.Cluster.LeaseMs) * time.Millisecond
}

func (n *Node) loadCluster() (err error) {
	n.delegate = &delegate.Service{Patience: n.lease(), Unknown: make(chan struct{}, 1)}
	n.delegate.Cluster, err = cluster.Load(cluster.Options{
		Store: n.store, Tree: n.tree, Version: n.options.Version, Lease: n.lease(), FrameBytes: n.config.Limits.FrameBytes,
		Serve:    n.delegate.Serve,
		NewLease: func(ttl time.Duration) cluster.Lease { return keeper.NewLease(ttl) },
		Running:  func(ctx context.Context) int { return n.runtime.Running(ctx) },
		Report:   func(node, what string) { n.log.Info().Msg("node " + node + " " + what) },
	})
	return err
}

// openCluster takes part in the cluster, if the node is in one or is told to be.
// A temporary node opens no port.
func (n *Node) openCluster(ctx context.Context) error {
	peers, o := n.delegate.Cluster, n.options
	name := peers.Name()
	if o.Invite != "" {
		name, _ = cluster.InvitedName(o.Invite) // the options are checked
	}
	if o.Name != "" && name != "" && o.Name != name {
		return messages.Errorf(messages.CodeUsage, "this node's name in its cluster is %q, and cannot be %q; leave out --name", name, o.Name)
	}
	if n.identity.Name = cmp.Or(name, n.identity.Name); n.endpoint.Temporary {
		return nil
	}
	err := peers.Open(ctx, cluster.Start{Name: n.identity.Name, Address: o.Cluster, Advertise: o.Advertise, Invite: o.Invite, Leave: o.Leave})
	if err == nil {
		n.onClose(peers.Close)
	}
	return err
}
