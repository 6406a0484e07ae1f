// Package daemon runs lasting programs from outside, as the demo, the benchmarks,
// the soak and the torture do: it starts, awaits and kills them, and reaches a node.
package daemon

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Process is one start of a program.
type Process struct {
	*os.Process
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start starts cmd, with its output in a new file at log.
func Start(cmd *exec.Cmd, log string) (*Process, error) {
	file, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cmd.Stdout, cmd.Stderr = file, file
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd.Process, cmd, log, make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Exit tells
	}()
	return p, nil
}

// Ended reports whether the process is gone.
func (p *Process) Ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Exit waits for the process to end, and says how it did.
func (p *Process) Exit() *os.ProcessState {
	<-p.exited
	return p.cmd.ProcessState
}

// End sends a signal, and returns when the process is gone. A nil one is gone already.
func (p *Process) End(signal os.Signal) {
	if p != nil {
		_ = p.Signal(signal) // it may have ended by itself
		<-p.exited
	}
}

// Said returns the log so far.
func (p *Process) Said() []byte {
	said, _ := os.ReadFile(p.log)
	return bytes.TrimSpace(said)
}

// Death says why the process is gone, or going. It is nil for one that lives.
func (p *Process) Death() error {
	name, ended, said := filepath.Base(p.cmd.Path), p.Ended(), p.Said()
	if at := bytes.Index(said, []byte("fatal error:")); at >= 0 {
		return fmt.Errorf("%s died: %.100s", name, said[at:])
	}
	if ended {
		return fmt.Errorf("%s ended (%s): %s", name, p.Exit(), said[max(0, len(said)-1000):])
	}
	return nil
}

// Await asks each millisecond until the process is ready, or gone.
func (p *Process) Await(ctx context.Context, ready func() bool) error {
	for !ready() {
		select {
		case <-time.After(time.Millisecond):
		case <-p.exited:
			return p.Death()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
