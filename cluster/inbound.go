package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"lemon/messages"
)

// beatsPerLease leaves room for several beats to be lost or late.
const beatsPerLease = 10

// inbound is a link from another node, on which this one is the destination.
type inbound struct {
	who        credential
	boot       string
	socket     *socket
	ttl        time.Duration
	frameBytes int

	ctx     context.Context // ends with the link
	lease   Lease
	expires atomic.Pointer[time.Time] // nil until the first echo
	called  atomic.Bool               // set once a call has been let in
	ended   chan struct{}             // closed once what ran under the lease has stopped
}

func (l *inbound) leased() bool {
	expires := l.expires.Load()
	return expires != nil && time.Now().Before(*expires) && l.ctx.Err() == nil
}

func (c *Cluster) serveLink(ctx context.Context, from *socket, stream *Stream) error {
	var hello greeting
	if err := stream.Recv(&hello); err != nil {
		return err
	}
	// The roster may be what makes its bearer known. It counts by its own signature.
	if who, _ := claimed(from.cert); hello.Protocol != c.protocol {
		return c.understands(who.name, hello)
	}
	rosterErr := c.adopt(hello.Roster)
	who, err := c.view.Load().verify(from.cert)
	if err = cmp.Or(err, rosterErr, c.understands(who.name, hello)); err != nil {
		return err
	}

	ctx, end := context.WithCancel(ctx)
	defer end()
	link := &inbound{
		who: who, boot: hello.Boot, socket: from, ttl: shorter(c.options.Lease, hello.LeaseMs),
		frameBytes: min(c.options.FrameBytes, hello.FrameBytes), ctx: ctx, ended: make(chan struct{}),
	}
	if err := c.admitLink(link); err != nil {
		return err
	}
	link.lease = c.options.NewLease(link.ttl)
	from.timer.Reset(link.ttl)
	from.link.Store(link)
	defer func() {
		end()
		from.cut()
		if err := link.lease.End(); err != nil {
			c.options.Report(who.name, "left commands that could not be killed: "+err.Error())
		}
		close(link.ended)
	}()
	c.sawNode(who, hello)
	return c.beat(link, stream)
}

// admitLink makes link the only one from its node. What an earlier one started
// has stopped by the time that it returns.
func (c *Cluster) admitLink(link *inbound) error {
	for {
		c.mu.Lock()
		p := c.peer(link.who)
		old := p.inbound
		if old == nil || closed(old.ended) {
			p.inbound = link
			c.announce()
			c.mu.Unlock()
			return nil
		}
		c.mu.Unlock()
		if old.socket == link.socket {
			return errors.New("the connection has a link")
		}
		if old.boot != link.boot && old.leased() {
			return messages.Errorf(messages.CodeNameTaken,
				"another process is already linked as node %q; if this home was copied from it, join under a name of its own with `lemon node join --leave`", link.who.name)
		}
		old.socket.cut()
		select {
		case <-old.ended:
		case <-link.ctx.Done():
			return ErrBroken
		}
	}
}

// beat keeps the lease for as long as the source echoes. One beat is out at a time.
func (c *Cluster) beat(link *inbound, stream *Stream) error {
	next := beat{Greeting: new(c.greeting())}
	next.Greeting.LeaseMs = link.ttl.Milliseconds()
	for theirRoster := c.view.Load().roster.Version; ; next.N++ {
		changed, v := c.Changed(), c.view.Load()
		next.Allowed, next.Running, next.rosterNews = v.allows(link.who), c.options.Running(link.ctx), v.newsFor(theirRoster)
		if v.Removed || v.roster.revokes(link.who.fingerprint) || link.called.Load() && !next.Allowed {
			return ErrBroken
		}
		sent := time.Now()
		var answer echo
		if err := stream.Send(next); err != nil {
			return err
		}
		if err := stream.Recv(&answer); err != nil {
			return err
		}
		// From when the beat left: an echo that was held up proves nothing later.
		expires := sent.Add(link.ttl)
		if answer.N != next.N || next.Leased && !link.leased() || !link.lease.Renew(time.Until(expires)) {
			return ErrBroken
		}
		link.expires.Store(&expires)
		link.socket.timer.Reset(time.Until(expires))
		next.RoundTripUs = time.Since(sent).Microseconds()
		if err := c.adopt(answer.Roster); err != nil {
			return err
		}
		behind := answer.RosterVersion < v.roster.Version
		if next.Leased && !behind && !pause(link.ctx, changed, link.ttl/beatsPerLease) {
			return ErrBroken
		}
		next.Greeting, next.Leased, theirRoster = nil, true, answer.RosterVersion
	}
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
