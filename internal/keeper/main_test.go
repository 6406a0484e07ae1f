package keeper

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

// TestMain lets the test binary also play a keeper, a node and setsid(1).
func TestMain(m *testing.M) {
	Main()
	if len(os.Args) > 1 && os.Args[1] == "node" {
		panic(playNode(os.Args[2], os.Args[3]))
	}
	if len(os.Args) > 1 && os.Args[1] == "setsid" {
		if _, err := unix.Setsid(); err != nil {
			panic(err)
		}
		panic(unix.Exec("/bin/sh", []string{"sh", "-c", os.Args[2]}, os.Environ()))
	}
	goleak.VerifyTestMain(m)
}

const nodeLease = 2 * time.Second

// playNode runs a script under a lease that it keeps renewing, and prints its
// keeper's pid and then the script's end. It lives until its input closes.
func playNode(lockPath, text string) error {
	k, err := Open(context.Background(), lockPath)
	if err != nil {
		return err
	}
	lease := NewLease(time.Hour)
	command := script(text)
	command.Stdout = os.NewFile(3, "witness")
	unix.CloseOnExec(3)
	p, err := k.Start(WithLease(context.Background(), lease), command)
	if err != nil {
		return err
	}
	command.Stdout.Close()
	lease.Renew(nodeLease)
	fmt.Println(keeperPid(k))
	go func() {
		for lease.Renew(nodeLease) {
			time.Sleep(nodeLease / 50)
		}
		_, err := p.Wait()
		fmt.Println(err)
	}()
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(errors.New("the test has gone"), err)
}

// node is another process that holds a lock and runs a brood.
type node struct {
	process *exec.Cmd
	says    *bufio.Reader
	keeper  int
	brood   *witness
}

func startNode(t *testing.T, lockPath string) *node {
	t.Helper()
	n := &node{process: exec.Command(must(os.Executable()), "node", lockPath, brood()), brood: newWitness(t)}
	n.process.Stderr, n.process.ExtraFiles = os.Stderr, []*os.File{n.brood.writer}
	must(n.process.StdinPipe())
	n.says = bufio.NewReader(must(n.process.StdoutPipe()))
	check(t, n.process.Start())
	t.Cleanup(func() {
		n.kill()
		check(t, openAt(t, lockPath).Close())
	})
	n.brood.writer.Close()
	must(fmt.Fscanln(n.says, &n.keeper))
	n.brood.awaitBrood()
	return n
}

func (n *node) kill() {
	_ = n.process.Process.Kill()
	_ = n.process.Wait()
}

// brood is a script whose descendants leave it in every way that the keeper
// promises to follow. Each prints a line once it has.
func brood() string {
	const stay = `'trap "" TERM HUP INT; echo here; exec sleep 600'`
	lines := []string{`sh -c STAY &`, `(sh -c STAY &)`, `"$SELF" setsid STAY &`}
	if runtime.GOOS == "linux" {
		lines = append(lines, `("$SELF" setsid STAY &)`, `(env -i PATH="$PATH" "$SELF" setsid STAY &)`)
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), "STAY", stay) + "\nwait"
}

// witness is a pipe that a tree inherits. It reaches its end only when all of
// the tree is dead, whatever the keeper believes.
type witness struct {
	t              *testing.T
	reader, writer *os.File
	lines          *bufio.Reader
}

func newWitness(t *testing.T) *witness {
	t.Helper()
	reader, writer, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() {
		reader.Close()
		writer.Close()
	})
	check(t, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	return &witness{t: t, reader: reader, writer: writer, lines: bufio.NewReader(reader)}
}

func (w *witness) awaitLine() {
	w.t.Helper()
	_, err := w.lines.ReadString('\n')
	check(w.t, err)
}

func (w *witness) awaitBrood() {
	w.t.Helper()
	for range strings.Count(brood(), "echo here") {
		w.awaitLine()
	}
}

// rest waits for the tree to die, and returns what else it wrote.
func (w *witness) rest() string {
	w.t.Helper()
	text, err := io.ReadAll(w.lines)
	check(w.t, err)
	return string(text)
}

// wantAlive does not wait.
func (w *witness) wantAlive(want bool) {
	w.t.Helper()
	alive := false
	check(w.t, must(w.reader.SyscallConn()).Control(func(fd uintptr) {
		for n := 1; n > 0; {
			var err error
			n, err = unix.Read(int(fd), make([]byte, 4096))
			alive = errors.Is(err, unix.EAGAIN)
		}
	}))
	if alive != want {
		w.t.Errorf("that the tree is alive is %v, want %v", alive, want)
	}
}

func script(text string) Command {
	return Command{Path: "sh", Args: []string{"-c", text}, Env: []string{"PATH=" + os.Getenv("PATH"), "SELF=" + must(os.Executable())}}
}

func start(ctx context.Context, t *testing.T, k *Keeper, command Command) (*Process, *witness) {
	t.Helper()
	w := newWitness(t)
	defer w.writer.Close()
	command.Stdout = w.writer
	p, err := k.Start(ctx, command)
	check(t, err)
	return p, w
}

func startBrood(ctx context.Context, t *testing.T, k *Keeper) (*Process, *witness) {
	t.Helper()
	p, w := start(ctx, t, k, script(brood()))
	w.awaitBrood()
	return p, w
}

func newLockPath(tb testing.TB) string { return filepath.Join(tb.TempDir(), "lock") }

func open(tb testing.TB) *Keeper { return openAt(tb, newLockPath(tb)) }

func openAt(tb testing.TB, lockPath string) *Keeper {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(tb.Context()), time.Minute)
	defer cancel()
	k, err := Open(ctx, lockPath)
	check(tb, err)
	tb.Cleanup(func() { check(tb, k.Close()) })
	return k
}

func wantLocked(t *testing.T, lockPath string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	k, err := Open(ctx, lockPath)
	if err == nil {
		k.Close()
	}
	wantError(t, err, context.Canceled)
}

func keeperPid(k *Keeper) int { return k.link.keeper.Process.Pid }

// freeze stops a process until thaw is called or the test ends.
func freeze(t *testing.T, pid int) (thaw func()) {
	t.Helper()
	process := must(os.FindProcess(pid))
	check(t, process.Signal(syscall.SIGSTOP))
	thaw = func() { _ = process.Signal(syscall.SIGCONT) }
	t.Cleanup(func() {
		thaw()
		_ = process.Release()
	})
	return thaw
}

func wantEnd(t *testing.T, p *Process, want Exit, cause error) {
	t.Helper()
	if exit, err := p.Wait(); exit != want || !errors.Is(err, cause) {
		t.Errorf("ended with %v, %v; want %v, %v", exit, err, want, cause)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
