package actors

import (
	"context"
	"slices"
	"strings"
	"testing"

	"lemon/messages"
)

func TestAskRefusesByName(t *testing.T) {
	r := start(t)
	run := "run/" + r.begin("a").ID
	for _, c := range []struct {
		address string
		message any
		code    string
	}{
		{"nobody", messages.Inspect{}, messages.CodeInvalidAddress},
		{"coordinator/", messages.Inspect{}, messages.CodeInvalidAddress},
		{"scheduler/a", messages.Inspect{}, messages.CodeInvalidAddress},
		{"conversation/a", messages.Inspect{}, messages.CodeInvalidAddress},
		{"session/b", messages.Inspect{}, messages.CodeNotFound},
		{"run/run_0", messages.Inspect{}, messages.CodeNotFound},
		{"worker/a", messages.Submit{Prompt: "hi"}, messages.CodeInvalidMessage},
		{"coordinator/a", messages.Submit{Prompt: "hi", SessionKey: "b"}, messages.CodeInvalidMessage},
		{"coordinator/a", nil, messages.CodeInvalidMessage},
		{run, attempted{}, messages.CodeInvalidMessage},
		{run, messages.Cancel{RunID: "run_0"}, messages.CodeInvalidMessage},
		{run, messages.Decide{Decision: messages.Deny}, messages.CodeConflict},
	} {
		if got := messages.AsError(errOf(r.Ask(r.ctx, c.address, c.message))); got == nil || got.Code != c.code {
			t.Errorf("%T to %s: got %#v, want %s", c.message, c.address, got, c.code)
		}
	}
	for address, code := range map[string]string{"nobody": messages.CodeInvalidAddress, "node": messages.CodeInvalidAddress, "worker/b": messages.CodeNotFound} {
		r.refused(r.Kill(r.ctx, address), code)
	}
	r.refused(r.Trace(r.ctx, "nobody", nil), messages.CodeInvalidAddress)
	r.equal(r.Tree().Restarts, 0)
}

func TestInspectShowsTheWorkInHand(t *testing.T) {
	r := start(t)
	h := r.next(must(r.Ask(r.ctx, "coordinator/a/b", messages.Submit{Prompt: "hi"})).(messages.Accepted).RunID)
	steer := r.send("a/b", messages.Steer, "left")
	inspect := func(kind string) any { return must(r.Ask(r.ctx, h.address(kind), messages.Inspect{})) }
	r.equal(inspect(coordinatorKind), coordinatorState{
		SessionKey: "a/b",
		Active:     &entryState{RunID: h.ID, QueueMode: messages.Collect, State: "started"},
		Backlog:    []entryState{{RunID: steer, QueueMode: messages.Steer, State: "injecting"}},
	})
	r.equal([]any{inspect(workerKind).(workerState).RunID, inspect(sessionKind).(sessionState).LockedBy, inspect(runKind).(runState).Epoch}, []any{h.ID, h.ID, 1})
	r.equal(addresses(r.Tree()), []string{
		"node", "store", "bus", "scheduler", "conversations", "conversation/a/b", "coordinator/a/b", "worker/a/b", "session/a/b", "run/" + h.ID, "recovery",
	})
	must(r.Ask(r.ctx, h.address(runKind), messages.Cancel{}))
	r.ended(h.ID, messages.Cancelled, messages.CodeCancelled)
	r.equal(inspect(runKind).(runState).Status, messages.Cancelled)
}

func TestTraceFollowsAnActorThroughRestarts(t *testing.T) {
	r := start(t)
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	traces, ended := make(chan messages.Trace, 100), make(chan error, 1)
	go func() { ended <- r.Trace(ctx, "coordinator/a", func(trace messages.Trace) { traces <- trace }) }()
	r.equal(receive(r, traces).Event, "listening")
	id := r.send("a", "", "hello")
	r.kill("coordinator/a")
	var seen []string
	for !slices.Contains(seen, "restarted") {
		if trace := receive(r, traces); trace.Event != "handled" {
			seen = append(seen, trace.Event)
		} else if trace.Type == "Submit" && strings.Contains(string(trace.Message), "hello") && strings.Contains(string(trace.Reply), id) {
			seen = append(seen, trace.Type)
		}
	}
	r.equal(seen, []string{"started", "Submit", "exited", "restarted"})
	cancel()
	r.equal(receive(r, ended), context.Canceled)
}

func TestRunsAreListedNewestFirst(t *testing.T) {
	r := start(t)
	one, two, three := r.begin("a").finish("1").RunID, r.begin("b").ID, r.begin("a").ID
	for filter, want := range map[messages.RunFilter][]string{
		{}:                            {three, two, one},
		{Limit: 1, Before: three}:     {two},
		{SessionKey: "a"}:             {three, one},
		{Active: true}:                {three, two},
		{Active: true, Before: three}: {two},
		{Cwd: "/elsewhere"}:           nil,
	} {
		var got []string
		for _, run := range must(r.Runs(filter)) {
			got = append(got, run.RunID)
		}
		r.equal(got, want)
	}
	r.refused(errOf(r.Runs(messages.RunFilter{Before: "run_0"})), messages.CodeNotFound)
}
