package cluster

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// answer opens a loopback port whose connections go to serve, and whose packets
// are dropped. Connections close with the test.
func answer(t *testing.T, serve func(net.Conn)) (address string) {
	t.Helper()
	p, err := listenBoth(anyPort)
	must(t, err)
	var tasks sync.WaitGroup
	tasks.Go(func() {
		for {
			conn, err := p.tcp.Accept()
			if err != nil {
				return
			}
			tasks.Go(func() { <-t.Context().Done(); _ = conn.Close() })
			tasks.Go(func() { serve(conn); _ = conn.Close() })
		}
	})
	t.Cleanup(func() { _ = p.close(); tasks.Wait() })
	return p.tcp.Addr().String()
}

// proxy stands before a node, and can hold the bytes of either direction back.
type proxy struct {
	address  string
	target   atomic.Pointer[string]
	up, down gate // towards the node, and from it
}

type gate struct{ shut atomic.Pointer[chan struct{}] }

func (g *gate) hold() (release func()) {
	opened := make(chan struct{})
	g.shut.Store(&opened)
	return func() { close(opened) }
}

// pass holds the end of a connection back as it does its bytes.
func (g *gate) pass(t *testing.T, to, from net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, ended := from.Read(buffer)
		if opened := g.shut.Load(); opened != nil {
			select {
			case <-*opened:
			case <-t.Context().Done():
			}
		}
		if _, err := to.Write(buffer[:n]); err != nil || ended != nil {
			return
		}
	}
}

func newProxy(t *testing.T) *proxy {
	p := &proxy{}
	p.address = answer(t, func(near net.Conn) {
		target := p.target.Load()
		if target == nil {
			return
		}
		far, err := net.Dial("tcp", *target)
		if err != nil {
			return
		}
		var both sync.WaitGroup
		both.Go(func() { p.up.pass(t, far, near) })
		p.down.pass(t, near, far)
		both.Wait()
	})
	return p
}

func (p *proxy) leadTo(n *node) { p.target.Store(new(n.port.tcp.Addr().String())) }

// behindProxy joins a node that its inviter reaches only through the proxy.
func behindProxy(laptop *node) (*node, *proxy) {
	laptop.t.Helper()
	p := newProxy(laptop.t)
	builder := newNode(laptop.t).start(Start{Invite: laptop.invite("builder"), Advertise: p.address})
	p.leadTo(builder)
	linked(laptop, builder)
	return builder, p
}
