package torture

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"lemon/internal/controlplane"
	"lemon/internal/daemon"
	"lemon/messages"
)

// node is a `lemon node start` that is killed and started again. Only call may be
// used beside the test's own goroutine.
type node struct {
	t                *testing.T
	lemon, home, cwd string
	log, clock       string // files outside the home, whose disk may be full

	life    int
	process *daemon.Process
	client  atomic.Pointer[controlplane.Client]
}

func newNode(t *testing.T, lemon, home, cwd, config string) *node {
	dir := t.TempDir()
	n := &node{t: t, lemon: lemon, home: home, cwd: cwd, log: filepath.Join(dir, "log"), clock: filepath.Join(dir, "clock")}
	write(t, filepath.Join(home, "config.toml"), config)
	n.setClock(0)
	t.Cleanup(func() {
		n.kill()
		if t.Failed() {
			t.Logf("the start of the last log of %s:\n%s", home, n.said())
		}
	})
	return n
}

// setClock moves the clock of a binary that was built with [clockOverlay].
func (n *node) setClock(ahead time.Duration) {
	file, err := os.OpenFile(n.clock, os.O_WRONLY|os.O_CREATE, 0o600)
	must(n.t, err)
	defer file.Close()
	must(n.t, binary.Write(file, binary.NativeEndian, int64(ahead.Seconds())))
}

// mark is a variable that all processes of one life inherit.
func (n *node) mark(life int) string { return fmt.Sprintf("TORTURE_LIFE=%s#%d#", n.home, life) }

// launch does not wait for the node to be ready. args follow `lemon node`.
func (n *node) launch(args ...string) {
	if n.life++; args == nil {
		args = []string{"start"}
	}
	cmd := exec.Command(n.lemon, append(append([]string{"node"}, args...), "--listen", "127.0.0.1:0")...)
	cmd.Dir, cmd.SysProcAttr = n.cwd, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Env = []string{"LEMON_HOME=" + n.home, "HOME=" + n.home, "PATH=" + os.Getenv("PATH"), "TORTURE_CLOCK=" + n.clock, n.mark(n.life)}
	process, err := daemon.Start(cmd, n.log)
	must(n.t, err)
	n.process = process
}

// connect reports false if the node has ended instead.
func (n *node) connect() bool {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), patience)
	defer cancel()
	endpoint, err := n.process.Announced(ctx, n.home)
	if n.process.Ended() {
		return false
	}
	must(n.t, err)
	client, err := endpoint.Dial(n.t.Context())
	must(n.t, err)
	n.client.Store(client)
	return true
}

func (n *node) start(args ...string) {
	n.t.Helper()
	if n.launch(args...); !n.connect() {
		n.t.Fatalf("the node did not start (%s)", n.process.Exit())
	}
}

// kill is kill -9. It reports whether that is what ended the node.
func (n *node) kill() bool {
	if n.process == nil {
		return false
	}
	n.process.End(os.Kill)
	if client := n.client.Swap(nil); client != nil {
		client.Close()
	}
	return n.process.Exit().Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

func (n *node) said() string {
	said, _ := os.ReadFile(n.log)
	return string(said[:min(len(said), 1500)])
}

// processes lists those that a life of the node has started, and that still run.
func (n *node) processes(life int) (found []string) {
	all, _ := os.ReadDir("/proc")
	for _, entry := range all {
		if pid, err := strconv.Atoi(entry.Name()); err != nil || pid == n.process.Pid {
			continue
		}
		if environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); bytes.Contains(environ, []byte(n.mark(life))) {
			command, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
			found = append(found, fmt.Sprintf("%s %q", entry.Name(), command))
		}
	}
	return found
}

func (n *node) call(ctx context.Context, method string, params, result any) error {
	client := n.client.Load()
	if client == nil {
		return controlplane.ErrLost
	}
	return client.Call(ctx, method, params, result)
}

// ask is a call that must succeed.
func ask[T any](n *node, method string, params any) (result T) {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), patience)
	defer cancel()
	if err := n.call(ctx, method, params, &result); err != nil {
		n.t.Fatalf("%s: %v", method, err)
	}
	return result
}

// runs returns them all, newest first.
func (n *node) runs() (all []messages.Run) {
	for filter := (messages.RunFilter{Limit: 1000}); ; filter.Before = all[len(all)-1].RunID {
		page := ask[controlplane.Runs](n, "runs.recent.list", filter).Runs
		if all = append(all, page...); len(page) == 0 {
			return all
		}
	}
}

func (n *node) idle() bool { return len(ask[controlplane.Runs](n, "runs.active.list", nil).Runs) == 0 }

// lastingAddress is below the ports that the system hands out, so that nothing
// takes it while its node is down.
func lastingAddress(t *testing.T) (address string) {
	await(t, "a free port", func() bool {
		address = fmt.Sprint("127.0.0.1:", 20000+rand.IntN(10000))
		listener, err := net.Listen("tcp", address)
		return err == nil && listener.Close() == nil
	})
	return address
}
