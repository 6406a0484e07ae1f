package controlplane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"lemon/messages"
)

var (
	// ErrLost means that the connection ended before the answer came.
	ErrLost = errors.New("lost the connection to the node")
	// ErrHandover is [ErrLost] from a node that another is about to replace.
	ErrHandover = fmt.Errorf("%w, which is handing over", ErrLost)
)

// A node that misses so many pings in a row is lost.
const clientPings = 4

var clientPingEvery = 5 * time.Second

// statusHandover closes the connections of a node that hands over.
const statusHandover = websocket.StatusServiceRestart

// Client is one connection to a node. It is safe for concurrent use. A node's
// refusal is a [*messages.Error].
type Client struct {
	socket *websocket.Conn
	limit  int
	lost   chan struct{}
	err    error // why, once lost is closed

	delivering atomic.Bool // while it is set, nothing is read, not even a pong

	mu    sync.Mutex
	last  int
	calls map[string]*call
}

type call struct {
	frames chan incoming
	left   chan struct{}
}

// Dial connects to the node at url, which is as in node.json.
func Dial(ctx context.Context, url, token string) (*Client, error) {
	// A transport of our own, since the token must never pass through a proxy.
	direct := &http.Client{Transport: new(http.Transport)}
	defer direct.CloseIdleConnections()                                                          // a refused upgrade leaves one
	socket, _, err := websocket.Dial(ctx, url+"/ws", &websocket.DialOptions{HTTPClient: direct}) //nolint:bodyclose // the socket owns the body
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLost, err)
	}
	socket.SetReadLimit(-1)
	c := &Client{socket: socket, lost: make(chan struct{}), calls: map[string]*call{}}
	if err := c.greet(ctx, token); err != nil {
		_ = socket.CloseNow()
		return nil, err
	}
	go c.read()
	go c.watch(clientPingEvery)
	return c, nil
}

func (c *Client) greet(ctx context.Context, token string) error {
	params := connectParams{Role: "operator", Token: token, Events: new(false)}
	params.Client.ID = "lemon"
	if err := c.send(ctx, outgoing{Type: "req", ID: "0", Method: "connect", Params: params}); err != nil {
		return err
	}
	_, data, err := c.socket.Read(ctx)
	var answer struct {
		Policy policy `json:"policy"`
		Error  *fault `json:"error"`
	}
	if err == nil {
		err = json.Unmarshal(data, &answer)
	}
	switch {
	case err != nil:
		return lostBy(err)
	case answer.Error != nil:
		return answer.Error.asError()
	}
	c.limit = answer.Policy.MaxPayload
	return nil
}

// Close ends the connection.
func (c *Client) Close() {
	_ = c.socket.CloseNow()
	<-c.lost
}

// Lost is closed when the connection has ended.
func (c *Client) Lost() <-chan struct{} { return c.lost }

// Call invokes a method and decodes its answer into result, unless that is nil.
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	return c.Stream(ctx, method, params, result, nil)
}

// Stream is Call for a method that sends items before its answer. It calls
// each on this goroutine, and until that returns no other call is answered:
// each must not use the client.
func (c *Client) Stream(ctx context.Context, method string, params, result any, each func(json.RawMessage)) error {
	pending := &call{frames: make(chan incoming), left: make(chan struct{})}
	c.mu.Lock()
	c.last++
	id := strconv.Itoa(c.last)
	c.calls[id] = pending
	c.mu.Unlock()
	defer func() {
		close(pending.left)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.calls, id)
	}()

	// The socket would close if a write's context ended.
	if err := c.send(context.WithoutCancel(ctx), outgoing{Type: "req", ID: id, Method: method, Params: params}); err != nil {
		if errors.Is(err, ErrLost) {
			<-c.lost
			return c.err
		}
		return err
	}
	for {
		select {
		case got := <-pending.frames:
			switch {
			case got.Error != nil:
				return got.Error.asError()
			case got.Type == "res" && result != nil:
				return json.Unmarshal(got.Payload, result)
			case got.Type == "res":
				return nil
			case each != nil:
				each(got.Payload)
			}
		case <-c.lost:
			return c.err
		case <-ctx.Done():
			// Or else the node would stream for as long as the connection lasts. Nobody awaits the answer.
			go func() {
				_ = c.send(context.Background(), outgoing{Type: "req", ID: "0", Method: "stream.cancel", Params: requestRef{id}})
			}()
			return context.Cause(ctx)
		}
	}
}

func (c *Client) send(ctx context.Context, request outgoing) error {
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if c.limit > 0 && len(data) > c.limit {
		return messages.Errorf(messages.CodePromptTooLarge,
			"the request is %d bytes, over the limit of %d; put the text in a file and name it, or raise [limits] frame_bytes", len(data), c.limit)
	}
	if err := c.socket.Write(ctx, websocket.MessageText, data); err != nil {
		return lostBy(err)
	}
	return nil
}

func (c *Client) read() {
	defer close(c.lost)
	for {
		var got incoming
		_, data, err := c.socket.Read(context.Background())
		if err == nil {
			err = json.Unmarshal(data, &got)
		}
		if err != nil {
			c.err = lostBy(err)
			_ = c.socket.CloseNow()
			return
		}
		c.mu.Lock()
		pending := c.calls[got.ID]
		c.mu.Unlock()
		if pending != nil {
			c.delivering.Store(true)
			select {
			case pending.frames <- got:
			case <-pending.left:
			}
			c.delivering.Store(false)
		}
	}
}

// watch gives up on a node that is frozen, whose connection would never end.
func (c *Client) watch(every time.Duration) {
	for missed := 0; missed < clientPings; {
		select {
		case <-c.lost:
			return
		case <-time.After(every):
		}
		ctx, cancel := context.WithTimeout(context.Background(), every)
		if missed++; c.socket.Ping(ctx) == nil || c.delivering.Load() {
			missed = 0
		}
		cancel()
	}
	_ = c.socket.CloseNow()
}

func lostBy(err error) error {
	if websocket.CloseStatus(err) == statusHandover {
		return ErrHandover
	}
	return ErrLost
}

func (f *fault) asError() error { return &messages.Error{Code: f.Details.Code, Message: f.Message} }
