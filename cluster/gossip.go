package cluster

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// gossipRound is how often the node looks for members that gossip has lost, and
// addressRounds how many rounds pass between looks at its own address.
const (
	gossipRound   = 500 * time.Millisecond
	addressRounds = 4
)

// rumour is gossip's word that a process of a node is alive.
type rumour struct {
	boot    string
	address string
}

// gossiper is one start of memberlist. Its member's name has the node's, the
// process's and its own, so that a restart or a move never conflicts with what
// others remember.
type gossiper struct {
	*Cluster
	signature []byte
	stopped   bool // under the cluster's lock
}

// gossip runs memberlist, and starts it afresh when the node's address changes.
func (c *Cluster) gossip(ctx context.Context) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	at, err := net.ResolveUDPAddr("udp", c.Address())
	if err != nil {
		return err
	}
	v, g := c.view.Load(), &gossiper{Cluster: c}
	config := memberlist.DefaultLANConfig()
	config.Name = strings.Join([]string{v.Name, c.boot, rand.Text()[:6]}, "/")
	config.Transport, config.Delegate, config.Alive, config.Events = transport{c.port, at, ctx}, g, g, g
	config.TCPTimeout, config.LogOutput, config.EnableCompression = dialTimeout, io.Discard, false
	g.signature = ed25519.Sign(v.Key, announcement(config.Name, at.IP, at.Port))
	if config.Keyring, err = memberlist.NewKeyring(nil, v.roster.GossipKey); err != nil {
		return err
	}
	list, err := memberlist.Create(config)
	if err != nil {
		return err
	}
	var joins sync.WaitGroup
	defer g.forget()
	defer joins.Wait()
	defer hangUp()
	defer list.Shutdown() //nolint:errcheck // the transport cannot fail to

	var joining sync.Map
	for round := 1; ; round++ {
		changed := c.Changed()
		if err := rotate(config.Keyring, c.view.Load().roster.GossipKey); err != nil {
			return err
		}
		if round%addressRounds == 0 && c.moved() {
			return nil
		}
		for _, address := range c.unheard() {
			if _, busy := joining.LoadOrStore(address, true); !busy {
				joins.Go(func() {
					defer joining.Delete(address)
					_, _ = list.Join([]string{address}) // the next round tries again
				})
			}
		}
		if !pause(ctx, changed, gossipRound) {
			return nil
		}
	}
}

// rotate drops the old key at once, as a removed node has it.
func rotate(ring *memberlist.Keyring, key []byte) error {
	if old := ring.GetPrimaryKey(); !bytes.Equal(old, key) {
		return errors.Join(ring.AddKey(key), ring.UseKey(key), ring.RemoveKey(old))
	}
	return nil
}

// moved reports whether the node's address has changed, and takes the new one.
func (c *Cluster) moved() bool {
	v := c.view.Load()
	towards := ""
	if !v.authority() {
		towards = v.addressOf(v.roster.Authority)
	}
	now, err := v.Place.advertised(towards)
	if err != nil || now == c.Address() {
		return false
	}
	c.port.advertised.Store(&now)
	c.options.Report(v.Name, "has moved to "+now)
	return true
}

// unheard returns the addresses of the nodes that are linked, but not known to gossip.
func (c *Cluster) unheard() (addresses []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.peers {
		if p.outbound != nil && !p.online() {
			addresses = append(addresses, p.outbound.raw.RemoteAddr().String())
		}
	}
	return addresses
}

func announcement(name string, ip net.IP, port int) []byte {
	return []byte(signsGossip + name + " " + (&net.UDPAddr{IP: ip, Port: port}).String())
}

// speaker returns the member that signed an announcement.
func (g *gossiper) speaker(node *memberlist.Node) (who credential, boot string, signed bool) {
	name, rest, _ := strings.Cut(node.Name, "/")
	boot, _, _ = strings.Cut(rest, "/")
	listed, isListed := g.view.Load().roster.Members[name]
	signed = isListed && ed25519.Verify(listed.Key, announcement(node.Name, node.Addr, int(node.Port)), node.Meta)
	return credential{name: name, fingerprint: listed.fingerprint()}, boot, signed
}

func (g *gossiper) NotifyAlive(node *memberlist.Node) error {
	if _, _, signed := g.speaker(node); !signed {
		return errors.New("no member signed for this name and address")
	}
	return nil
}

func (g *gossiper) NotifyJoin(node *memberlist.Node) {
	who, boot, signed := g.speaker(node)
	g.mu.Lock()
	defer g.mu.Unlock()
	if signed && !g.stopped {
		p := g.peer(who)
		p.rumours[node.Name] = rumour{boot: boot, address: node.Address()}
		p.knock()
		g.announce()
	}
}

func (g *gossiper) NotifyLeave(node *memberlist.Node) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.peers {
		if !g.stopped {
			delete(p.rumours, node.Name)
		}
	}
	g.announce()
}

// forget drops what this start has heard, which the next would never take back.
func (g *gossiper) forget() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stopped = true
	for _, p := range g.peers {
		clear(p.rumours)
		p.stirred = time.Now()
	}
}

func (g *gossiper) NodeMeta(int) []byte           { return g.signature }
func (*gossiper) NotifyUpdate(*memberlist.Node)   {}
func (*gossiper) NotifyMsg([]byte)                {}
func (*gossiper) GetBroadcasts(int, int) [][]byte { return nil }
func (*gossiper) LocalState(bool) []byte          { return nil }
func (*gossiper) MergeRemoteState([]byte, bool)   {}

// transport is memberlist's share of the port.
type transport struct {
	*port
	at  *net.UDPAddr
	ctx context.Context // ends what was dialled, so that a silent node delays no stop
}

func (t transport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	if ip := t.at.IP.To4(); ip != nil {
		return ip, t.at.Port, nil
	}
	return t.at.IP, t.at.Port, nil
}

func (t transport) WriteTo(packet []byte, address string) (time.Time, error) {
	to, err := net.ResolveUDPAddr("udp", address)
	if err == nil {
		_, err = t.udp.WriteTo(packet, to)
	}
	return time.Now(), err
}

func (t transport) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(t.ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return dialled{conn, context.AfterFunc(t.ctx, func() { _ = conn.Close() })}, nil
}

type dialled struct {
	net.Conn
	release func() bool
}

func (d dialled) Close() error {
	d.release()
	return d.Conn.Close()
}

func (t transport) PacketCh() <-chan *memberlist.Packet { return t.packets }
func (t transport) StreamCh() <-chan net.Conn           { return t.streams }
func (transport) Shutdown() error                       { return nil }
