package keeper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"go.uber.org/goleak"
)

func TestCommandGetsItsArgumentsDirectoryAndEnvironment(t *testing.T) {
	t.Setenv("WITHHELD", "secret")
	command := script(`echo "$0,${#1},$A,$WITHHELD,$(pwd -P)"; exit 3`)
	command.Args = append(command.Args, "\xff", strings.Repeat("x", 100_000))
	command.Env = append(command.Env, "A=first", "A=last")
	command.Dir = must(filepath.EvalSymlinks(t.TempDir()))
	p, w := start(t.Context(), t, open(t), command)
	wantEnd(t, p, Exit{Code: 3}, nil)
	if !isClosed(p.Gone()) {
		t.Error("the tree is not gone")
	}
	if got, want := w.rest(), "\xff,100000,last,,"+command.Dir+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandInheritsOnlyTheStandardFiles(t *testing.T) {
	_, w := start(t.Context(), t, open(t), script(`for fd in 3 4 5 6 7 8 9; do (: <&$fd) && echo $fd; done`))
	if leaked := w.rest(); leaked != "" {
		t.Errorf("inherited %q", leaked)
	}
}

func TestCommandMaySignalItsOwnGroup(t *testing.T) {
	k := open(t)
	_, bystander := start(t.Context(), t, k, script("sleep 600"))
	p, _ := start(t.Context(), t, k, script("kill 0"))
	wantEnd(t, p, Exit{Code: -1, Signal: syscall.SIGTERM}, nil)
	bystander.wantAlive(true)
}

func TestCommandGetsATerminal(t *testing.T) {
	master, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	defer master.Close()
	defer terminal.Close()
	command := script(": < /dev/tty")
	command.Stdin, command.Terminal = terminal, true
	p, _ := start(t.Context(), t, open(t), command)
	wantEnd(t, p, Exit{}, nil)
}

func TestBadCommandsHarmNoOther(t *testing.T) {
	k := open(t)
	_, bystander := start(t.Context(), t, k, script("sleep 600"))
	closed := must(os.Open(os.DevNull))
	closed.Close()
	for name, c := range map[string]struct {
		command Command
		want    error
	}{
		"unknown name":      {Command{Path: "no-such-program"}, exec.ErrNotFound},
		"missing file":      {Command{Path: "/no/such/program"}, os.ErrNotExist},
		"not executable":    {Command{Path: os.DevNull}, os.ErrPermission},
		"file as directory": {Command{Path: "sh", Dir: os.DevNull}, syscall.ENOTDIR},
		"NUL":               {script("\x00"), syscall.EINVAL},
		"too long":          {script(strings.Repeat("x", 4<<20)), syscall.E2BIG},
		"closed file":       {Command{Path: "sh", Stderr: closed}, os.ErrClosed},
	} {
		if _, err := k.Start(t.Context(), c.command); !errors.Is(err, c.want) {
			t.Errorf("%s: got the error %v, want %v", name, err, c.want)
		}
	}
	bystander.wantAlive(true)
}

func TestKillEndsOneWholeTree(t *testing.T) {
	k := open(t)
	p, victim := startBrood(t.Context(), t, k)
	_, bystander := startBrood(t.Context(), t, k)
	check(t, p.Kill())
	victim.wantAlive(false)
	bystander.wantAlive(true)
	wantEnd(t, p, killed, nil)
	check(t, p.Kill())
}

func TestKillCatchesATreeThatKeepsForking(t *testing.T) {
	k := open(t)
	for range 20 {
		// Each generation starts the next and exits. The count bounds a failure.
		p, w := start(t.Context(), t, k, script(`export hop='echo; [ $1 -gt 0 ] || exec sleep 600; sh -c "$hop" hop $(($1 - 1)) &'; sh -c "$hop" hop 500`))
		for range 5 {
			w.awaitLine()
		}
		if isClosed(p.Gone()) {
			t.Error("a living tree is said to be gone")
		}
		check(t, p.Kill())
		w.wantAlive(false)
	}
}

func TestTreeOutlivesItsCommand(t *testing.T) {
	input := newWitness(t)
	command := script("exec 3<&0; cat <&3 &")
	command.Stdin = input.reader
	p, w := start(t.Context(), t, open(t), command)
	wantEnd(t, p, Exit{}, nil)
	if isClosed(p.Gone()) {
		t.Error("a living tree is said to be gone")
	}
	input.writer.Close()
	<-p.Gone()
	w.wantAlive(false)
}

func TestContextGovernsOnlyTheStart(t *testing.T) {
	k := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	_, w := start(ctx, t, k, script("sleep 600"))
	cancel()
	_, err := k.Start(ctx, script("sleep 600"))
	wantError(t, err, context.Canceled)
	p, _ := start(t.Context(), t, k, script("true"))
	wantEnd(t, p, Exit{}, nil)
	w.wantAlive(true)
}

func TestCancelledStartLeavesNothing(t *testing.T) {
	k := open(t)
	for range 50 {
		w := newWitness(t)
		command := script("sleep 600")
		command.Stdout = w.writer
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		if p, err := k.Start(ctx, command); err == nil {
			check(t, p.Kill())
		} else {
			wantError(t, err, context.Canceled)
		}
		w.writer.Close()
		w.rest()
	}
}

func TestConcurrentCommandsKeepTheirOwnFilesAndStatus(t *testing.T) {
	k := open(t)
	var commands sync.WaitGroup
	for i := range 100 {
		commands.Go(func() {
			p, w := start(t.Context(), t, k, script(fmt.Sprintf("echo %d; exit %[1]d", i)))
			wantEnd(t, p, Exit{Code: i}, nil)
			if !isClosed(p.Gone()) {
				t.Errorf("the tree of %d is not gone", i)
			}
			if got := w.rest(); got != fmt.Sprintln(i) {
				t.Errorf("%d printed %q", i, got)
			}
		})
	}
	commands.Wait()
}

func TestCloseKillsEverythingAndFreesTheLock(t *testing.T) {
	lockPath := newLockPath(t)
	k := openAt(t, lockPath)
	wantLocked(t, lockPath)
	p, w := startBrood(t.Context(), t, k)
	check(t, k.Close())
	w.wantAlive(false)
	wantEnd(t, p, killed, ErrClosed)
	wantError(t, syscall.Kill(keeperPid(k), 0), syscall.ESRCH)
	_, err := k.Start(t.Context(), script("true"))
	wantError(t, err, ErrClosed)
	openAt(t, lockPath)
}

func TestCloseAmidStartsLeavesNothing(t *testing.T) {
	for range 10 {
		k, w := open(t), newWitness(t)
		command := script("echo; sleep 600")
		command.Stdout = w.writer
		var starts sync.WaitGroup
		for range 4 {
			starts.Go(func() {
				for range 50 {
					if _, err := k.Start(t.Context(), command); err != nil {
						wantError(t, err, ErrClosed)
					}
				}
			})
		}
		w.awaitLine()
		check(t, k.Close())
		starts.Wait()
		w.writer.Close()
		w.wantAlive(false)
	}
}

func TestNothingLeaks(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	descriptors := func(pid int) int { return len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)))) }
	work := func(k *Keeper) {
		check(t, must(k.Start(t.Context(), script("sleep 600"))).Kill())
		_, err := k.Start(t.Context(), Command{Path: "/no/such/program"})
		wantError(t, err, os.ErrNotExist)
		wantEnd(t, must(k.Start(t.Context(), script("true"))), Exit{}, nil)
	}
	// The keeper holds a few for a moment whenever it reads /proc.
	const slack, rounds = 3, 20

	k := open(t)
	ours := descriptors(os.Getpid()) - 1 // the lock
	work(k)
	theirs := descriptors(keeperPid(k))
	for range rounds {
		work(k)
	}
	if now := descriptors(keeperPid(k)); now > theirs+slack {
		t.Errorf("the keeper had %d descriptors, and now has %d", theirs, now)
	}
	p := must(k.Start(t.Context(), script("sleep 600")))
	check(t, k.link.keeper.Process.Kill())
	wantEnd(t, p, killed, ErrLost)
	work(k)
	check(t, k.Close())
	if now := descriptors(os.Getpid()); now > ours {
		t.Errorf("the node had %d descriptors, and now has %d", ours, now)
	}
}

func TestParentsAreKilledBeforeTheirChildren(t *testing.T) {
	const base = 1 << 30 // beyond any real pid
	all := []proc{{pid: base + 3, parent: base + 2}, {pid: base + 4}, {pid: base + 2, parent: base + 1}, {pid: base + 1}, {pid: os.Getpid(), parent: base + 1}}
	got := withDescendants(all, func(p proc) bool { return p.pid == base+1 || p.pid == base+3 })
	if want := []proc{all[3], all[2], all[0]}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func BenchmarkStartAndWait(b *testing.B) {
	k := open(b)
	for b.Loop() {
		must(must(k.Start(b.Context(), Command{Path: "true"})).Wait())
	}
}
