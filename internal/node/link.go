package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"lemon/internal/controlplane"
	"lemon/messages"
	"lemon/persistence"
)

// Link is a command's way to its node. It is safe for concurrent use.
type Link struct {
	options Options

	mu       sync.Mutex
	client   *controlplane.Client
	endpoint Endpoint

	own     *Node      // the temporary node, if this command became one
	ownDone chan error // has the result of its Wait
}

// need says which node a command can do with.
type need int

const (
	lastingNode need = iota
	anyNode
	orBecomeOne
	// successor is the node that one that handed over is waiting for.
	successor
)

// Attach links to the home's node, and becomes a temporary one if there is none.
func Attach(ctx context.Context, options Options) (*Link, error) {
	return connect(ctx, options, orBecomeOne)
}

// Connect links to the home's lasting node.
func Connect(ctx context.Context, options Options) (*Link, error) {
	return connect(ctx, options, lastingNode)
}

func connect(ctx context.Context, options Options, wanted need) (*Link, error) {
	l := &Link{options: options}
	errNoNode := messages.Errorf(messages.CodeNoNode, "no node is running on %s; start one with `lemon node start`", options.Home)
	err := options.persist(ctx, func() (bool, error) {
		l.client, l.endpoint = dial(ctx, options.Home)
		switch {
		case l.client != nil && l.endpoint.Temporary && wanted == lastingNode:
			l.client.Close()
			return true, errNoNode
		case l.client != nil:
			return true, nil
		case wanted == orBecomeOne:
			err := l.become(ctx)
			return !errors.Is(err, persistence.ErrLocked), err
		case wanted == successor || persistence.InUse(storeDir(options.Home)):
			return false, nil
		default:
			return true, errNoNode
		}
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Link) become(ctx context.Context) error {
	settings, err := l.options.load()
	if err != nil {
		return err
	}
	options := l.options
	options.Name, options.Cwd, options.Invite = "", "", ""
	own, err := open(ctx, options, settings, true)
	if err != nil {
		return err
	}
	l.own, l.endpoint, l.ownDone = own, own.endpoint, make(chan error, 1)
	go func() { l.ownDone <- own.Wait(context.WithoutCancel(ctx)) }()
	if l.client, err = controlplane.Dial(ctx, own.endpoint.URL, own.endpoint.Token); err != nil {
		// It was asked to stop before it could be used, so look again.
		own.stop()
		l.own = nil
		return cmp.Or(<-l.ownDone, persistence.ErrLocked)
	}
	return nil
}

// Endpoint says which node this is.
func (l *Link) Endpoint() Endpoint {
	_, endpoint := l.current()
	return endpoint
}

// Lost is closed when the connection of the moment has ended.
func (l *Link) Lost() <-chan struct{} {
	client, _ := l.current()
	return client.Lost()
}

func (l *Link) current() (*controlplane.Client, Endpoint) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.client, l.endpoint
}

// Call invokes a method of the control plane, and decodes its answer into result.
func (l *Link) Call(ctx context.Context, method string, params, result any) error {
	return l.Stream(ctx, method, params, result, nil)
}

// Stream is Call for a method that sends items before its answer. each must not
// use the link. If the node hands over, the method is invoked again on the next.
func (l *Link) Stream(ctx context.Context, method string, params, result any, each func(json.RawMessage)) error {
	client, endpoint := l.current()
	if submit, submits := params.(messages.Submit); submits && endpoint.Temporary && submit.IdempotencyKey == "" {
		// So that sending it again to the next node cannot run it twice.
		submit.IdempotencyKey = rand.Text()
		params = submit
	}
	err := client.Stream(ctx, method, params, result, each)
	if errors.Is(err, controlplane.ErrHandover) && endpoint.Temporary {
		if client, err = l.follow(ctx, client); err == nil {
			err = client.Stream(ctx, method, params, result, each)
		}
	}
	if errors.Is(err, controlplane.ErrLost) {
		return messages.Errorf(messages.CodeOutcomeUnknown, "the node stopped or died before it answered; what it had accepted is stored, and `lemon runs list` shows it")
	}
	return err
}

// follow replaces a client whose node has handed over.
func (l *Link) follow(ctx context.Context, old *controlplane.Client) (*controlplane.Client, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client == old {
		next, err := connect(ctx, l.options, successor)
		if err != nil {
			return nil, controlplane.ErrLost
		}
		l.client, l.endpoint = next.client, next.endpoint
	}
	return l.client, nil
}

// Release lets a temporary node go, when this command has all that it needs from
// it. Otherwise a command that is stuck writing could hold up its own reader.
func (l *Link) Release() {
	client, _ := l.current()
	client.Close()
}

// Lingers reports whether Close may wait for other commands.
func (l *Link) Lingers() bool { return l.own != nil }

// Close ends the link. If this command is the node, Close first serves other
// commands until they have finished, or ctx ends.
func (l *Link) Close(ctx context.Context) error {
	if l.Release(); l.own == nil {
		return nil
	}
	lingering := time.AfterFunc(time.Second, func() {
		l.options.notify("staying until the other commands that use this one as their node have finished")
	})
	select {
	case <-l.own.guests.whenVacant():
	case <-l.own.stopped:
	case <-ctx.Done():
	}
	lingering.Stop()
	l.own.stop()
	return <-l.ownDone
}
