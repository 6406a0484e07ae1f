package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"lemon/internal/controlplane"
	"lemon/internal/daemon"
	"lemon/messages"
)

// node is a `lemon node start`, with one connection.
type node struct {
	home
	daemon.Endpoint
	process *daemon.Process
	client  *controlplane.Client
	held    []controlplane.RunRef
}

func (l *lab) newNode(settings string) (*node, error) {
	h, err := l.newHome(settings)
	if err != nil {
		return nil, err
	}
	return h.start()
}

func (h home) start() (*node, error) {
	process, err := daemon.Start(h.command("node", "start", "--listen", "127.0.0.1:0"), filepath.Join(h.path, "log"))
	if err != nil {
		return nil, err
	}
	n := &node{home: h, process: process}
	h.cleanups = append(h.cleanups, func() { n.end(syscall.SIGKILL) })
	if n.Endpoint, err = process.Announced(h.ctx, h.path); err == nil {
		n.client, err = n.Dial(h.ctx)
	}
	return n, err
}

func (n *node) end(signal syscall.Signal) {
	if n.client != nil {
		n.client.Close()
	}
	n.process.End(signal)
}

func (n *node) death() error { return n.process.Death() }

func (n *node) call(method string, params, result any) error {
	err := n.client.Call(n.ctx, method, params, result)
	if errors.Is(err, controlplane.ErrLost) {
		return errors.Join(err, n.death())
	}
	return err
}

// send returns when the request is stored.
func (n *node) send(request messages.Submit) (run controlplane.RunRef, err error) {
	if request.Prompt == "" {
		request.Prompt = question
	}
	request.Approvals = messages.ApprovalsAllow
	err = n.call("chat.send", request, &run)
	return run, err
}

// finish follows a run to its receipt, which must have the model's answer.
func (n *node) finish(run controlplane.RunRef) error {
	var receipt messages.Run
	switch err := n.call("runs.watch", run, &receipt); {
	case err != nil:
		return err
	case receipt.Error != nil:
		return receipt.Error
	case !strings.HasPrefix(receipt.Answer, answer):
		return fmt.Errorf("a run ended %s with %.200q, which is not the model's answer", receipt.Status, receipt.Answer)
	}
	return nil
}

func (n *node) turn(request messages.Submit) error {
	run, err := n.send(request)
	if err != nil {
		return err
	}
	return n.finish(run)
}

// gauges collects garbage, and then reads metrics into their variables.
func (n *node) gauges(into map[string]*int) error {
	if err := n.Collect(n.ctx); err != nil {
		return err
	}
	names := slices.Collect(maps.Keys(into))
	values, err := n.Metrics(n.ctx, names...)
	for i, value := range values {
		*into[names[i]] = int(value)
	}
	return err
}
