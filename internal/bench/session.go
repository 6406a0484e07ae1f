package main

import (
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
}

// newSession has a random key, so that its rows lie among those stored.
func (n *node) newSession(client *controlplane.Client) session {
	return session{n, client, "bench-" + rand.Text()}
}

// send returns when the prompt is stored.
func (s session) send() (controlplane.RunRef, error) {
	var run controlplane.RunRef
	err := s.client.Call(s.node.ctx, "chat.send", messages.Submit{SessionKey: s.key, Prompt: question}, &run)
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
		clients[i], err = n.dial()
		return err
	})
}
