package node_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"lemon/internal/ai/aitest"
	"lemon/internal/controlplane"
	"lemon/internal/node"
	"lemon/messages"
)

// gated is a command that notes its start, and ends when the test says.
const gated = "echo x >> began; until [ -e open ]; do sleep 0.01; done; echo x >> ended"

func attach(t *testing.T, options node.Options) *node.Link {
	t.Helper()
	link, err := node.Attach(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, link.Close(t.Context())) })
	return link
}

func (h *home) await(file string) {
	h.t.Helper()
	eventually(h.t, file, func() bool { return h.read(file) != "" })
}

func TestKill9EndsTheCommandsAndTheRunGoesOn(t *testing.T) {
	t.Parallel()
	h := newHome(t, "", shell)
	first := h.start()
	id := submit(t, first, "work", "(sh -c 'echo $$ > pid; exec sleep 600' &); "+gated)
	h.await("began")
	h.await("pid")
	first.kill()

	second := h.start()
	pid, _ := strconv.Atoi(strings.TrimSpace(h.read("pid")))
	if syscall.Kill(pid, 0) == nil {
		t.Error("a grandchild is alive under the next node")
	}
	run := receipt(t, second, id)
	if run.Status != messages.Completed || len(run.UncertainCalls) != 1 || !strings.HasPrefix(run.Answer, "outcome unknown") || h.read("began") != "x\n" {
		t.Errorf("the run is %+v, and began %q", run, h.read("began"))
	}
}

func TestSIGTERMLetsAToolFinishAndLeavesTheRest(t *testing.T) {
	t.Parallel()
	h := newHome(t, "", shell)
	first := h.start()
	ids := []string{submit(t, first, "work", gated), submit(t, first, "work", "echo next")}
	h.await("began")
	first.signal(syscall.SIGTERM)
	<-first.Lost()
	h.write("open")
	if <-first.exited; first.cmd.ProcessState.ExitCode() != 0 || h.read("ended") == "" {
		t.Fatalf("the node %v, and the command wrote %q", first.cmd.ProcessState, h.read("ended"))
	}
	if _, err := os.Stat(filepath.Join(h.dir, "node.json")); err == nil {
		t.Error("node.json is left")
	}
	second := h.start()
	for _, id := range ids {
		if run := receipt(t, second, id); run.Status != messages.Completed || len(run.UncertainCalls) > 0 || h.read("began") != "x\n" {
			t.Errorf("the run is %+v, and began %q", run, h.read("began"))
		}
	}
}

func TestSIGTERMGivesUpOnAToolInTime(t *testing.T) {
	t.Parallel()
	h := newHome(t, "[gateway]\ndrain_timeout_ms = 1", shell)
	first := h.start()
	id := submit(t, first, "work", gated)
	h.await("began")
	pid, err := node.Stop(t.Context(), h.options())
	if must(t, err); pid != first.cmd.Process.Pid {
		t.Errorf("stopped %d, want %d", pid, first.cmd.Process.Pid)
	}
	if run := receipt(t, h.start(), id); run.Status != messages.Completed || len(run.UncertainCalls) != 1 {
		t.Errorf("the run is %+v", run)
	}
}

func TestATemporaryNodeServesOthersUntilTheyFinish(t *testing.T) {
	t.Parallel()
	h := newHome(t, "", shell)
	first := h.spawn(launch{Temporary: true})
	first.Close()
	_, err := node.Connect(t.Context(), h.options())
	wantCode(t, err, messages.CodeNoNode)

	link, err := node.Attach(t.Context(), h.options())
	must(t, err)
	id := submit(t, link, "work", gated)
	first.signal(syscall.SIGTERM) // its own work is done
	h.write("open")
	if run := receipt(t, link, id); run.Status != messages.Completed || link.Endpoint().PID != first.cmd.Process.Pid {
		t.Errorf("the run is %+v, on process %d", run, link.Endpoint().PID)
	}
	must(t, link.Close(t.Context()))
	<-first.exited
}

func TestANodeTakesOverFromACommandInMidRun(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 1)
	h := newHome(t, "", func(aitest.Request) aitest.Reply {
		select {
		case asked <- struct{}{}:
			return aitest.Drip(nil)
		default:
			return aitest.Say("from the node")
		}
	})
	link := attach(t, h.options())
	id := submit(t, link, "work", "hello")
	eventually(t, "the model call", func() bool { return len(asked) == 1 })
	ended := make(chan messages.Run)
	go func() {
		run, _ := try[messages.Run](t, link, "agent.wait", controlplane.RunRef{RunID: id})
		ended <- run
	}()
	lasting := h.start()
	if run := <-ended; run.Answer != "from the node" || link.Endpoint().PID != lasting.cmd.Process.Pid {
		t.Errorf("the run is %+v, on process %d", run, link.Endpoint().PID)
	}
}

func TestTheRunOfAKilledCommandIsNotResumed(t *testing.T) {
	t.Parallel()
	h := newHome(t, "", shell)
	command := h.spawn(launch{Temporary: true})
	id := submit(t, command, "work", gated)
	h.await("began")
	command.kill()

	link := attach(t, h.options())
	if run := receipt(t, link, submit(t, link, "work", "echo next")); !strings.Contains(run.Answer, "next") {
		t.Errorf("the next run is %+v", run)
	}
	run := receipt(t, link, id)
	if wantCode(t, run.Error, messages.CodeAbandoned); run.Status != messages.Cancelled || len(run.UncertainCalls) != 1 {
		t.Errorf("the run is %+v", run)
	}
}

func TestATemporaryNodeRecoversOnlyWhatItIsAskedAbout(t *testing.T) {
	t.Parallel()
	h := newHome(t, "[gateway]\nmax_concurrent_runs = 1", shell)
	lasting := h.start()
	submit(t, lasting, "blocker", gated)
	h.await("began")
	wanted, other := submit(t, lasting, "wanted", "echo a"), submit(t, lasting, "other", "echo b")
	lasting.kill()

	link := attach(t, h.options())
	if run := receipt(t, link, wanted); run.Status != messages.Completed {
		t.Errorf("the run is %+v", run)
	}
	if run := call[messages.Run](t, link, "runs.get", controlplane.RunRef{RunID: other}); run.Status != messages.Queued {
		t.Errorf("the other run is %s", run.Status)
	}
}

func TestARefusedStartLeavesTheHomeAsItWas(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	h := newHome(t, "", fine)
	for code, edits := range map[string][]func(*node.Options){
		messages.CodeAddressInUse: {func(o *node.Options) { o.Listen = taken.Addr().String() }},
		messages.CodeUsage: {
			func(o *node.Options) { o.Listen = "0.0.0.0:0" },
			func(o *node.Options) { o.Listen = "4040" },
			func(o *node.Options) { o.Name = "local" },
			func(o *node.Options) { o.Name = "two words" },
			func(o *node.Options) { o.Cwd = filepath.Join(h.cwd, "missing") },
		},
	} {
		for _, edit := range edits {
			options := h.options()
			edit(&options)
			_, err := node.Start(t.Context(), options)
			wantCode(t, err, code)
		}
	}
	running := h.start()
	_, err = node.Start(t.Context(), h.options())
	wantCode(t, err, messages.CodeNodeRunning)
	if run := receipt(t, attach(t, h.options()), submit(t, running, "work", "hello")); run.Answer != "fine" {
		t.Errorf("the run is %+v", run)
	}
}

func TestNameAndDirectoryAreRemembered(t *testing.T) {
	t.Parallel()
	h := newHome(t, "", fine)
	named, bare := h.options(), h.options()
	named.Name, bare.Cwd = "builder", ""
	for _, options := range []node.Options{named, bare} {
		n, err := node.Start(t.Context(), options)
		must(t, err)
		if status := n.Status(); status.Name != "builder" || status.Cwd != h.cwd || !status.Ready {
			t.Errorf("the status is %+v", status)
		}
		if info, err := os.Stat(filepath.Join(h.dir, "node.json")); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("node.json: %v, %v", info, err)
		}
		over, end := context.WithCancel(t.Context())
		end()
		must(t, n.Wait(over))
	}
}

func TestKeysAndPromptsStayOutOfCommandsAndLogs(t *testing.T) {
	t.Parallel()
	secrets := []string{modelKey, "sk-from-the-environment", "token-of-the-operator"}
	h := newHome(t, "[logging]\nlevel = 'debug'", func(request aitest.Request) aitest.Reply {
		if strings.Contains(request.Prompt(), "refuse") {
			return aitest.Refuse(400, "cannot take "+request.Prompt()+" from "+request.Authorization)
		}
		return shell(request)
	})
	p := h.start("OPENAI_API_KEY="+secrets[1], "LEMON_CONTROL_PLANE_OPERATOR_TOKEN="+secrets[2], "HARMLESS=kept")
	run := receipt(t, p, submit(t, p, "work", fmt.Sprintf("env > env; cat env %s/config.toml # private words", h.dir)))
	refused := receipt(t, p, submit(t, p, "work", "refuse these private words"))
	if !strings.Contains(run.Answer, "HARMLESS=kept") || refused.Status != messages.Failed {
		t.Fatalf("the runs are %+v and %+v", run, refused)
	}
	eventually(t, "the log of the run", func() bool { return strings.Contains(h.log(), `"message":"failed"`) })
	for _, secret := range secrets {
		if all := h.read("env") + run.Answer + refused.Error.Message + h.log(); strings.Contains(all, secret) {
			t.Errorf("%s is in:\n%s", secret, all)
		}
	}
	if strings.Contains(h.log(), "private words") {
		t.Error("a prompt is in the log")
	}
}

func TestTheRootGivingUpIsAFailure(t *testing.T) {
	t.Parallel()
	n, err := node.Start(t.Context(), newHome(t, "", fine).options())
	must(t, err)
	n.BreakListener(t)
	wantCode(t, n.Wait(t.Context()), messages.CodeInternal)
}
