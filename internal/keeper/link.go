package keeper

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// link is the node's connection to one keeper process, for as long as that lives.
type link struct {
	keeper *exec.Cmd
	lock   *lock

	sending sync.Mutex
	wire    *wire

	mu        sync.Mutex
	processes map[mark]*Process // nil once the keeper has gone
	cause     error             // what the processes that remain then are told

	ended chan struct{} // closed when the keeper and all its commands are dead
	err   error         // from cleaning up; set before ended is closed
}

// spawn starts a keeper on behalf of first.
func spawn(lock *lock, first *Process) (*link, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	if err := lock.markInUse(); err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	wire, err := newWire(ours)
	if err != nil {
		return nil, err
	}
	keeper := &exec.Cmd{
		Path:        self,
		Args:        []string{title},
		Dir:         "/",
		Env:         []string{"GOMAXPROCS=1"},
		ExtraFiles:  []*os.File{socketFd - standardFiles: theirs, lockFd - standardFiles: lock.file},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := keeper.Start(); err != nil {
		wire.conn.Close()
		return nil, err
	}
	l := &link{keeper: keeper, lock: lock, wire: wire, processes: map[mark]*Process{}, cause: ErrLost, ended: make(chan struct{})}
	l.add(first)
	go l.receive()
	return l, nil
}

// add reports false if the keeper has gone.
func (l *link) add(p *Process) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.processes == nil {
		return false
	}
	p.link, l.processes[p.mark] = l, p
	return true
}

// send cannot fail: a keeper that does not take the request is given up, and
// every process then hears of it.
func (l *link) send(r request, files ...*os.File) {
	l.sending.Lock()
	defer l.sending.Unlock()
	_ = l.wire.conn.SetWriteDeadline(time.Now().Add(patience))
	if err := l.wire.send(r, files...); err != nil {
		l.wire.conn.Close()
	}
}

func (l *link) receive() {
	defer func() {
		if r := recover(); r != nil {
			l.setCause(fmt.Errorf("%w: %v", ErrLost, r))
		}
		l.end()
	}()
	for {
		var e event
		if err := l.wire.decoder.Decode(&e); err != nil {
			return
		}
		if p := l.addressee(e); p != nil {
			p.apply(e)
		}
	}
}

func (l *link) addressee(e event) *Process {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.processes[e.Mark]
	if e.Gone {
		delete(l.processes, e.Mark)
	}
	return p
}

func (l *link) setCause(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cause = cause
}

// end makes sure that the keeper and its commands are dead, and only then tells
// those who wait for them.
func (l *link) end() {
	defer close(l.ended)
	l.mu.Lock()
	processes, cause := l.processes, l.cause
	l.processes = nil
	l.mu.Unlock()

	l.wire.conn.Close()
	_ = l.keeper.Process.Kill() // usually it has exited already
	_ = l.keeper.Wait()

	sessions := map[int]bool{}
	for _, p := range processes {
		// Where marks can be read, a command that ended long ago is found by its
		// mark alone: its session's number may be a stranger's by now.
		if p.pid != 0 && (!adoptsOrphans || !isClosed(p.done)) {
			sessions[p.pid] = true
		}
	}
	l.err = l.lock.cleanUp(sessions)
	for _, p := range processes {
		p.finish(killed, cause, l.err)
	}
}

func (l *link) close() error {
	l.setCause(ErrClosed)
	_ = l.wire.conn.CloseWrite() // fails only if the keeper has gone
	_ = l.wire.conn.SetReadDeadline(time.Now().Add(patience))
	<-l.ended
	return l.err
}
