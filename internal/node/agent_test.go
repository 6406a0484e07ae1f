package node_test

import (
	"bytes"
	"strings"
	"testing"

	"lemon/internal/ai/aitest"
	"lemon/internal/controlplane"
	"lemon/messages"
)

// manager is a model that gives each prompt to the builder, and answers with the
// result. Asked "who", it lists the nodes.
func manager(request aitest.Request) aitest.Reply {
	_, task, _ := strings.Cut(request.Prompt(), "\n")
	if result, ran := request.ToolResult(); ran {
		return aitest.Say(result)
	} else if task == "who" {
		return aitest.Call("nodes", map[string]any{})
	}
	return aitest.Call("agent", map[string]any{"node": "builder", "prompt": task, "continue_session": strings.HasSuffix(task, "# continued")})
}

// managed starts a laptop that has one slot, which a parent must lend to its child.
func managed(t *testing.T) (laptop, builder *process) {
	t.Helper()
	laptop = newHome(t, longLease+"[gateway]\nmax_concurrent_runs = 1\n", manager).found()
	return laptop, newHome(t, longLease+yolo, shell).join(laptop, "builder", true)
}

func TestTheAgentToolReportsWhatAnotherNodeDid(t *testing.T) {
	t.Parallel()
	laptop, builder := managed(t)
	wantRun(t, receipt(t, laptop, submit(t, laptop, "work", "who")), messages.Completed, "builder: online")
	run := receipt(t, laptop, submit(t, laptop, "work", "echo built | tee out"))
	for _, words := range []string{"built", "Ran on builder in " + builder.cwd, "added out"} {
		wantRun(t, run, messages.Completed, words)
	}
	for _, task := range []string{"echo one # continued", "echo two # continued"} {
		receipt(t, laptop, submit(t, laptop, "work", task))
	}
	asked := builder.model.Requests()
	if history := asked[len(asked)-1].Transcript(); !strings.Contains(history, "echo one") || strings.Contains(history, "echo built") {
		t.Errorf("the continued session has the history %q", history)
	}
}

func TestAChildHasNoMoreRightsThanItsParent(t *testing.T) {
	t.Parallel()
	laptop, builder := managed(t)
	parent := messages.Submit{Prompt: "echo ran | tee effects", Approvals: messages.ApprovalsAllow, ToolPolicy: messages.ToolPolicy{Deny: []string{"bash"}}}
	wantRun(t, laptop.do(parent), messages.Completed, "the tool policy does not allow bash")

	// The laptop's mode is ask, so the parent's watcher is asked for both calls.
	id := laptop.send(messages.Submit{Prompt: parent.Prompt})
	events := laptop.watch(controlplane.RunRef{RunID: id})
	laptop.decide(*next(t, events, messages.EventApprovalRequested).Approval, messages.ApproveOnce)
	asked := next(t, events, messages.EventApprovalRequested).Approval
	if asked.Node != "builder" || asked.Action != parent.Prompt || builder.read("effects") != "" {
		t.Errorf("the child asks %+v, after the effects %q", asked, builder.read("effects"))
	}
	// So is one who comes later.
	if late := next(t, laptop.watch(controlplane.RunRef{RunID: id}), messages.EventApprovalRequested).Approval; late.ApprovalID != asked.ApprovalID {
		t.Errorf("a late watcher is asked %+v", late)
	}
	laptop.decide(*asked, messages.ApproveOnce)
	wantRun(t, receipt(t, laptop, id), messages.Completed, "added effects")
}

func TestAChildsApprovalGoesWithTheChild(t *testing.T) {
	t.Parallel()
	laptop, builder := managed(t)
	id := laptop.send(messages.Submit{Prompt: "true"})
	events := laptop.watch(controlplane.RunRef{RunID: id})
	laptop.decide(*next(t, events, messages.EventApprovalRequested).Approval, messages.ApproveOnce)
	asked := next(t, events, messages.EventApprovalRequested).Approval
	builder.kill()
	if event := next(t, events, messages.EventApprovalResolved); event.Approval.ApprovalID != asked.ApprovalID || event.Decision != messages.Deny {
		t.Errorf("the parent's watcher is told %+v", event)
	}
}

func TestCancellingAParentStopsItsChildFirst(t *testing.T) {
	t.Parallel()
	laptop, builder := managed(t)
	id := submit(t, laptop, "work", endless)
	pid := builder.command()
	call[controlplane.Aborted](t, laptop, "chat.abort", messages.Cancel{RunID: id})
	if wantRun(t, receipt(t, laptop, id), messages.Cancelled, ""); alive(pid) {
		t.Error("the child's command outlived the parent")
	}
	laptop.wantReceipts(2)
	wantRun(t, receipt(t, laptop, submit(t, laptop, "work", "echo again")), messages.Completed, "again")
}

func TestAChildThatIsLostIsAnUncertainCall(t *testing.T) {
	together(t, map[string]bool{"with its node": false, "with its parent's": true}, func(t *testing.T, parentDies bool) {
		laptop, builder := managed(t)
		id := submit(t, laptop, "work", endless)
		pid := builder.command()
		if parentDies {
			laptop.kill()
			laptop = laptop.restart(launch{})
		} else {
			builder.kill()
		}
		run := receipt(t, laptop, id)
		if wantRun(t, run, messages.Completed, "unknown"); len(run.UncertainCalls) != 1 || run.UncertainCalls[0].Tool != "agent" {
			t.Errorf("the uncertain calls are %v", run.UncertainCalls)
		}
		laptop.wantReceipts(2)
		eventually(t, "the command to be killed", func() bool { return !alive(pid) })
		builder.command()
	})
}

func TestARunForAnotherNodeCannotDelegateOnward(t *testing.T) {
	t.Parallel()
	laptop, builder := managed(t)
	back := messages.Submit{Node: "laptop", Prompt: "true", Approvals: messages.ApprovalsAllow}
	wantRun(t, builder.do(back), messages.Completed, `there is no tool "agent"`)
	wantRun(t, call[messages.Run](t, builder, "agent.wait", builder.handOff(back)), messages.Completed, `there is no tool "agent"`)
	if bytes.Contains(laptop.model.Requests()[0].Body, []byte(`"name":"nodes"`)) || len(builder.model.Requests()) > 0 {
		t.Error("the run was offered other nodes, or reached one")
	}
}
