package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"lemon/internal/ai"
	"lemon/internal/ai/aitest"
	"lemon/internal/controlplane"
	"lemon/messages"
)

const (
	followers = 200
	// followedPieces make up the answer that they follow.
	followedPieces = 200
	// clogBytes, asked for clogTimes and never read, are more than a socket's buffers hold.
	clogBytes = 512 << 10
	clogTimes = 16
	// clogTime is for the node to fill them, so that this is not timed.
	clogTime = 100 * time.Millisecond
)

// following has 200 clients follow a run, by turns all reading, and with one stalled.
func following(l *lab) (figures, error) {
	var steps []aitest.Step
	var whole strings.Builder
	for i := range followedPieces {
		piece := fmt.Sprintf("%d: %s\n", i, answer)
		whole.WriteString(piece)
		steps = append(steps, aitest.Text(piece))
	}
	gate := make(chan struct{})
	model := aitest.Start(func(r aitest.Request) aitest.Reply {
		if strings.HasSuffix(r.Prompt(), "clog") {
			return aitest.Say(strings.Repeat("x", clogBytes))
		}
		select {
		case <-gate:
		case <-l.ctx.Done():
		}
		return aitest.Stream(append(slices.Clip(steps), aitest.End(ai.StopEnd))...)
	})
	l.cleanup(model.Close)
	n, err := l.newNode(model.URL)
	if err != nil {
		return nil, err
	}
	a := &audience{node: n, gate: gate, whole: whole.String(), clients: make([]*controlplane.Client, followers)}
	for i := range a.clients {
		if a.clients[i], err = n.Dial(n.ctx); err != nil {
			return nil, err
		}
	}
	if err = n.client.Call(l.ctx, "chat.send", messages.Submit{Prompt: "clog"}, &a.clog); err == nil {
		err = n.client.Call(l.ctx, "agent.wait", controlplane.RunRef{RunID: a.clog.RunID}, nil)
	}
	var free, stalled timings
	rounds := min(l.size.samples, 9)
	for i := 0; i < rounds && err == nil; i++ {
		err = errors.Join(a.follow(false, &free), a.follow(true, &stalled))
	}
	if err != nil {
		return nil, err
	}
	return figures{"follow-told": 100 * float64(a.told.Load()) / float64(2*rounds*followers), "follow-stalled": stalled.median() / free.median()}, nil
}

type audience struct {
	*node
	gate    chan struct{} // lets the model answer
	whole   string
	clients []*controlplane.Client
	clog    messages.Accepted
	told    atomic.Int64
}

// follow times one run, from the model's first word until all who read have its receipt.
func (a *audience) follow(stall bool, took *timings) error {
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	var run messages.Accepted
	if err := a.client.Call(ctx, "chat.send", messages.Submit{Prompt: question}, &run); err != nil {
		return err
	}
	began, ended := make(chan struct{}, followers), make(chan error, followers)
	stalled, resume := context.WithCancel(ctx)
	defer resume()
	for _, client := range a.clients {
		go func() { ended <- a.watch(ctx, client, run.RunID, began) }()
	}
	for range followers {
		select {
		case <-began:
		case err := <-ended:
			return fmt.Errorf("a watch ended before its run began: %w", err)
		}
	}
	clogged, last := make(chan error, 1), 0
	if stall {
		last = 1
		a.stall(stalled, clogged)
	} else {
		clogged <- nil
	}
	time.Sleep(clogTime)
	err := took.time(func() (err error) {
		select {
		case a.gate <- struct{}{}:
		case <-ctx.Done():
		}
		for range followers - last {
			err = errors.Join(err, <-ended)
		}
		return err
	})
	if resume(); stall {
		err = errors.Join(err, <-ended)
	}
	return errors.Join(err, <-clogged)
}

// stall has the first client stop reading until a context ends, with more owed to it than its socket holds.
func (a *audience) stall(until context.Context, done chan<- error) {
	client, big := a.clients[0], controlplane.RunRef{RunID: a.clog.RunID}
	stuck, stick := context.WithCancel(until)
	defer stick()
	go func() {
		done <- together(1+clogTimes, func(i int) error {
			if i > 0 {
				<-stuck.Done()
				return client.Call(a.ctx, "agent.wait", big, nil)
			}
			defer stick()
			// A client reads nothing more while it has an item in hand and another waits.
			return client.Stream(a.ctx, "runs.watch", big, nil, func(json.RawMessage) {
				stick()
				<-until.Done()
			})
		})
	}()
	<-stuck.Done()
}

// watch counts a client that gets the whole answer in deltas, or is told that it has not.
func (a *audience) watch(ctx context.Context, client *controlplane.Client, runID string, began chan<- struct{}) error {
	var heard strings.Builder
	var receipt messages.Run
	first, resynced := true, false
	err := client.Stream(ctx, "runs.watch", controlplane.RunRef{RunID: runID}, &receipt, func(raw json.RawMessage) {
		if first {
			first = false
			began <- struct{}{}
		}
		var event messages.Event
		if _ = json.Unmarshal(raw, &event); event.Type == messages.EventDelta {
			heard.WriteString(event.Text)
		}
		resynced = resynced || event.Type == messages.EventResync
	})
	if receipt.Status == messages.Completed && (resynced || heard.String() == a.whole) {
		a.told.Add(1)
	}
	return err
}
