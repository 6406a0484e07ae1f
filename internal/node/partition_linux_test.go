package node_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"lemon/internal/ai/aitest"
	"lemon/internal/controlplane"
	"lemon/messages"
)

// The addresses exist only in the namespaces, which have no way out.
const (
	laptopIP  = "192.0.2.1"
	builderIP = "192.0.2.2"
	movedIP   = "192.0.2.3"
)

// namespace is a [network] of the test's own making.
type namespace struct {
	t    *testing.T
	name string
}

func newNamespace(t *testing.T) namespace {
	t.Helper()
	for _, program := range []string{"ip", "nft"} {
		if _, err := exec.LookPath(program); err != nil || os.Geteuid() != 0 {
			t.Skip("network namespaces need root, iproute2 and nftables")
		}
	}
	n := namespace{t, "lemon-test-" + strings.ToLower(rand.Text()[:10])}
	if output, err := exec.Command("ip", "netns", "add", n.name).CombinedOutput(); err != nil {
		t.Skipf("this machine cannot make a network namespace: %s", output)
	}
	t.Cleanup(func() { must(t, exec.Command("ip", "netns", "delete", n.name).Run()) })
	n.run("ip link set lo up")
	return n
}

// run executes command lines in the namespace.
func (n namespace) run(lines ...string) {
	n.t.Helper()
	for _, line := range lines {
		if output, err := exec.Command("ip", append([]string{"netns", "exec", n.name}, strings.Fields(line)...)...).CombinedOutput(); err != nil {
			n.t.Fatalf("%s: %v: %s", line, err, output)
		}
	}
}

func (n namespace) inside(do func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // for good, so that the thread ends with the goroutine
		file, err := os.Open("/run/netns/" + n.name)
		if err == nil {
			defer file.Close()
			err = unix.Setns(int(file.Fd()), unix.CLONE_NEWNET)
		}
		if err != nil {
			panic(err) // do must not run anywhere else
		}
		do()
	}()
	<-done
}

// reach relays one connection into the namespace.
func (n namespace) reach(url string) string {
	var far net.Conn
	var err error
	n.inside(func() { far, err = net.Dial("tcp", strings.TrimPrefix(url, "http://")) })
	must(n.t, err)
	listener, err := net.Listen("tcp", anyPort)
	must(n.t, err)
	n.t.Cleanup(func() { _, _ = listener.Close(), far.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either way the connection is over
		_ = to.Close()
	}
	go func() {
		if near, err := listener.Accept(); err == nil {
			go pipe(near, far)
			pipe(far, near)
		}
	}()
	return "http://" + listener.Addr().String()
}

// drop loses the arriving packets that match, without a word to their sender.
func (n namespace) drop(match string) {
	n.run("nft add table inet fault", "nft add chain inet fault in { type filter hook input priority 0 ; }",
		"nft add rule inet fault in iifname wire "+match+" drop")
}

func (n namespace) heal() { n.run("nft flush ruleset") }

// wired is two machines and the cable between them.
type wired struct {
	outage
	near, far namespace // the laptop's and the builder's
}

func newWired(t *testing.T, lease string, answer func(aitest.Request) aitest.Reply) *wired {
	t.Helper()
	w := &wired{outage: outage{t: t}, near: newNamespace(t), far: newNamespace(t)}
	w.near.run("ip link add wire type veth peer name wire netns "+w.far.name, "ip address add "+laptopIP+"/24 dev wire", "ip link set wire up")
	w.far.run("ip address add "+builderIP+"/24 dev wire", "ip link set wire up")
	w.laptop = newHomeOn(t, w.near, t.TempDir(), lease, w.probe).startAs(launch{Name: "laptop", Cluster: laptopIP + ":7946"})
	w.builder = newHomeOn(t, w.far, t.TempDir(), lease, answer).join(w.laptop, "builder", false)
	if address := w.laptop.peer("builder").Address; address != builderIP+":7946" {
		t.Fatalf("the builder chose the address %s", address)
	}
	return w
}

func (w *wired) partition(deaf ...namespace) messages.Run {
	for _, side := range deaf {
		side.drop("")
		defer side.heal()
	}
	return w.unknown()
}

func TestADelegatedRunFailsClosedWhenTheNetworkDoes(t *testing.T) {
	together(t, map[string]func(*wired) messages.Run{
		"a full partition":              func(w *wired) messages.Run { return w.partition(w.near, w.far) },
		"the source hears nothing":      func(w *wired) messages.Run { return w.partition(w.near) },
		"the destination hears nothing": func(w *wired) messages.Run { return w.partition(w.far) },
		"the source restarts unseen, and leaves a stale link": func(w *wired) messages.Run {
			w.far.drop("")
			w.laptop.kill()
			w.laptop = w.laptop.restart(launch{})
			w.far.heal()
			return w.unknown()
		},
		"the destination's address changes": func(w *wired) messages.Run {
			w.far.run("ip address flush dev wire", "ip address add "+movedIP+"/24 dev wire")
			run := w.unknown()
			eventually(w.t, "the new address to be listed", func() bool { return w.laptop.peer("builder").Address == movedIP+":7946" })
			return run
		},
	}, func(t *testing.T, fault func(*wired) messages.Run) {
		w := newWired(t, shortLease, shell)
		w.begin()
		w.mended(fault(w))
	})
}

func TestNothingRunsTwiceOrOverlapsWhenAFifthOfThePacketsAreLost(t *testing.T) {
	t.Parallel()
	w := newWired(t, shortLease, shell)
	for _, side := range []namespace{w.near, w.far} {
		side.drop("numgen random mod 5 0")
	}
	var receipts []messages.Run
	for round := range 8 {
		// A command that finds the last one alive leaves a second mark.
		command := fmt.Sprintf("kill -0 $(cat last) && echo '<%d>' >> effects; echo $$ > last; echo '<%[1]d>' >> effects; sleep 0.1", round)
		accepted, err := try[messages.Accepted](t, w.laptop, "chat.send", onBuilder(command))
		if err != nil {
			wantCode(t, err, messages.CodeNodeOffline)
			break
		}
		receipts = append(receipts, receipt(t, w.laptop, accepted.RunID))
	}
	w.near.heal()
	w.far.heal()
	for round, run := range receipts {
		status := run.Status
		if status == messages.OutcomeUnknown {
			status = w.laptop.fate(run).Status
		}
		effects := strings.Count(w.builder.read("effects"), fmt.Sprintf("<%d>", round))
		if effects > 1 || effects == 0 && status == messages.Completed || effects == 1 && status == messages.Failed {
			t.Errorf("round %d had %d effects, and is %s there and %+v here", round, effects, status, run)
		}
	}
	if w.laptop.wantReceipts(len(receipts)); len(receipts) == 0 || len(w.laptop.model.Requests()) > 0 {
		t.Errorf("%d runs were accepted, and the laptop's model was asked %d times", len(receipts), len(w.laptop.model.Requests()))
	}
	eventually(t, "the builder to be idle", func() bool {
		return len(call[controlplane.Runs](t, w.builder, "runs.active.list", nil).Runs) == 0
	})
}
