package cluster

import (
	"lemon/messages"
)

// The gRPC methods. Those of calls are methodCall and then the caller's own name for it.
const (
	methodPair  = "/lemon.Cluster/Pair"
	methodRenew = "/lemon.Cluster/Renew"
	methodLink  = "/lemon.Cluster/Link"
	methodProbe = "/lemon.Cluster/Probe"
	methodCall  = "/lemon.Call/"
)

// greeting is a node's first frame, in every version of the protocol.
type greeting struct {
	Protocol   int           `json:"protocol"`
	Version    string        `json:"version"`
	Boot       string        `json:"boot"`
	Address    string        `json:"address"`
	LeaseMs    int64         `json:"leaseMs"`
	FrameBytes int           `json:"frameBytes"`
	Roster     *signedRoster `json:"roster,omitempty"`
}

// beat is the destination's frame on a link, and echo the source's answer.
type beat struct {
	N int `json:"n"`
	// Greeting is in the first.
	Greeting *greeting `json:"greeting,omitempty"`
	// Leased is set once an echo has come, and calls are taken.
	Leased      bool  `json:"leased"`
	Allowed     bool  `json:"allowed"`
	Running     int   `json:"running"`
	RoundTripUs int64 `json:"roundTripUs"`
	rosterNews
}

type echo struct {
	N int `json:"n"`
	rosterNews
}

type rosterNews struct {
	RosterVersion int `json:"rosterVersion"`
	// Roster is set if the other side's is older.
	Roster *signedRoster `json:"roster,omitempty"`
}

func (v *view) newsFor(theirs int) rosterNews {
	return rosterNews{RosterVersion: v.roster.Version, Roster: v.newerThan(theirs)}
}

func (c *Cluster) greeting() greeting {
	return greeting{
		Protocol: c.protocol, Version: c.options.Version, Boot: c.boot, Address: c.Address(),
		LeaseMs: c.options.Lease.Milliseconds(), FrameBytes: c.options.FrameBytes,
	}
}

func (c *Cluster) understands(name string, hello greeting) error {
	if hello.Protocol != c.protocol {
		return messages.Errorf(messages.CodeLinkVersion,
			"node %.70q (Lemon %.40s) speaks link version %d, and node %q (Lemon %s) speaks %d; upgrade the older one",
			name, hello.Version, hello.Protocol, c.Name(), c.options.Version, c.protocol)
	}
	if len(hello.Version) > 100 || len(hello.Boot) > 100 {
		return errMalformed
	}
	return checkAddress(hello.Address)
}
