package node

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"lemon/internal/config"
	"lemon/internal/controlplane"
	"lemon/internal/nap"
	"lemon/messages"
	"lemon/persistence"
)

// patience is how long a command waits for a node that holds the home and does
// not answer, as when it is starting or draining.
const patience = 30 * time.Second

// Start starts a lasting node. If a temporary one has the home, that drains and
// hands its work over.
func Start(ctx context.Context, options Options) (_ *Node, err error) {
	defer func() {
		if err != nil && ctx.Err() == nil {
			options.logRefusal(err)
		}
	}()
	if err := options.check(); err != nil {
		return nil, err
	}
	settings, err := options.load()
	if err != nil {
		return nil, err
	}
	if _, err := options.binding(settings); err != nil { // before a temporary node is sent away
		return nil, err
	}
	var unmapping sync.WaitGroup
	unmapping.Go(unmapStartPages) // while the store replays its log
	defer unmapping.Wait()
	var started *Node
	err = options.persist(ctx, func() (bool, error) {
		if started, err = open(ctx, options, settings, false); !errors.Is(err, persistence.ErrLocked) {
			return true, err
		}
		client, endpoint := dial(ctx, options.Home)
		if client == nil {
			return false, nil
		}
		defer client.Close()
		if !endpoint.Temporary && options.Invite != "" {
			return true, messages.Errorf(messages.CodeNodeRunning,
				"a node is already running on %s (process %d); stop it with `lemon node stop`, and join again. The invite still works", options.Home, endpoint.PID)
		} else if !endpoint.Temporary {
			return true, messages.Errorf(messages.CodeNodeRunning,
				"a node is already running on %s (process %d, %s); use it, stop it with `lemon node stop`, or set LEMON_HOME to another folder", options.Home, endpoint.PID, endpoint.URL)
		}
		options.notify("taking over from the command in process %d", endpoint.PID)
		_ = client.Call(ctx, "system.stop", controlplane.Stop{Handover: true}, nil) // the next round shows whether it worked
		return false, nil
	})
	return started, err
}

// Check refuses what no start could use, for a caller that leaves starting to another.
func (o Options) Check() error {
	settings, err := config.Load(o.Home, o.Environ)
	if err == nil {
		_, err = o.binding(settings)
	}
	return cmp.Or(o.check(), err)
}

// Stop stops the home's node, and waits until it has drained and let go.
func Stop(ctx context.Context, options Options) (pid int, err error) {
	link, err := connect(ctx, options, anyNode)
	if err != nil {
		return 0, err
	}
	pid = link.endpoint.PID
	err = link.client.Call(ctx, "system.stop", nil, nil)
	link.client.Close()
	if err != nil && !errors.Is(err, controlplane.ErrLost) {
		return pid, err
	}
	defer time.AfterFunc(time.Second, func() { options.notify("waiting for running tools to finish") }).Stop()
	for tick := time.Tick(2 * time.Millisecond); persistence.InUse(storeDir(options.Home)); {
		if next, found := readEndpoint(options.Home); found && next.PID != pid {
			break
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return pid, context.Cause(ctx)
		}
	}
	return pid, nil
}

// Probe returns the status of the home's lasting node, or nil if none answers at
// once. It starts nothing. Busy is true if some process has the store all the same.
func Probe(ctx context.Context, home string) (status *messages.NodeStatus, busy bool) {
	client, endpoint := dial(ctx, home)
	if client == nil {
		return nil, persistence.InUse(storeDir(home))
	}
	defer client.Close()
	if endpoint.Temporary {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if status = new(messages.NodeStatus); client.Call(ctx, "status", nil, status) != nil {
		return nil, true
	}
	return status, false
}

func (o Options) load() (*config.User, error) {
	if err := o.settleRestore(); err != nil {
		return nil, err
	}
	settings, err := config.Load(o.Home, o.Environ)
	if err != nil {
		return nil, err
	}
	for _, warning := range settings.Warnings {
		if warning.Refused || o.Log != nil {
			o.notify("%s", warning)
		}
	}
	return settings, nil
}

// persist calls try until that is done, or patience runs out.
func (o Options) persist(ctx context.Context, try func() (done bool, err error)) error {
	defer time.AfterFunc(2*time.Second, func() { o.notify("waiting for the process that has %s open", o.Home) }).Stop()
	deadline := time.Now().Add(patience)
	for delay := time.Millisecond; time.Now().Before(deadline); delay = min(2*delay, 25*time.Millisecond) {
		if done, err := try(); done {
			return err
		}
		if !nap.For(ctx, delay) {
			return context.Cause(ctx)
		}
	}
	return messages.Errorf(messages.CodeUnavailable,
		"a process has %s open and does not answer; if it is suspended or stuck, end it (`pgrep -fl lemon` finds it). No work is lost", o.Home)
}

// dial returns a client of the home's node, or nil if none answers.
func dial(ctx context.Context, home string) (*controlplane.Client, Endpoint) {
	endpoint, found := readEndpoint(home)
	if !found {
		return nil, endpoint
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	client, _ := controlplane.Dial(ctx, endpoint.URL, endpoint.Token)
	return client, endpoint
}
