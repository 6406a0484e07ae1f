package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc"
	grpcpeer "google.golang.org/grpc/peer"

	"lemon/messages"
	"lemon/supervisors"
)

const (
	maxCalls = 4096 // at once, on one link
	// A fixed window spares each call the round trips that would measure one.
	windowBytes = 1 << 20
)

// Call is a call from another node.
type Call struct {
	*Stream
	// From is the caller's name, as its certificate proves.
	From string
	// Identity tells the caller from any other node that has had its name.
	Identity string
	Method   string
	// Lease is the link's, and ends with it.
	Lease Lease

	link *inbound
}

// Leased reports whether the link's lease holds at this instant. After a pause
// it can be false before the call's context has ended.
func (c *Call) Leased() bool { return c.link.leased() }

func (c *Cluster) newServer() *grpc.Server {
	return grpc.NewServer(
		grpc.UnknownServiceHandler(c.handle), grpc.ForceServerCodec(bytesCodec{}), grpc.WaitForHandlers(true),
		grpc.MaxRecvMsgSize(c.options.FrameBytes), grpc.MaxConcurrentStreams(maxCalls), grpc.ConnectionTimeout(strangerTimeout),
		grpc.StaticStreamWindowSize(windowBytes), grpc.StaticConnWindowSize(4*windowBytes),
	)
}

func (c *Cluster) handle(_ any, raw grpc.ServerStream) error {
	ctx := raw.Context()
	method, _ := grpc.MethodFromServerStream(raw)
	caller, _ := grpcpeer.FromContext(ctx)
	from, stream := caller.Addr.(*socket), &Stream{raw: raw, limit: c.options.FrameBytes}
	var err error
	supervisors.Protect(func() { err = c.route(ctx, method, from, stream) }, func(crash *supervisors.Crash) {
		c.options.Report(from.cert.Subject.CommonName, fmt.Sprintf("made a call that crashed: %v\n%s", crash, crash.Stack))
		err = ErrBroken
	})
	if errors.Is(err, errMalformed) {
		err = messages.Errorf(messages.CodeInvalidMessage, "node %q could not read a frame; check that both nodes run the same release", c.Name())
	}
	// Only a refusal is told. Anything else must look like what it is: no answer.
	if refusal, coded := errors.AsType[*messages.Error](err); coded {
		return stream.send(envelope[any]{Error: refusal})
	}
	return err
}

func (c *Cluster) route(ctx context.Context, method string, from *socket, stream *Stream) error {
	switch method {
	case methodPair:
		return c.servePairing(from, stream)
	case methodRenew:
		return c.serveRenewal(from, stream)
	case methodLink:
		return c.serveLink(ctx, from, stream)
	}
	link, v := from.link.Load(), c.view.Load()
	if link == nil || !link.leased() || v.Removed || v.roster.revokes(link.who.fingerprint) {
		return messages.Errorf(messages.CodeNodeOffline, "the link to node %q has lapsed, so it began nothing; try again", v.Name)
	}
	if !v.allows(link.who) {
		return messages.Errorf(messages.CodeNodeForbidden,
			"node %q does not let %q run work there; on that machine, run `lemon node allow %s`", v.Name, link.who.name, link.who.name)
	}
	if method == methodProbe {
		return stream.Send(true)
	}
	link.called.Store(true)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(link.ctx, cancel)()
	stream.limit = link.frameBytes
	return c.options.Serve(ctx, &Call{Stream: stream, From: link.who.name, Identity: link.who.fingerprint, Method: strings.TrimPrefix(method, methodCall), Lease: link.lease, link: link})
}
