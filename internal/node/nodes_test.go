package node_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"lemon/internal/ai/aitest"
	"lemon/internal/controlplane"
	"lemon/messages"
)

const (
	// Tests that wait for a lease to run out have a short one. In the rest it is
	// so long that a busy machine cannot break a link.
	shortLeaseMs = 1500
	longLease    = "[cluster]\nlease_ms = 60000\n"
	yolo         = "[runtime.tools]\napproval_mode = 'yolo'\n"
	anyPort      = "127.0.0.1:0"

	// endless is a command that tells its process ID.
	endless = "echo $$ >> started; exec sleep 600"
	// latched is one that ends when the file "open" exists.
	latched = "echo $$ >> started; until [ -e open ]; do sleep 0.01; done; echo through"
)

var shortLease = fmt.Sprintf("[cluster]\nlease_ms = %d\n", shortLeaseMs)

// together runs subtests all at once. They mostly wait, so the number of cores,
// which bounds parallel tests, is no bound for them.
func together[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	t.Parallel()
	var all sync.WaitGroup
	for name, one := range cases {
		all.Go(func() { t.Run(name, func(t *testing.T) { test(t, one) }) })
	}
	all.Wait()
}

// found starts the first node, which is called laptop.
func (h *home) found() *process {
	h.t.Helper()
	return h.startAs(launch{Name: "laptop", Cluster: anyPort})
}

func (p *process) invite(name string, allow bool) (messages.Invite, error) {
	return try[messages.Invite](p.t, p, "node.invite", controlplane.Invitation{NodeRef: controlplane.NodeRef{Name: name}, Allow: allow})
}

// join returns once the first node and the new one see each other.
func (h *home) join(first *process, name string, allow bool) *process {
	h.t.Helper()
	invite, err := first.invite(name, allow)
	must(h.t, err)
	p := h.startAs(launch{Invite: invite.Code})
	first.sees(name, messages.Online)
	p.sees("laptop", messages.Online)
	return p
}

// pair starts a laptop whose model only says "fine", and a builder.
func pair(t *testing.T, laptopConfig, builderConfig string, answer func(aitest.Request) aitest.Reply) (laptop, builder *process) {
	t.Helper()
	laptop = newHome(t, longLease+laptopConfig, fine).found()
	return laptop, newHome(t, longLease+builderConfig, answer).join(laptop, "builder", false)
}

// restart starts the node of a process that has exited.
func (p *process) restart(l launch) *process {
	p.t.Helper()
	<-p.exited
	if next := p.spawn(l); next.Client != nil {
		return next
	}
	l.Cluster = anyPort // another test has been given its port meanwhile
	return p.startAs(l)
}

// freeze returns once every thread of the node has stopped.
func (p *process) freeze() {
	p.signal(syscall.SIGSTOP)
	var err error = syscall.EINTR
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(p.cmd.Process.Pid, nil, syscall.WUNTRACED, nil)
	}
	must(p.t, err)
}

// peer returns what the node lists for a name.
func (p *process) peer(name string) messages.Node {
	p.t.Helper()
	for _, node := range call[controlplane.Nodes](p.t, p, "node.list", nil).Nodes {
		if node.Name == name {
			return node
		}
	}
	return messages.Node{}
}

func (p *process) sees(name, status string) {
	p.t.Helper()
	eventually(p.t, fmt.Sprintf("%s to be listed as %q", name, status), func() bool { return p.peer(name).Status == status })
}

// onBuilder is a request whose tools need no approval.
func onBuilder(prompt string) messages.Submit {
	return messages.Submit{Node: "builder", SessionKey: "work", Prompt: prompt, Approvals: messages.ApprovalsAllow}
}

func (p *process) send(request messages.Submit) string {
	p.t.Helper()
	return call[messages.Accepted](p.t, p, "chat.send", request).RunID
}

func (p *process) handOff(request messages.Submit) controlplane.RunRef {
	p.t.Helper()
	accepted := call[messages.Accepted](p.t, p, "chat.send", controlplane.Send{Submit: request, Handoff: true})
	return controlplane.RunRef{RunID: accepted.RunID, At: controlplane.At{Node: accepted.Node}}
}

// do returns the receipt of a request.
func (p *process) do(request messages.Submit) messages.Run {
	p.t.Helper()
	return receipt(p.t, p, p.send(request))
}

func (p *process) show(id string) messages.Run {
	p.t.Helper()
	return call[messages.Run](p.t, p, "runs.get", controlplane.RunRef{RunID: id})
}

func (p *process) runs() []messages.Run {
	p.t.Helper()
	return call[controlplane.Runs](p.t, p, "runs.recent.list", messages.RunFilter{Limit: 1000}).Runs
}

// watch returns a channel of a run's events, which is closed after its receipt.
func (p *process) watch(ref controlplane.RunRef) <-chan messages.Event {
	events := make(chan messages.Event, 1000)
	go func() {
		defer close(events)
		_ = p.Stream(p.t.Context(), "runs.watch", ref, nil, func(item json.RawMessage) { // a failure shows as a missing event
			var event messages.Event
			if json.Unmarshal(item, &event) == nil {
				events <- event
			}
		})
	}()
	return events
}

// next skips to the next event of a type.
func next(t *testing.T, events <-chan messages.Event, kind messages.EventType) (event messages.Event) {
	t.Helper()
	eventually(t, "the event "+string(kind), func() bool {
		for event.Type != kind {
			var open bool
			select {
			case event, open = <-events:
			default:
				return false
			}
			if !open {
				t.Fatalf("the run ended without the event %s", kind)
			}
		}
		return true
	})
	return event
}

// command waits for an endless or a latched command, and returns its process ID.
func (h *home) command() int {
	h.t.Helper()
	eventually(h.t, "the command to start", func() bool { return strings.HasSuffix(h.read("started"), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(h.read("started")))
	if err != nil {
		h.t.Fatalf("the command ran more than once: %q", h.read("started"))
	}
	return pid
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

// fate waits for the fate beside a receipt, which must itself be as it was.
func (p *process) fate(was messages.Run) messages.Fate {
	p.t.Helper()
	var now messages.Run
	eventually(p.t, "the run's fate", func() bool {
		now = p.show(was.RunID)
		return now.Fate != nil
	})
	fate := *now.Fate
	if now.Fate, was.Fate = nil, nil; !reflect.DeepEqual(now, was) {
		p.t.Errorf("the receipt changed from %+v to %+v", was, now)
	}
	return fate
}

// wantReceipts checks that so many runs have ended, each once, and that none is left.
func (p *process) wantReceipts(count int) {
	p.t.Helper()
	type store struct{ Receipts, ConversationsWithWork int }
	var got store
	eventually(p.t, "the node to be idle", func() bool {
		got = call[store](p.t, p, "actor.inspect", controlplane.ActorRef{Address: "store"})
		return got.ConversationsWithWork == 0
	})
	if got.Receipts != count {
		p.t.Errorf("there are %d receipts, want %d", got.Receipts, count)
	}
}

// wantRun checks a run's status, and that its answer or error has some words.
func wantRun(t *testing.T, run messages.Run, status messages.Status, words string) {
	t.Helper()
	if run.Status != status || !strings.Contains(fmt.Sprint(run.Answer, run.Error), words) {
		t.Fatalf("got %s with the answer %q and the error %v, want %s with %q", run.Status, run.Answer, run.Error, status, words)
	}
}
