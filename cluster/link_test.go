package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"math"
	mathrand "math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"lemon/messages"
)

// linkByHand starts a link whose frames are the test's to send.
func (n *node) linkByHand(there *node, identity tls.Certificate, hello any) (*line, *Stream) {
	n.t.Helper()
	l, err := n.dial(n.t.Context(), there.Address(), identity, trustAnyone)
	must(n.t, err)
	n.t.Cleanup(l.close)
	stream, err := l.open(n.t.Context(), methodLink)
	must(n.t, err)
	_ = stream.Send(hello) // the answer says why
	return l, stream
}

// handLink is a leased link from a stopped node, with a beat that awaits its echo.
type handLink struct {
	*line
	t      *testing.T
	stream *Stream
	last   beat
}

func (n *node) leaseByHand(there *node) *handLink {
	n.t.Helper()
	n.stop()
	h := &handLink{t: n.t}
	h.line, h.stream = n.linkByHand(there, n.view.Load().identity, n.greeting())
	must(n.t, h.stream.Recv(&h.last))
	refused(n.t, h.ask(n.t.Context(), methodCall+"hold", "", new(any)), messages.CodeNodeOffline, "began nothing")
	must(n.t, h.echo(h.last.N))
	return h
}

func (h *handLink) echo(n int) error {
	_ = h.stream.Send(echo{N: n, rosterNews: rosterNews{RosterVersion: h.last.RosterVersion}})
	return h.stream.Recv(&h.last)
}

func (h *handLink) hold(there *node) heldCall {
	h.t.Helper()
	_, err := h.open(h.t.Context(), methodCall+"hold")
	must(h.t, err)
	return await(h.t, "the call arrives", there.held)
}

func TestAPartitionEndsACallWithinItsLeaseForGood(t *testing.T) {
	t.Parallel()
	const ttl = time.Second
	laptop := newNode(t)
	laptop.tune = func(c *Cluster) { c.options.Lease = ttl }
	builder, proxy := behindProxy(laptop.start(Start{Name: "laptop", Address: anyPort}))
	for name, direction := range map[string]*gate{"echoes": &proxy.up, "beats": &proxy.down} {
		stream, call := laptop.hold(builder)
		release := direction.hold()
		broken(t, stream.Recv(new(any)))
		gaveUp := time.Now()
		call.stops(t)
		release()
		eventually(t, "calls work again", func() bool { return laptop.greet("builder") == nil })
		// The source waits a lease from here, and that must be the shorter of the two.
		if over := call.Lease.(*lease).until().Sub(gaveUp); over > ttl || call.Leased() || len(builder.held) > 0 {
			t.Errorf("with %s held, the lease ran until %s after the source gave up", name, over)
		}
	}
}

func TestACallThatIsHeldUpPastItsLeaseNeverStarts(t *testing.T) {
	t.Parallel()
	laptop := newNode(t)
	laptop.tune = func(c *Cluster) { c.options.Lease = time.Second }
	builder, proxy := behindProxy(laptop.start(Start{Name: "laptop", Address: anyPort}))
	_, witness := laptop.hold(builder)
	release := proxy.up.hold()
	stream, err := laptop.Call(t.Context(), "builder", "hold", 0)
	must(t, err)
	broken(t, stream.Recv(new(any)))
	witness.stops(t)
	release()
	eventually(t, "calls work again", func() bool { return laptop.greet("builder") == nil })
	if len(builder.held) > 0 {
		t.Error("the call started after its source had given up")
	}
}

func TestALateEchoCountsFromItsBeat(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	link := laptop.leaseByHand(builder)
	heard, ttl := time.Now(), builder.options.Lease
	call := link.hold(builder)
	delay := ttl / 4
	eventually(t, "the echo is late", func() bool { return time.Since(heard) > delay })
	must(t, link.echo(link.last.N))
	if over := call.Lease.(*lease).until().Sub(heard.Add(ttl)); over > delay/2 {
		t.Errorf("the delay added %s to the lease", over)
	}

	until := call.Lease.(*lease).until()
	broken(t, link.echo(link.last.N-1))
	if call.stops(t); !call.Lease.(*lease).until().Equal(until) {
		t.Error("a repeated echo renewed the lease")
	}
}

func TestANewLinkEndsWhatAStaleOneStarted(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	stale := laptop.leaseByHand(builder)
	call := stale.hold(builder)
	laptop.leaseByHand(builder)
	if !call.Lease.(*lease).ended.Load() {
		t.Error("two links of one node are leased at once")
	}
	call.stops(t)
	broken(t, stale.echo(stale.last.N))
	broken(t, stale.ask(t.Context(), methodCall+"repeat", "hello", new(string)))
}

func TestLeaveThatIsGivenAndTakenBackBetweenBeatsEndsItsCalls(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	link := builder.leaseByHand(laptop)
	must(t, laptop.Allow("builder", true))
	call := link.hold(laptop)
	must(t, laptop.Allow("builder", false))
	broken(t, link.echo(link.last.N))
	call.stops(t)
}

func TestTheShorterLeaseIsUsed(t *testing.T) {
	for theirs, want := range map[int64]time.Duration{
		200: 200 * time.Millisecond, 1000: time.Second, 5000: time.Second, 0: time.Second, -1: time.Second, math.MaxInt64: time.Second,
	} {
		if got := shorter(time.Second, theirs); got != want {
			t.Errorf("with %d ms: got %s, want %s", theirs, got, want)
		}
	}
}

func TestABadFrameEndsOnlyItsCall(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	_, bystander := laptop.hold(builder)
	raw := func(frame string) error {
		stream, err := laptop.Call(t.Context(), "builder", "repeat", 0)
		must(t, err)
		_ = stream.raw.SendMsg(new([]byte(frame)))
		return stream.Recv(new(any))
	}
	for _, frame := range []string{"", "{", "null", "[]", "{}", `{"body":7}`, `{"error":7}`, "\xff\x00"} {
		refused(t, raw(frame), messages.CodeInvalidMessage, `"builder"`)
	}
	broken(t, raw(strings.Repeat(" ", frameBytes+1)))
	_, err := laptop.ask("builder", "repeat", strings.Repeat("x", frameBytes))
	refused(t, err, messages.CodePromptTooLarge, "frame_bytes")
	_, err = laptop.ask("builder", "repeat", strings.Repeat("x", strangerBytes+1))
	must(t, err)
	_, err = laptop.ask("builder", "crash", "")
	if broken(t, err); !builder.reported("a bug") {
		t.Error("the crash was not reported")
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = laptop.Call(ctx, "builder", "hold", 0)
	must(t, err)
	cancelled := await(t, "the call arrives", builder.held)
	cancel()
	await(t, "the cancelled call ends", cancelled.ended)
	if must(t, laptop.greet("builder")); !bystander.Leased() || closed(bystander.ended) {
		t.Error("another call ended too")
	}
}

func TestRubbishOnThePortDisturbsNoCall(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	_, bystander := laptop.hold(builder)
	noise := mathrand.NewChaCha8([32]byte{})
	for first := range 256 {
		rubbish := make([]byte, 1+first*5)
		_, _ = noise.Read(rubbish)
		rubbish[0] = byte(first)
		for _, network := range []string{"tcp", "udp"} {
			conn, err := net.Dial(network, builder.Address())
			must(t, err)
			_, _ = conn.Write(rubbish[:len(rubbish)*min(first, 1)])
			must(t, conn.Close())
		}
	}
	eventually(t, "the port has caught up", func() bool {
		err := laptop.askOnce(t.Context(), builder.Address(), laptop.view.Load().identity, trustAnyone, methodLink, "hello", new(any))
		return codeOf(err) == messages.CodeInvalidMessage
	})

	stranger, err := selfSigned("stranger", newKey())
	must(t, err)
	flood := greeting{Version: strings.Repeat("x", 2*strangerBytes)}
	broken(t, laptop.askOnce(t.Context(), builder.Address(), stranger, trustAnyone, methodPair, flood, new(any)))

	must(t, builder.Allow("laptop", true))
	must(t, laptop.Allow("builder", true))
	if must(t, errors.Join(laptop.greet("builder"), builder.greet("laptop"))); !bystander.Leased() {
		t.Error("the link broke")
	}
}
