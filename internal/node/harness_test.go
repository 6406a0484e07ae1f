package node_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"lemon/internal/ai/aitest"
	"lemon/internal/controlplane"
	"lemon/internal/keeper"
	"lemon/internal/node"
	"lemon/messages"
)

// launch tells this program, executed again, to be a node.
type launch struct {
	Home, Cwd string
	// Temporary makes it a command that holds the home until it is signalled.
	Temporary bool
	// DieAt, if positive, is the commit at which it kills itself: before it, or After.
	DieAt int64
	After bool
	// Armed counts only the commits since the file "armed" is in Cwd.
	Armed bool
	// These are those of [node.Options].
	Name, Cluster, Invite string
}

const launchVariable = "NODE_TEST_LAUNCH"

func TestMain(m *testing.M) {
	keeper.Main()
	var l launch
	if json.Unmarshal([]byte(os.Getenv(launchVariable)), &l) != nil {
		os.Exit(m.Run())
	}
	if err := l.serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (l launch) serve() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	var commits atomic.Int64
	options := node.Options{Home: l.Home, Environ: os.Environ(), Cwd: l.Cwd, Listen: "127.0.0.1:0", Log: os.Stderr}
	options.Name, options.Cluster, options.Invite = l.Name, l.Cluster, l.Invite
	options.AroundCommit = func(commit func() error) error {
		if _, err := os.Stat(filepath.Join(l.Cwd, "armed")); l.Armed && err != nil {
			return commit()
		}
		if commits.Add(1) != l.DieAt {
			return commit()
		}
		if l.After {
			_ = commit()
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	if l.Temporary {
		link, err := node.Attach(ctx, options)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-link.Lost():
		}
		return link.Close(context.Background())
	}
	n, err := node.Start(ctx, options)
	if err != nil {
		return err
	}
	return n.Wait(ctx)
}

// home is one machine, with a model of its own.
type home struct {
	t        *testing.T
	dir, cwd string
	model    *aitest.Server
	network  network
}

// network is where a home's sockets are.
type network interface {
	// inside calls do there.
	inside(do func())
	// reach returns the address at which the test reaches one that is there.
	reach(url string) string
}

// ownNetwork is that of the test.
type ownNetwork struct{}

func (ownNetwork) inside(do func())        { do() }
func (ownNetwork) reach(url string) string { return url }

const modelKey = "key-that-must-stay-secret"

func newHome(t *testing.T, config string, answer func(aitest.Request) aitest.Reply) *home {
	t.Helper()
	return newHomeIn(t, t.TempDir(), config, answer)
}

func newHomeIn(t *testing.T, dir, config string, answer func(aitest.Request) aitest.Reply) *home {
	t.Helper()
	return newHomeOn(t, ownNetwork{}, dir, config, answer)
}

func newHomeOn(t *testing.T, network network, dir, config string, answer func(aitest.Request) aitest.Reply) *home {
	t.Helper()
	h := &home{t: t, dir: dir, cwd: t.TempDir(), network: network}
	network.inside(func() { h.model = aitest.Start(answer) })
	t.Cleanup(func() {
		h.model.Close()
		if refused := h.model.Refused(); len(refused) > 0 {
			t.Errorf("the model refused a history: %s", refused[0])
		}
		if log := h.log(); t.Failed() && log != "" {
			t.Logf("the node's log:\n%s", log)
		}
	})
	// The models here take a whole message for a command, so nothing is recalled into one.
	config = fmt.Sprintf("memory.auto_recall = false\n[defaults]\nmodel = 'mock:m'\n[providers.mock]\nbase_url = %q\napi_key = %q\n%s", h.model.URL, modelKey, config)
	must(t, os.WriteFile(filepath.Join(dir, "config.toml"), []byte(config), 0o600))
	return h
}

func (h *home) options() node.Options {
	return node.Options{Home: h.dir, Environ: []string{"PATH=" + os.Getenv("PATH")}, Cwd: h.cwd, Listen: "127.0.0.1:0"}
}

// read returns a file of the working directory, or "".
func (h *home) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(h.cwd, name))
	return string(data)
}

func (h *home) write(name string) { must(h.t, os.WriteFile(filepath.Join(h.cwd, name), nil, 0o600)) }

func (h *home) log() string {
	data, _ := os.ReadFile(filepath.Join(h.dir, "test.log"))
	return string(data)
}

// process is a node in a process of its own.
type process struct {
	*home
	*controlplane.Client // nil if it died before it was ready
	cmd                  *exec.Cmd
	exited               chan struct{}
}

// spawn returns when the node is ready or dead.
func (h *home) spawn(l launch, environ ...string) *process {
	h.t.Helper()
	l.Home, l.Cwd = h.dir, h.cwd
	spec, _ := json.Marshal(l)
	log, err := os.OpenFile(filepath.Join(h.dir, "test.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(h.t, err)
	defer log.Close()
	p := &process{home: h, cmd: exec.Command(os.Args[0]), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stderr = h.cwd, log
	p.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GORACE=halt_on_error=1 atexit_sleep_ms=0", launchVariable + "=" + string(spec)}, environ...)
	h.network.inside(func() { err = p.cmd.Start() })
	must(h.t, err)
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	h.t.Cleanup(func() {
		if p.kill(); p.Client != nil {
			p.Close()
		}
		if strings.Contains(h.log(), "DATA RACE") {
			h.t.Error("the node had a data race")
		}
	})
	eventually(h.t, "the node to be ready", func() bool {
		var endpoint node.Endpoint
		data, _ := os.ReadFile(filepath.Join(h.dir, "node.json"))
		if json.Unmarshal(data, &endpoint) == nil && endpoint.PID == p.cmd.Process.Pid && !p.dead() {
			p.Client, _ = controlplane.Dial(h.t.Context(), h.network.reach(endpoint.URL), endpoint.Token)
		}
		return p.Client != nil || p.dead()
	})
	return p
}

func (h *home) start(environ ...string) *process {
	h.t.Helper()
	return h.startAs(launch{}, environ...)
}

func (h *home) startAs(l launch, environ ...string) *process {
	h.t.Helper()
	p := h.spawn(l, environ...)
	if p.Client == nil {
		h.t.Fatal("the node did not start")
	}
	return p
}

func (p *process) dead() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) signal(signal syscall.Signal) { must(p.t, p.cmd.Process.Signal(signal)) }

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// caller is a client or a link.
type caller interface {
	Call(ctx context.Context, method string, params, result any) error
}

func try[R any](t *testing.T, node caller, method string, params any) (result R, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err = node.Call(ctx, method, params, &result)
	return result, err
}

func call[R any](t *testing.T, node caller, method string, params any) R {
	t.Helper()
	result, err := try[R](t, node, method, params)
	if err != nil {
		t.Fatalf("%s: %v", method, err)
	}
	return result
}

// submit sends a prompt whose tools need no approval.
func submit(t *testing.T, node caller, session, prompt string) string {
	t.Helper()
	return call[messages.Accepted](t, node, "chat.send", messages.Submit{SessionKey: session, Prompt: prompt, Approvals: messages.ApprovalsAllow}).RunID
}

func receipt(t *testing.T, node caller, id string) messages.Run {
	t.Helper()
	return call[messages.Run](t, node, "agent.wait", controlplane.RunRef{RunID: id})
}

// shell is a model that runs each prompt as a command, and answers with the result.
func shell(request aitest.Request) aitest.Reply {
	if result, ran := request.ToolResult(); ran {
		return aitest.Say(result)
	}
	_, command, _ := strings.Cut(request.Prompt(), "\n")
	return aitest.Call("bash", map[string]any{"command": command})
}

func fine(aitest.Request) aitest.Reply { return aitest.Say("fine") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if got, coded := errors.AsType[*messages.Error](err); !coded || got == nil || got.Code != code {
		t.Fatalf("got %v, want the code %s", err, code)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(time.Minute)
	for tick := time.Tick(2 * time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
