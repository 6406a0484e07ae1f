package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"lemon/messages"
)

const dialTimeout = 4 * time.Second

// line is one TCP connection to a node. gRPC is never allowed another, so that
// nothing reaches the node later by a connection that its caller knows nothing of.
type line struct {
	raw    net.Conn
	client *grpc.ClientConn
	limit  int
}

// expect returns the check that a server is the named member.
func (v *view) expect(name string) func([]*x509.Certificate) error {
	return func(chain []*x509.Certificate) error {
		who, err := v.verify(chain[0])
		if err != nil {
			// Not as a refusal, which would be the other side's word.
			return errors.New(err.Error())
		}
		if who.name != name {
			return errors.New("node " + who.name + " answers there")
		}
		return nil
	}
}

func (c *Cluster) dial(ctx context.Context, address string, identity tls.Certificate, check func([]*x509.Certificate) error) (*line, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, plainly(ctx, err)
	}
	secure := tls.Client(raw, &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{identity}, NextProtos: []string{"h2"},
		// Nodes are known by their keys, and not by host names.
		InsecureSkipVerify: true,
		VerifyConnection:   func(state tls.ConnectionState) error { return check(state.PeerCertificates) },
	})
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, plainly(ctx, err)
	}
	var used atomic.Bool
	client, err := grpc.NewClient("passthrough:///node",
		grpc.WithTransportCredentials(insecure.NewCredentials()), // the connection is already secure
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if used.Swap(true) {
				return nil, ErrBroken
			}
			return secure, nil
		}),
		grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(), grpc.WithIdleTimeout(0),
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(4*windowBytes),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(bytesCodec{}), grpc.MaxCallRecvMsgSize(c.options.FrameBytes)),
	)
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	return &line{raw: raw, client: client, limit: c.options.FrameBytes}, nil
}

func plainly(ctx context.Context, err error) error {
	if _, isRefusal := errors.AsType[*messages.Error](err); isRefusal {
		return err
	}
	if _, isOther := errors.AsType[tls.RecordHeaderError](err); isOther {
		return errors.New("what answers there is no cluster port")
	}
	if timeout, isNet := errors.AsType[net.Error](err); ctx.Err() != nil || isNet && timeout.Timeout() {
		return errors.New("no answer")
	}
	return rootCause(err)
}

func (l *line) cut() { _ = l.raw.Close() }

func (l *line) close() {
	l.cut()
	_ = l.client.Close()
}

// open starts a call, which ends with ctx.
func (l *line) open(ctx context.Context, method string) (*Stream, error) {
	raw, err := l.client.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
	if err != nil {
		return nil, ErrBroken
	}
	return &Stream{raw: raw, limit: l.limit}, nil
}

func (l *line) ask(ctx context.Context, method string, request, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, strangerTimeout)
	defer cancel()
	stream, err := l.open(ctx, method)
	if err != nil {
		return err
	}
	_ = stream.Send(request) // the answer says why
	return stream.Recv(answer)
}

// askOnce makes one call on a connection of its own.
func (c *Cluster) askOnce(ctx context.Context, address string, identity tls.Certificate, check func([]*x509.Certificate) error, method string, request, answer any) error {
	l, err := c.dial(ctx, address, identity, check)
	if err != nil {
		return err
	}
	defer l.close()
	return l.ask(ctx, method, request, answer)
}
