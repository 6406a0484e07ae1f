package main

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"lemon/internal/ai/aitest"
	"lemon/internal/controlplane"
	"lemon/messages"
)

const builderName = "builder"

// newPair starts a node, and a second that joins it. Only the second's model is given.
func (l *lab) newPair(modelURL string) (hub, builder *node, err error) {
	if hub, err = l.newNode(l.model.url, "start", "--name", "hub", "--cluster", "127.0.0.1:0"); err != nil {
		return nil, nil, err
	}
	var invite messages.Invite
	if err := hub.client.Call(l.ctx, "node.invite", controlplane.NodeRef{Name: builderName}, &invite); err != nil {
		return nil, nil, err
	}
	if builder, err = l.newNode(modelURL, "join", invite.Code); err != nil {
		return nil, nil, err
	}
	return hub, builder, hub.sees(messages.Online)
}

// sees waits until the node lists the builder with a status.
func (n *node) sees(status string) error {
	return n.until(time.Millisecond, func() (bool, error) {
		var list controlplane.Nodes
		err := n.client.Call(n.ctx, "node.list", nil, &list)
		return slices.ContainsFunc(list.Nodes, func(node messages.Node) bool { return node.Name == builderName && node.Status == status }), err
	})
}

// delegatedTurn divides the median turn on another node by that on the node itself.
func delegatedTurn(l *lab) (figures, error) {
	hub, _, err := l.newPair(l.model.url)
	if err != nil {
		return nil, err
	}
	ratio, err := l.alternate(func() (session, session) {
		there := hub.newSession(hub.client)
		there.on = builderName
		return there, hub.newSession(hub.client)
	})
	return figures{"delegated": ratio}, err
}

// noticed signals a node in the middle of a delegated run, and measures how long
// its source takes to have the run's receipt and list the node as offline.
func noticed(row string, signal syscall.Signal) func(*lab) (figures, error) {
	return func(l *lab) (figures, error) {
		model := aitest.Start(func(aitest.Request) aitest.Reply { return aitest.Drip(nil) })
		l.cleanup(model.Close)
		hub, builder, err := l.newPair(model.URL)
		if err != nil {
			return nil, err
		}
		s := hub.newSession(hub.client)
		s.on = builderName
		run, err := s.send()
		if err == nil {
			err = l.until(time.Millisecond, func() (bool, error) { return len(model.Requests()) > 0, nil })
		}
		if err != nil {
			return nil, err
		}
		var took timings
		err = took.time(func() error {
			var receipt messages.Run
			if err := builder.process.Signal(signal); err != nil {
				return err
			}
			if err := hub.client.Call(l.ctx, "agent.wait", run, &receipt); err != nil {
				return err
			}
			if receipt.Status != messages.OutcomeUnknown {
				return fmt.Errorf("the run on a lost node ended %s", receipt.Status)
			}
			return hub.sees(messages.Offline)
		})
		return figures{row: took.median()}, err
	}
}
