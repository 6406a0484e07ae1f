package keeper

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// Process is a command that was started, with everything that it starts in
// turn: its tree. Once the tree is gone the keeper forgets it unasked.
type Process struct {
	mark  mark
	lease *Lease // nil if there is none
	link  *link

	// The link's reader sets each field before it closes the channel above it.
	started   chan struct{}
	pid       int
	done      chan struct{}
	exit      Exit
	err       error
	gone      chan struct{}
	survivors error
}

// Exit is how a command ended.
type Exit struct {
	// Code is the exit status, or -1 if a signal ended the command.
	Code   int
	Signal syscall.Signal
}

// String reads "exit status 3" or "signal: killed".
func (e Exit) String() string {
	if e.Signal != 0 {
		return "signal: " + e.Signal.String()
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

var killed = Exit{Code: -1, Signal: syscall.SIGKILL}

func newProcess(mark mark, lease *Lease) *Process {
	return &Process{mark: mark, lease: lease, started: make(chan struct{}), done: make(chan struct{}), gone: make(chan struct{})}
}

// Pid is the process id of the command itself.
func (p *Process) Pid() int { return p.pid }

// Done is closed when the command itself has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Gone is closed when the whole tree has ended. If the command left nothing
// running, Gone is already closed when Wait returns.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Wait waits for the command itself. An exit status other than 0 is no error;
// [ErrLost], [ErrExpired] and [ErrClosed] are.
func (p *Process) Wait() (Exit, error) {
	<-p.done
	return p.exit, p.err
}

// Kill ends the whole tree, also after the command itself has ended, and waits
// until it is dead. An error means that part of it could not be killed.
func (p *Process) Kill() error {
	if !isClosed(p.gone) {
		p.link.send(request{Mark: p.mark, Kill: true})
	}
	select {
	case <-p.gone:
		return p.survivors
	case <-time.After(patience):
		return fmt.Errorf("the command was killed but has not ended after %v; a disk or a mount may be stuck", patience)
	}
}

func (p *Process) launch(launch *launch, files []*os.File) {
	p.lease.admit(p, func(deadline instant) {
		p.link.send(request{Mark: p.mark, Launch: launch, Deadline: deadline}, files...)
	})
}

func (p *Process) apply(e event) {
	if e.Pid != 0 {
		p.pid = e.Pid
		close(p.started)
	}
	if e.Gone {
		var survivors error
		if e.Survivors != nil {
			survivors = fmt.Errorf("the processes %v belong to another user and are still running; end them as that user", e.Survivors)
		}
		p.finish(e.Exit, e.cause(), survivors)
	} else if e.Exited {
		p.exit, p.err = e.Exit, e.cause()
		close(p.done)
	}
}

// finish records the end of the tree, and of the command if that is news.
func (p *Process) finish(exit Exit, cause, survivors error) {
	p.survivors = survivors
	close(p.gone)
	p.lease.release(p)
	if !isClosed(p.done) {
		p.exit, p.err = exit, cause
		close(p.done)
	}
}

func (e event) cause() error {
	switch {
	case e.Expired:
		return ErrExpired
	case errors.Is(e.Errno, syscall.E2BIG):
		return fmt.Errorf("%w; pass large input in a file", e.Errno)
	case e.Errno != 0:
		return e.Errno
	}
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
