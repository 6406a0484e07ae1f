package keeper

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// killAgain is how soon a tree that is being killed is looked at again, in
	// case it forked meanwhile. Usually a SIGCHLD comes first.
	killAgain = 10 * time.Millisecond
	// lookAgain is how often orphans are looked for where their end sends the
	// keeper no signal.
	lookAgain = 250 * time.Millisecond
)

// job is the keeper's record of one command's tree.
type job struct {
	mark     mark
	leader   int // the command itself, whose pid also names its session
	deadline instant
	exit     *Exit // nil until the leader is reaped
	reported bool  // whether the node has been told of exit
	dying    bool
	expired  bool
	signaled []int // killed and not yet dead, whoever their parent is by now
}

// quiet reports whether the job needs no attention.
func (j *job) quiet() bool { return j.exit == nil && !j.dying }

func (j *job) expireIfDue() {
	if !j.dying && now() >= j.deadline {
		j.dying, j.expired = true, true
	}
}

func (j *job) owns(p proc) bool {
	if p.mark.family() == j.mark.family() {
		return p.mark == j.mark
	}
	return p.session == j.leader || slices.Contains(j.signaled, p.pid)
}

// jobs holds every tree that is not yet gone. One goroutine uses it.
type jobs struct {
	byMark map[mark]*job
	exits  chan os.Signal
	report func(event)
	retry  bool // whether the last sweep could not list the processes
}

func newJobs(report func(event)) *jobs {
	js := &jobs{byMark: map[mark]*job{}, exits: make(chan os.Signal, 1), report: report}
	signal.Notify(js.exits, unix.SIGCHLD)
	return js
}

func (js *jobs) start(r request, fds []int) {
	files := make([]uintptr, len(fds))
	for i, fd := range fds {
		defer unix.Close(fd)
		files[i] = uintptr(fd)
	}
	if now() >= r.Deadline {
		js.report(event{Mark: r.Mark, Gone: true, Expired: true})
		return
	}
	attributes := &syscall.SysProcAttr{Setsid: true, Setctty: r.Launch.Terminal}
	defer bequeath(r.Mark, attributes)()
	env := lastOfEach(append(r.Launch.Env, r.Mark.variable()))
	pid, err := syscall.ForkExec(r.Launch.Path, r.Launch.Args, &syscall.ProcAttr{Dir: r.Launch.Dir, Env: env, Files: files, Sys: attributes})
	if err != nil {
		errno := unix.EINVAL
		errors.As(err, &errno)
		js.report(event{Mark: r.Mark, Gone: true, Errno: errno})
		return
	}
	js.byMark[r.Mark] = &job{mark: r.Mark, leader: pid, deadline: r.Deadline}
	js.report(event{Mark: r.Mark, Pid: pid})
}

func (js *jobs) update(r request) {
	j := js.byMark[r.Mark]
	if j == nil {
		return
	}
	j.expireIfDue()
	if r.Kill {
		j.dying = true
	} else {
		j.deadline = r.Deadline
	}
	if j.dying {
		js.sweep()
	}
}

func (js *jobs) untilNextSweep() time.Duration {
	wait, t := time.Duration(never), now()
	for _, j := range js.byMark {
		switch {
		case j.dying || js.retry:
			return killAgain
		case j.exit != nil && !adoptsOrphans:
			wait = min(wait, lookAgain)
		}
		wait = min(wait, time.Duration(j.deadline-t))
	}
	return wait
}

// sweep reaps the dead, kills the doomed, and reports what has ended.
func (js *jobs) sweep() {
	js.reap()
	quiet := map[int]bool{}
	for _, j := range js.byMark {
		if j.expireIfDue(); j.quiet() {
			quiet[j.leader] = true
		}
	}
	procs, err := keptProcesses(quiet)
	if js.retry = err != nil; js.retry {
		return
	}
	for _, j := range js.byMark {
		if !j.quiet() {
			js.settle(j, withDescendants(procs, j.owns))
		}
	}
}

func (js *jobs) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if pid <= 0 {
			return
		}
		for _, j := range js.byMark {
			if j.leader == pid && j.exit == nil {
				j.exit = &Exit{Code: status.ExitStatus()}
				if status.Signaled() {
					j.exit.Signal = status.Signal()
				}
			}
		}
	}
}

func (js *jobs) settle(j *job, tree []proc) {
	e := event{Mark: j.mark, Exit: killed, Expired: j.expired, Gone: len(tree) == 0}
	if j.dying {
		j.signaled, e.Survivors = kill(tree)
		e.Gone = len(j.signaled) == 0
	}
	if j.exit != nil {
		e.Exit, e.Exited = *j.exit, true
	} else if !slices.Contains(e.Survivors, j.leader) {
		return
	}
	if e.Gone || e.Exited && !j.reported {
		j.reported = e.Exited
		js.report(e)
	}
	if e.Gone {
		delete(js.byMark, j.mark)
	}
}

// killAll returns when nothing that the keeper may kill is left, whether or not
// it can be traced to a job.
func (js *jobs) killAll() error {
	sessions := map[int]bool{}
	for _, j := range js.byMark {
		sessions[j.leader] = true
	}
	for {
		js.reap()
		procs, err := keptProcesses(nil)
		if err != nil {
			return err
		}
		dying, _ := kill(withDescendants(procs, func(p proc) bool {
			return p.parent == os.Getpid() || sessions[p.session]
		}))
		if len(dying) == 0 {
			return nil
		}
		select {
		case <-js.exits:
		case <-time.After(killAgain):
		}
	}
}
