package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"
	"golang.org/x/sync/errgroup"
)

const (
	// strangerTimeout is how long a connection may stay without becoming a link.
	strangerTimeout = 10 * time.Second
	// strangerBytes is how much it may send meanwhile.
	strangerBytes = 1 << 20
	maxHandshakes = 128
	// tlsRecord is the first byte of a TLS connection, and of no gossip stream.
	tlsRecord = 0x16
)

// port is the node's one address: UDP for gossip, and TCP for gossip and links.
// It stays open while the actors that serve it restart.
type port struct {
	tcp        *net.TCPListener
	udp        *net.UDPConn
	advertised atomic.Pointer[string]

	packets chan *memberlist.Packet
	streams chan net.Conn
}

func listenBoth(address string) (*port, error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	for tries := 0; err == nil; tries++ {
		p := &port{packets: make(chan *memberlist.Packet, 64), streams: make(chan net.Conn)}
		if p.tcp, err = net.ListenTCP("tcp", at); err != nil {
			break
		}
		if p.udp, err = net.ListenUDP("udp", &net.UDPAddr{IP: at.IP, Zone: at.Zone, Port: p.tcp.Addr().(*net.TCPAddr).Port}); err == nil {
			return p, nil
		}
		// A port that was picked for TCP may be taken for UDP.
		if _ = p.tcp.Close(); at.Port == 0 && tries < 10 {
			err = nil
		}
	}
	return nil, err
}

func (p *port) number() string { return strconv.Itoa(p.tcp.Addr().(*net.TCPAddr).Port) }

func (p *port) close() error { return errors.Join(p.tcp.Close(), p.udp.Close()) }

func (p *port) setDeadline(at time.Time) error {
	return errors.Join(p.tcp.SetDeadline(at), p.udp.SetReadDeadline(at))
}

// servePort sorts what arrives, and serves links.
func (c *Cluster) servePort(life context.Context) error {
	if err := c.port.setDeadline(time.Time{}); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(life)
	server, links := c.newServer(), &handoff{conns: make(chan net.Conn), closed: make(chan struct{}), at: c.port.tcp.Addr()}
	group.Go(func() error { return server.Serve(links) })
	group.Go(c.port.receive)
	group.Go(func() error { return c.accept(ctx, links) })
	<-ctx.Done()
	_ = c.port.setDeadline(time.Unix(1, 0))
	server.Stop()
	if err := group.Wait(); life.Err() == nil {
		return err
	}
	return nil
}

func (p *port) receive() error {
	for buffer := make([]byte, 64<<10); ; {
		n, from, err := p.udp.ReadFrom(buffer)
		if err != nil {
			return err
		}
		if n == 0 {
			continue
		}
		select {
		case p.packets <- &memberlist.Packet{Buf: bytes.Clone(buffer[:n]), From: from, Timestamp: time.Now()}:
		default: // as the network might have
		}
	}
}

func (c *Cluster) accept(ctx context.Context, links *handoff) error {
	var handshakes errgroup.Group
	handshakes.SetLimit(maxHandshakes)
	defer handshakes.Wait() //nolint:errcheck // none fails
	for {
		conn, err := c.port.tcp.Accept()
		if err != nil {
			return err
		}
		if !handshakes.TryGo(func() error { c.sort(ctx, conn, links); return nil }) {
			_ = conn.Close()
		}
	}
}

// sort gives a connection to gossip or, after its handshake, to gRPC.
func (c *Cluster) sort(ctx context.Context, conn net.Conn, links *handoff) {
	ctx, cancel := context.WithTimeout(ctx, strangerTimeout)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	first := make([]byte, 1)
	if _, err := io.ReadFull(conn, first); err != nil {
		return
	}
	whole := io.MultiReader(bytes.NewReader(first), conn)
	next, taker := net.Conn(&rewound{Conn: conn, reader: io.LimitReader(whole, strangerBytes)}), c.port.streams
	if first[0] == tlsRecord {
		// Any certificate will do here: each method checks it, and can say why not.
		secure := tls.Server(&rewound{Conn: conn, reader: whole}, &tls.Config{
			MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{c.view.Load().identity}, ClientAuth: tls.RequireAnyClientCert,
			NextProtos: []string{"h2"}, SessionTicketsDisabled: true,
		})
		if secure.Handshake() != nil {
			return
		}
		s := &socket{Conn: secure, raw: conn, cert: secure.ConnectionState().PeerCertificates[0]}
		s.timer = time.AfterFunc(strangerTimeout, s.cut)
		next, taker = s, links.conns
	}
	select {
	case taker <- next:
		keep()
	case <-ctx.Done():
	}
}

// rewound is a connection whose first byte has been looked at.
type rewound struct {
	net.Conn
	reader io.Reader
}

func (r *rewound) Read(into []byte) (int, error) { return r.reader.Read(into) }

// socket is a connection from another node. It is its own remote address, since
// that is all of a connection that gRPC shows to a handler.
type socket struct {
	net.Conn
	raw  net.Conn
	cert *x509.Certificate
	// timer cuts the connection when a stranger's time or a link's lease is up.
	timer *time.Timer
	link  atomic.Pointer[inbound]
	read  int // bytes, until there is a link
}

// Read keeps a stranger from filling the node's memory with frames.
func (s *socket) Read(into []byte) (int, error) {
	n, err := s.Conn.Read(into)
	if s.link.Load() == nil {
		if s.read += n; s.read > strangerBytes {
			return 0, ErrBroken
		}
	}
	return n, err
}

func (s *socket) RemoteAddr() net.Addr { return s }
func (s *socket) Network() string      { return "tcp" }
func (s *socket) String() string       { return s.raw.RemoteAddr().String() }

// cut closes without TLS's farewell, which would wait on a dead network.
func (s *socket) cut() { _ = s.raw.Close() }

func (s *socket) Close() error { return s.raw.Close() }

// handoff is the listener from which gRPC takes sorted connections.
type handoff struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
	at     net.Addr
}

func (h *handoff) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *handoff) Addr() net.Addr { return h.at }

func (h *handoff) Close() error {
	h.once.Do(func() { close(h.closed) })
	return nil
}
