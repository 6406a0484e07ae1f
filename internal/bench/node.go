package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"lemon/internal/controlplane"
	"lemon/internal/daemon"
	"lemon/messages"
)

// home is a LEMON_HOME with default settings, apart from the model.
type home struct {
	*lab
	path string
}

func (l *lab) newHome(modelURL string) (home, error) {
	path, err := os.MkdirTemp(l.scratch, "home-")
	if err != nil {
		return home{}, err
	}
	config := fmt.Sprintf("[defaults]\nmodel = \"bench:instant\"\n\n[providers.bench]\nbase_url = %q\n", modelURL)
	return home{l, path}, os.WriteFile(filepath.Join(path, "config.toml"), []byte(config), 0o600)
}

// command sees none of the caller's variables, so no real provider or home.
func (h home) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.ctx, h.lemon, args...)
	cmd.Dir, cmd.Env = h.cwd, []string{"LEMON_HOME=" + h.path, "HOME=" + h.path}
	return cmd
}

// output runs a command to its end.
func (h home) output(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := h.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("lemon %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(bytes.TrimSpace(stdout)), nil
}

// node is a `lemon node start`, which can be killed and started again.
type node struct {
	home
	process *daemon.Process
	daemon.Endpoint
	// verb is the words after `lemon node`.
	verb   []string
	client *controlplane.Client
}

// newNode starts a node on a new home.
func (l *lab) newNode(modelURL string, verb ...string) (*node, error) {
	h, err := l.newHome(modelURL)
	if err != nil {
		return nil, err
	}
	n := &node{home: h, verb: verb}
	if verb == nil {
		n.verb = []string{"start"}
	}
	l.cleanup(n.kill)
	return n, n.start()
}

// start returns when the node says that it is ready for work.
func (n *node) start() (err error) {
	cmd := n.command(slices.Concat([]string{"node"}, n.verb, []string{"--listen", "127.0.0.1:0"})...)
	if n.process, err = daemon.Start(cmd, filepath.Join(n.path, "log")); err != nil {
		return err
	}
	if n.Endpoint, err = n.process.Announced(n.ctx, n.path); err != nil {
		return err
	}
	if n.client, err = n.Dial(n.ctx); err != nil {
		return err
	}
	var status messages.NodeStatus
	if err := n.client.Call(n.ctx, "status", nil, &status); err != nil || status.Ready {
		return err
	}
	return fmt.Errorf("the node is not ready: %w", status.Problem)
}

func (n *node) kill() { n.process.End(os.Kill) }
