package node

import (
	"slices"
	"time"

	"lemon/internal/driver"
	"lemon/supervisors"
)

// supervision is the whole tree. Each child can restart alone: none holds
// anything of another's but its name.
func (n *Node) supervision() supervisors.Spec {
	lasting, clustered := !n.endpoint.Temporary, n.delegate.Cluster.Address() != ""
	reliedOn := slices.Concat(
		when(clustered, n.delegate.Cluster.Child()),
		always(n.mcp.Child(), driver.Supervisor()),
		n.learners(), // memory, honcho
	)
	return supervisors.Spec{
		Name:      "node",
		Strategy:  supervisors.OneForOne,
		Intensity: supervisors.Intensity{Restarts: 8, Within: time.Minute},
		Backoff:   supervisors.Backoff{Min: 10 * time.Millisecond, Max: time.Second},
		Children: slices.Concat(
			n.runtime.Children(reliedOn...), // store, bus, scheduler, registry, those, conversations
			when(lasting, n.runtime.Followups(), n.runtime.Recovery(), supervisors.Service("agenda", n.keepAgenda), n.games.Child()),
			when(clustered, supervisors.Service("fates", n.delegate.LearnFates), supervisors.Service("evictions", n.delegate.EvictRemoved)),
			n.channels.Children(), // channels, switchboard
			when(lasting && n.config.Gateway.EnableA2A, supervisors.Service("a2a", n.peers.Listen)),
			always(supervisors.Service("output", n.pruneOutput), supervisors.Service("controlplane", n.serve)),
		),
	}
}

func always(children ...supervisors.Child) []supervisors.Child { return children }

func when(wanted bool, children ...supervisors.Child) []supervisors.Child {
	if !wanted {
		return nil
	}
	return children
}
