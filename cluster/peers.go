package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lemon/messages"
)

// settleTime is how long links and gossip get to come up before a node that has
// given no sign of trouble counts as offline.
const settleTime = 2 * time.Second

// peer is what this process knows of another node, under the cluster's lock.
type peer struct {
	inbound  *inbound
	outbound *outbound         // nil while there is no leased link
	rumours  map[string]rumour // the gossip members that speak for it
	problem  error             // why the last link ended, or never began
	lastSeen time.Time
	stirred  time.Time     // when it last gave a sign of life
	knocked  chan struct{} // closed and replaced at such a sign
}

// peer needs c.mu.
func (c *Cluster) peer(who credential) *peer {
	p := c.peers[who.fingerprint]
	if p == nil {
		p = &peer{rumours: map[string]rumour{}, stirred: time.Now(), knocked: make(chan struct{})}
		c.peers[who.fingerprint] = p
	}
	return p
}

func (p *peer) knock() {
	close(p.knocked)
	p.knocked, p.stirred = make(chan struct{}), time.Now()
}

// online means that there is a link, to a process that gossip holds alive.
func (p *peer) online() bool {
	for _, rumour := range p.rumours {
		if p.outbound != nil && rumour.boot == p.outbound.hello.Boot {
			return true
		}
	}
	return false
}

// sawNode notes what a node has said of itself over its own link.
func (c *Cluster) sawNode(who credential, hello greeting) {
	// A failure only leaves the older facts stored.
	_ = c.edit(func(s *state) error {
		s.remember(who.fingerprint, func(known *acquaintance) { known.Address, known.Version = hello.Address, hello.Version })
		return nil
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.peer(who)
	p.lastSeen = time.Now()
	if p.knock(); p.outbound == nil {
		p.problem = nil
	}
}

func (c *Cluster) linkUp(who credential, link *outbound, news beat) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.peer(who)
	link.news, p.lastSeen = news, time.Now()
	if p.outbound != link {
		p.outbound, p.problem, p.stirred = link, nil, time.Now()
		c.announce()
		c.options.Report(who.name, "is linked")
	}
}

func (c *Cluster) linkDown(who credential, why error) {
	c.mu.Lock()
	p := c.peer(who)
	wasUp, lastSeen := p.outbound != nil, p.lastSeen
	_, refused := errors.AsType[*messages.Error](why)
	if wasUp || p.problem == nil || refused && p.problem.Error() != why.Error() {
		c.options.Report(who.name, "is offline: "+why.Error())
		c.announce()
	}
	p.outbound, p.problem = nil, why
	c.mu.Unlock()
	if wasUp {
		_ = c.edit(func(s *state) error {
			if !c.view.Load().roster.revokes(who.fingerprint) {
				s.remember(who.fingerprint, func(known *acquaintance) { known.LastSeenMs = lastSeen.UnixMilli() })
			}
			return nil
		})
	}
}

// reach returns the link to a node that is online, and whether that allows us.
func (c *Cluster) reach(ctx context.Context, name string, patience time.Duration) (link *outbound, allowed bool, err error) {
	for deadline := time.Now().Add(patience); ; {
		changed, v := c.Changed(), c.view.Load()
		listed, isListed := v.roster.Members[name]
		switch {
		case !isListed || name == v.Name:
			return nil, false, v.unknown(name)
		case v.Removed:
			return nil, false, messages.Errorf(messages.CodeNodeForbidden, "%v", removed(v.Name))
		case c.port == nil:
			return nil, false, errNoCluster
		}
		c.mu.Lock()
		p := c.peer(credential{name: name, fingerprint: listed.fingerprint()})
		wait := time.Until(deadline)
		if p.online() {
			link, allowed = p.outbound, p.outbound.news.Allowed
		} else if err = p.offline(v, name); p.problem == nil {
			wait = max(wait, time.Until(p.stirred.Add(settleTime)))
		}
		c.mu.Unlock()
		if link != nil {
			return link, allowed, nil
		}
		if wait <= 0 {
			return nil, false, err
		}
		if !pause(ctx, changed, wait) {
			return nil, false, context.Cause(ctx)
		}
	}
}

func (p *peer) offline(v *view, name string) error {
	refusal, refused := errors.AsType[*messages.Error](p.problem)
	switch {
	case refused && refusal.Code == codeRemoved:
		return messages.Errorf(messages.CodeNodeForbidden, "%v", refusal)
	case refused:
		return refusal
	case p.inbound != nil && p.inbound.leased() && p.problem != nil:
		return messages.Errorf(messages.CodeNodeOffline,
			"node %q reaches this one, but not the reverse (%v); open its port for TCP and UDP, or restart it with --advertise", name, p.problem)
	}
	seen := "never seen"
	if at := p.lastSeenMs(v, name); at > 0 {
		seen = fmt.Sprintf("last seen %s ago", time.Since(time.UnixMilli(at)).Round(time.Second))
	}
	return messages.Errorf(messages.CodeNodeOffline, "node %q is offline (%s); start it with `lemon node start` on that machine", name, seen)
}

func (p *peer) lastSeenMs(v *view, name string) int64 {
	return max(p.lastSeen.UnixMilli(), v.knows(name).LastSeenMs)
}

func (v *view) unknown(name string) error {
	if !v.member() {
		return messages.Errorf(messages.CodeNodeUnknown,
			"there is no node %.70q, as this one is in no cluster; `lemon node start --cluster ADDR` and then `lemon node invite NAME` add one", name)
	}
	return messages.Errorf(messages.CodeNodeUnknown, "there is no node %.70q; the cluster has %s", name, strings.Join(slices.Sorted(maps.Keys(v.roster.Members)), ", "))
}

// Nodes lists the other members, by name.
func (c *Cluster) Nodes() []messages.Node {
	v := c.view.Load()
	c.mu.Lock()
	defer c.mu.Unlock()
	var nodes []messages.Node
	for _, name := range slices.Sorted(maps.Keys(v.roster.Members)) {
		if name == v.Name {
			continue
		}
		who := credential{name: name, fingerprint: v.roster.Members[name].fingerprint()}
		p := c.peer(who)
		node := messages.Node{
			Name: name, Status: messages.Offline, Authority: name == v.roster.Authority, Address: v.addressOf(name),
			Version: v.knows(name).Version, LastSeenMs: p.lastSeenMs(v, name), MayRunHere: v.allows(who) && !v.Removed,
		}
		switch link := p.outbound; {
		case v.Removed:
			node.Problem = removed(v.Name).Error()
		case c.port == nil:
			node.Problem = "this node has no cluster port open"
		case p.online():
			node.Status, node.Version, node.Running = messages.Online, link.hello.Version, link.news.Running
			node.RoundTripMs, node.MayRunThere = float64(link.news.RoundTripUs)/1000, link.news.Allowed
		default:
			node.Problem = cmp.Or(p.problem, errors.New("connecting")).Error()
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// Authority reports whether this node founded its cluster.
func (c *Cluster) Authority() bool { return c.view.Load().authority() }

// Removed reports whether the authority has told this node that it is revoked.
func (c *Cluster) Removed() bool { return c.view.Load().Removed }
