package controlplane

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"lemon/messages"
	"lemon/supervisors"
)

const (
	handshakeTimeout = 10 * time.Second
	handshakeBytes   = 64 << 10
	tickEvery        = 25 * time.Second
	// deadAfter is how long a client may leave a frame unread.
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
	scopes []string // nil until the handshake
	leave  func()

	tasks   sync.WaitGroup
	waiting atomic.Int32
	filter  atomic.Pointer[eventFilter] // nil until the connection wants events

	writing sync.Mutex
	seq     int64
	stuck   *time.Timer
}

func (c *connection) serve(server context.Context) {
	// Requests outlive the server's context until the client has been told why
	// they end, so that it does not take the shutdown for their answer.
	ctx, cancel := context.WithCancel(context.WithoutCancel(server))
	c.stuck = time.AfterFunc(handshakeTimeout, func() { _ = c.socket.CloseNow() })
	forget := context.AfterFunc(server, func() {
		defer time.AfterFunc(closeGrace, cancel).Stop()
		c.goodbye()
		cancel()
	})
	defer func() {
		forget()
		cancel()
		c.stuck.Stop()
		_ = c.socket.CloseNow()
		c.tasks.Wait()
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
	limit := c.server.FrameBytes
	if c.scopes == nil {
		limit = min(limit, handshakeBytes)
	}
	_, reader, err := c.socket.Reader(ctx)
	if err != nil {
		return request, err
	}
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	switch {
	case err != nil:
		return request, err
	case len(data) > limit:
		_ = c.socket.Close(websocket.StatusMessageTooBig, "the frame is over the limit; see policy.maxPayload and [limits] frame_bytes")
		return request, io.ErrUnexpectedEOF
	case json.Unmarshal(data, &request) != nil || request.Type != "req" || request.ID == "" || request.Method == "":
		return request, messages.Errorf(codeInvalidRequest, `a request is JSON like {"type": "req", "id": "1", "method": "health", "params": {}}`)
	case depth(request.Params) > c.server.Nesting:
		return request, messages.Errorf(messages.CodeInvalidMessage, "the params are nested more than %d deep; flatten them, or raise [limits] nesting", c.server.Nesting)
	}
	return request, nil
}

func (c *connection) handle(ctx context.Context, request incoming) {
	if request.Method == "connect" {
		if err := c.connect(ctx, request); err != nil {
			c.answer(request.ID, nil, err)
		}
		return
	}
	m, err := c.find(request.Method)
	if err != nil {
		c.answer(request.ID, nil, err)
		return
	}
	invoke := func() {
		supervisors.Protect(func() {
			result, err := m.invoke(ctx, &exchange{connection: c, Runtime: c.server.Runtime, id: request.ID}, request.Params)
			if ctx.Err() == nil {
				c.answer(request.ID, result, err)
			}
		}, func(crash *supervisors.Crash) {
			c.server.Node.Crashed(crash)
			c.answer(request.ID, nil, messages.Errorf(messages.CodeInternal, "%s crashed; the node's log has the details", m.name))
		})
	}
	switch {
	case !m.waits:
		invoke()
	case c.waiting.Load() >= maxWaiting:
		c.answer(request.ID, nil, messages.Errorf(messages.CodeUnavailable, "%d requests already wait on this connection; open another", maxWaiting))
	default:
		c.waiting.Add(1)
		c.tasks.Go(func() {
			defer c.waiting.Add(-1)
			invoke()
		})
	}
}

func (c *connection) connect(ctx context.Context, request incoming) error {
	if c.scopes != nil {
		return messages.Errorf(codeAlreadyConnected, "this connection has made its handshake")
	}
	params, hello, err := c.server.authenticate(request.Params)
	if err != nil {
		return err
	}
	leave, ok := c.server.Node.Enter()
	if !ok {
		return messages.Errorf(messages.CodeUnavailable, "the node is stopping; try again once it is back")
	}
	c.leave, c.scopes = leave, hello.Auth.Scopes
	follow := func() {}
	if c.may(scopeRead) && (params.Events == nil || *params.Events) {
		if follow, err = c.subscribe(ctx, eventFilter{}); err != nil {
			return err
		}
	}
	c.write(func() any { return hello })
	follow()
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
	data, err := json.Marshal(frame())
	if err != nil {
		_ = c.socket.Close(websocket.StatusInternalError, "an answer could not be encoded")
		return
	}
	if c.scopes != nil {
		c.stuck.Reset(deadAfter)
		defer c.stuck.Stop()
	}
	_ = c.socket.Write(context.Background(), websocket.MessageText, data)
}
