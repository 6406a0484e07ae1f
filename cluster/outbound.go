package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lemon/messages"
)

const (
	firstRedial   = 50 * time.Millisecond
	longestRedial = 2 * time.Second
)

// outbound is a link to another node, on which this one is the source. Only its
// news changes, under the cluster's lock.
type outbound struct {
	*line
	hello greeting
	news  beat
}

// keepLink dials a member until the roster no longer has it.
func (c *Cluster) keepLink(ctx context.Context, name string) error {
	for tries, delay := 0, firstRedial; ctx.Err() == nil; tries++ {
		v := c.view.Load()
		listed, isListed := v.roster.Members[name]
		if !isListed || v.Removed {
			return nil
		}
		who := credential{name: name, fingerprint: listed.fingerprint()}
		addresses, knocked := c.addressesOf(who)
		address, began := addresses[tries%len(addresses)], time.Now()
		err := c.link(ctx, who, address)
		if refusal, coded := errors.AsType[*messages.Error](err); coded && refusal.Code == codeRemoved && name == v.roster.Authority {
			c.options.Report(v.Name, "was removed from the cluster; it needs a new invite to join again")
			return c.edit(func(s *state) error { s.Removed = true; return nil })
		}
		c.linkDown(who, err)
		if delay = min(2*delay, longestRedial); time.Since(began) > dialTimeout+longestRedial {
			delay, tries = firstRedial, -1
		}
		if pause(ctx, knocked, delay); closed(knocked) {
			delay, tries = firstRedial, -1
		}
	}
	return nil
}

// addressesOf returns where a node may be, likeliest first, and a channel that
// is closed at the next sign of life from it.
func (c *Cluster) addressesOf(who credential) ([]string, <-chan struct{}) {
	v := c.view.Load()
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.peer(who)
	addresses := []string{v.addressOf(who.name)}
	for _, rumour := range p.rumours {
		if !slices.Contains(addresses, rumour.address) {
			addresses = append(addresses, rumour.address)
		}
	}
	return addresses, p.knocked
}

// link keeps one link for as long as it lasts, and returns why it ended.
func (c *Cluster) link(ctx context.Context, who credential, address string) error {
	v := c.view.Load()
	l, err := c.dial(ctx, address, v.identity, v.expect(who.name))
	if err != nil {
		return fmt.Errorf("cannot reach it at %s: %w", address, err)
	}
	defer l.close()
	silence := time.AfterFunc(c.options.Lease, l.cut)
	defer silence.Stop()
	stream, err := l.open(ctx, methodLink)
	if err != nil {
		return err
	}
	hello := c.greeting()
	hello.Roster = v.Roster
	_ = stream.Send(hello) // the answer says why

	link := &outbound{line: l}
	for heard := time.Now(); ; heard = time.Now() {
		var news beat
		err := stream.Recv(&news)
		// Beats that piled up while this process was paused must not be answered.
		if ttl := shorter(c.options.Lease, link.hello.LeaseMs); !silence.Reset(ttl) || time.Since(heard) > ttl {
			return fmt.Errorf("it was silent for %s", ttl)
		}
		if err == nil && link.hello.Protocol == 0 {
			err = c.greeted(link, who, news.Greeting)
		}
		if err == nil {
			err = c.adopt(news.Roster)
		}
		if v = c.view.Load(); err != nil {
			return err
		} else if v.Removed || v.roster.revokes(who.fingerprint) {
			return errors.New("it was removed")
		}
		if news.Leased {
			c.linkUp(who, link, news)
		}
		if err := stream.Send(echo{N: news.N, rosterNews: v.newsFor(news.RosterVersion)}); err != nil {
			return err
		}
	}
}

func (c *Cluster) greeted(link *outbound, who credential, hello *greeting) error {
	if hello == nil {
		return errMalformed
	}
	if err := c.understands(who.name, *hello); err != nil {
		return err
	}
	link.hello, link.limit = *hello, min(link.limit, hello.FrameBytes)
	return nil
}

// Check returns nil if the node would take a call now, and otherwise why not.
func (c *Cluster) Check(ctx context.Context, name string) error {
	link, allowed, err := c.reach(ctx, name, 0)
	if err != nil || allowed {
		return err
	}
	// It has the last word, and may have changed its mind since its last beat.
	if err := link.ask(ctx, methodProbe, true, new(bool)); !errors.Is(err, ErrBroken) {
		return err
	}
	return justGone(name)
}

// Call starts a call to a node, waiting up to patience for it to be online. The
// call ends with ctx, which must end. If Call fails, the node has heard nothing.
func (c *Cluster) Call(ctx context.Context, name, method string, patience time.Duration) (*Stream, error) {
	link, _, err := c.reach(ctx, name, patience)
	if err != nil {
		return nil, err
	}
	stream, err := link.open(ctx, methodCall+method)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, justGone(name)
	}
	return stream, nil
}

func justGone(name string) error {
	return messages.Errorf(messages.CodeNodeOffline, "node %q has just gone offline; try again when `lemon node list` shows it online", name)
}
