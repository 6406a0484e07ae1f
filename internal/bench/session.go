package main

import (
	"cmp"
	"crypto/rand"
	"fmt"

	"lemon/internal/controlplane"
	"lemon/messages"
)

const (
	// sessionTurns is the length of each session whose turns are timed.
	sessionTurns = 20
	// crowd is how many conversations a busy node has.
	crowd = 32
)

// session is a client that talks to a node as `lemon run` does.
type session struct {
	node   *node
	client *controlplane.Client
	key    string
	on     string // the node that does the work, if that is another
}

// newSession has a random key, so that its rows lie among those stored.
func (n *node) newSession(client *controlplane.Client) session {
	return session{node: n, client: client, key: "bench-" + rand.Text()}
}

// send returns when the prompt is stored.
func (s session) send() (controlplane.RunRef, error) {
	var run controlplane.RunRef
	err := s.client.Call(s.node.ctx, "chat.send", messages.Submit{SessionKey: s.key, Prompt: question, Node: s.on}, &run)
	return run, err
}

// turn sends the prompt and follows its run to the receipt.
func (s session) turn() error {
	run, err := s.send()
	if err != nil {
		return err
	}
	var receipt messages.Run
	if err := s.client.Call(s.node.ctx, "runs.watch", run, &receipt); err != nil || answered(receipt) {
		return err
	}
	if receipt.Error != nil {
		return fmt.Errorf("a run ended %s: %w", receipt.Status, receipt.Error)
	}
	return fmt.Errorf("a run answered %q, which the model did not say", receipt.Answer)
}

func (s session) talk(turns int) error {
	for range turns {
		if err := s.turn(); err != nil {
			return err
		}
	}
	return nil
}

func answered(run messages.Run) bool { return run.Status == messages.Completed && run.Answer == answer }

// dialMany opens a WebSocket for each conversation.
func (n *node) dialMany(conversations int) ([]*controlplane.Client, error) {
	clients := make([]*controlplane.Client, conversations)
	return clients, together(conversations, func(i int) (err error) {
		clients[i], err = n.Dial(n.ctx)
		return err
	})
}

// alternate divides the median turn of one kind of session by that of another.
// The two take turns, so that whatever else the machine does slows both alike.
func (l *lab) alternate(newPair func() (session, session)) (float64, error) {
	var first, second timings
	for range l.size.samples {
		a, b := newPair()
		for range sessionTurns {
			if err := cmp.Or(first.time(a.turn), second.time(b.turn)); err != nil {
				return 0, err
			}
		}
	}
	return first.median() / second.median(), nil
}
