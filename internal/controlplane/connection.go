package controlplane

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"lemon/internal/tokens"
	"lemon/messages"
)

const (
	handshakeTimeout = 10 * time.Second
	handshakeBytes   = 64 << 10
	pingEvery        = 25 * time.Second
	// deadAfter is how long a client may send neither a request nor a pong.
	deadAfter = time.Minute
	// closeGrace is how long a client has to hear that the node is going.
	closeGrace = 500 * time.Millisecond
	// maxWaiting bounds the requests of one connection that wait or stream.
	maxWaiting = 256
)

// connection is one client. Its requests are read, and most are answered, on
// one goroutine.
type connection struct {
	server *Server
	socket *websocket.Conn
	token  tokens.Token
	scopes []string // the token's, or fewer; nil until the handshake
	leave  func()
	direct bool // whether it may do without a token
	// revoked reports whether the token has stopped working. It is nil until the handshake.
	revoked func() bool
	// doom closes the socket. Once the handshake is made, signs of life put it off.
	doom *time.Timer

	tasks   sync.WaitGroup
	waiting atomic.Int32
	begun   sync.Map                    // the IDs of the requests that wait, each with its *context.CancelCauseFunc
	filter  atomic.Pointer[eventFilter] // nil until the connection wants events

	writing sync.Mutex
	seq     int64
}

func (c *connection) serve(server context.Context) {
	// Requests outlive the server's context until the client has been told why
	// they end, so that it does not take the shutdown for their answer.
	ctx, cancel := context.WithCancel(context.WithoutCancel(server))
	c.doom = time.AfterFunc(handshakeTimeout, func() { _ = c.socket.CloseNow() })
	forget := context.AfterFunc(server, func() {
		defer time.AfterFunc(closeGrace, cancel).Stop()
		c.goodbye()
		cancel()
	})
	defer func() {
		forget()
		cancel()
		_ = c.socket.CloseNow()
		c.tasks.Wait()
		c.doom.Stop()
		if c.leave != nil {
			c.leave()
		}
	}()
	c.socket.SetReadLimit(-1) // read has its own, and a better error
	for {
		request, err := c.read(ctx)
		if _, refused := errors.AsType[*messages.Error](err); refused {
			c.answer(request.ID, nil, err)
		} else if err != nil {
			return
		} else {
			c.handle(ctx, request)
		}
		if c.scopes != nil {
			c.doom.Reset(deadAfter)
		}
	}
}

// pulse sends pings, and ticks for the clients that cannot see a ping.
func (c *connection) pulse(ctx context.Context) {
	for ticks := time.Tick(pingEvery); ; {
		select {
		case now := <-ticks:
			if filter := c.filter.Load(); filter != nil && filter.allows("tick", "") {
				c.event("tick", "", map[string]int64{"timestampMs": now.UnixMilli()})
			}
			if c.socket.Ping(ctx) == nil {
				c.doom.Reset(deadAfter)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (c *connection) goodbye() {
	status, why := websocket.StatusGoingAway, "the node is stopping"
	if c.server.Node.HandingOver() {
		status, why = statusHandover, "the node is handing over"
	}
	if c.filter.Load() != nil {
		c.event("shutdown", "", map[string]string{"reason": why})
	}
	_ = c.socket.Close(status, why)
}

func (c *connection) read(ctx context.Context) (request incoming, err error) {
	limit, tooBig := c.server.FrameBytes, "the frame is over the limit; see policy.maxPayload and [limits] frame_bytes"
	if c.scopes == nil && limit > handshakeBytes {
		limit, tooBig = handshakeBytes, "the frame is over 64 KiB; send connect first"
	}
	_, reader, err := c.socket.Reader(ctx) // only this can cut off a client that does not answer a close
	if err != nil {
		return request, err
	}
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	switch {
	case err != nil:
		return request, err
	case len(data) > limit:
		_ = c.socket.Close(websocket.StatusMessageTooBig, tooBig)
		return request, io.ErrUnexpectedEOF
	}
	return decodeRequest(data, c.server.Nesting)
}

func (c *connection) handle(ctx context.Context, request incoming) {
	if request.Method == "connect" {
		if err := c.connect(ctx, request); err != nil {
			c.answer(request.ID, nil, err)
		}
		return
	}
	m, err := c.find(request.Method)
	// A client need not heed the close that is on its way.
	if c.revoked != nil && c.revoked() {
		err = tokens.ErrRevoked
	}
	if err != nil {
		c.answer(request.ID, nil, err)
		return
	}
	invoke := func(own context.Context) {
		answered := false
		result, err := m.call(own, &exchange{
			connection: c, Runtime: c.server.Runtime,
			stream: func(item any) { c.event(streamEvent, request.ID, item) },
			answerNow: func(result any) {
				answered = true
				c.answer(request.ID, result, nil)
			},
		}, request.Params)
		if errors.Is(err, context.Canceled) && own.Err() != nil {
			err = context.Cause(own)
		}
		if ctx.Err() == nil && !answered {
			c.answer(request.ID, result, err)
		}
	}
	switch {
	case !m.waits:
		invoke(ctx)
	case c.waiting.Load() >= maxWaiting:
		c.answer(request.ID, nil, messages.Errorf(messages.CodeUnavailable, "%d requests already wait on this connection; open another", maxWaiting))
	default:
		c.waiting.Add(1)
		own, cancel := context.WithCancelCause(ctx)
		c.begun.Store(request.ID, &cancel)
		c.tasks.Go(func() {
			defer c.waiting.Add(-1)
			defer c.begun.CompareAndDelete(request.ID, &cancel)
			defer cancel(nil)
			invoke(own)
		})
	}
}

type requestRef struct {
	ID string `json:"id" doc:"That of an earlier request on this connection."`
}

func endStream(_ context.Context, x *exchange, ref requestRef) (Done, error) {
	cancel, found := x.begun.Load(ref.ID)
	if found {
		(*cancel.(*context.CancelCauseFunc))(messages.Errorf(messages.CodeCancelled, "the request was ended by stream.cancel"))
	}
	return Done{OK: found}, nil
}

func (c *connection) connect(ctx context.Context, request incoming) error {
	if c.scopes != nil {
		return messages.Errorf(codeAlreadyConnected, "this connection has made its handshake")
	}
	params, hello, err := c.server.authenticate(request.Params, c.direct)
	if err != nil {
		return err
	}
	admit(ctx)
	leave, ok := c.server.Node.Enter()
	if !ok {
		return messages.Errorf(messages.CodeUnavailable, "the node is stopping; try again once it is back")
	}
	follow := func() {}
	if slices.Contains(hello.Auth.Scopes, scopeRead) && (params.Events == nil || *params.Events) {
		if follow, err = c.subscribe(ctx, eventFilter{}); err != nil {
			leave()
			return err
		}
	}
	c.leave, c.token, c.scopes = leave, hello.token, hello.Auth.Scopes
	valid, release := c.server.Tokens.While(ctx, c.token)
	c.revoked = func() bool { return errors.Is(context.Cause(valid), tokens.ErrRevoked) }
	c.write(func() any { return hello })
	follow()
	c.tasks.Go(func() {
		defer release()
		if <-valid.Done(); c.revoked() {
			defer time.AfterFunc(closeGrace, func() { _ = c.socket.CloseNow() }).Stop()
			_ = c.socket.Close(websocket.StatusPolicyViolation, "the token was revoked or has expired")
		}
	})
	c.tasks.Go(func() { c.pulse(ctx) })
	return nil
}

func (c *connection) may(scope string) bool { return slices.Contains(c.scopes, scope) }

func (c *connection) answer(id string, result any, err error) {
	response := outgoing{Type: "res", ID: id, OK: new(err == nil), Payload: result}
	if err != nil {
		response.Payload, response.Error = nil, faultOf(err)
	}
	c.write(func() any { return response })
}

func (c *connection) event(name, id string, payload any) {
	c.write(func() any {
		c.seq++
		return outgoing{Type: "event", Event: name, ID: id, Seq: c.seq, Payload: payload}
	})
}

// write sends what frame returns. A failure shows in the next read.
func (c *connection) write(frame func() any) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if json.NewEncoder(messageWriter{c.socket}).Encode(frame()) != nil {
		_ = c.socket.Close(websocket.StatusInternalError, "an answer could not be encoded")
	}
}

// messageWriter sends what an encoder writes, which is a whole value each time, straight
// from the encoder's buffer.
type messageWriter struct{ socket *websocket.Conn }

func (w messageWriter) Write(line []byte) (int, error) {
	_ = w.socket.Write(context.Background(), websocket.MessageText, bytes.TrimSuffix(line, []byte("\n")))
	return len(line), nil
}
