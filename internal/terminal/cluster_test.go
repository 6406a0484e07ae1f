package terminal

import (
	"strings"
	"testing"

	"lemon/messages"
)

func TestTheNodeListFitsItsTerminal(t *testing.T) {
	nodes := []messages.Node{
		{Name: "laptop", Status: messages.Online, Self: true, Address: "192.168.100.200:7946", Version: "v1.2.0"},
		{Name: "builder", Status: messages.Online, Address: "10.0.0.2:7946", Version: "v1.2.0-3-gabcdef0", Running: 2, RoundTripMs: 0.42, MayRunThere: true},
		{Name: "gpu", Status: messages.Offline, Address: "10.0.0.3:7946", LastSeenMs: 700_000, MayRunHere: true, Problem: "connection refused"},
	}
	wide, narrow := onTerminal(), onTerminal()
	wide.out.size = func() (int, int) { return 80, 24 }
	wide.Nodes(nodes)
	want(t, "stdout", &wide.stdout, `NODE     STATUS   ADDRESS               VERSION     SEEN  RUNS  PING   MAY RUN
laptop   online   192.168.100.200:7946  v1.2.0      -     0     -      (self)
builder  online   10.0.0.2:7946         v1.2.0-3-…  now   2     0.4ms  there
gpu      offline  10.0.0.3:7946         -           5m    -     -      here
  connection refused
`)
	narrow.Nodes(nodes[1:])
	want(t, "stdout", &narrow.stdout, `builder  online   10.0.0.2:7946
  version v1.2.0-3-…, 2 running, ping 0.4ms, may run: there
gpu      offline  10.0.0.3:7946
  last seen 5m, may run: here
  connection refused
`)
}

func TestADelegatedRunSaysFirstWhereItIsAndLastWhatItChanged(t *testing.T) {
	f := onTerminal()
	view := f.NewView(nil, nil)
	view.Dir = "/my src"
	workspace := &messages.Workspace{Node: "builder", Dir: "/my src", Model: "script:s", Branch: "main", Commit: "0123456789"}
	for range 2 {
		view.show(messages.Event{Type: messages.EventStarted, Run: &messages.Run{Node: "builder", Scripted: true}})
		view.show(messages.Event{Type: messages.EventWorkspace, Workspace: workspace})
	}
	workspace.EndCommit, workspace.Incomplete = "abcdef0123", true
	workspace.Changed = []messages.Change{{Path: "a\nb", Kind: "added"}, {Path: "c", Kind: "deleted"}}
	view.Finish(messages.Run{RunID: "run_1", SessionKey: "job", Node: "builder", Status: messages.Completed, Workspace: workspace})
	want(t, "stderr", &f.stderr, `→ on builder in /my src · main at 0123456 · script:s
scripted model: these replies are played from a file
at least 2 files changed on builder; the list is incomplete:
  added    a\nb
  deleted  c
builder is now at commit abcdef0
0ms · continue: lemon run -s job --node builder --cwd '/my src'
`)
}

func TestAFateStandsBesideTheReceiptAndIsNotTheAnswer(t *testing.T) {
	f := onPipes()
	run := messages.Run{
		RunID: "run_1", Node: "builder", Status: messages.OutcomeUnknown, EndedAtMs: 1,
		Error: messages.Errorf(messages.CodeLinkLost, "lost the link"),
	}
	f.NewView(nil, nil).Finish(run)
	want(t, "stderr", &f.stderr, "lemon: lost the link\n`lemon runs show run_1` will tell its fate once builder is back\n")

	f = onPipes()
	run.Fate = &messages.Fate{Status: messages.Completed, Answer: "All\ndone.", Workspace: &messages.Workspace{Node: "builder"}}
	f.NewView(nil, nil).Finish(run)
	want(t, "stdout", &f.stdout, "")
	want(t, "stderr", &f.stderr, `lemon: lost the link
builder has since told its fate: completed
  │ All
  │ done.
  no files changed on builder
`)
}

func TestAnotherNodeCannotDriveTheTerminal(t *testing.T) {
	const bad = "x\x1b[2J\r\a"
	failure, calls := &messages.Error{Code: bad, Message: bad}, []messages.Call{{Tool: bad, Summary: bad}}
	approval := messages.Approval{ApprovalID: bad, SessionKey: bad, Tool: bad, Action: bad, Cwd: bad, Node: bad}
	workspace := &messages.Workspace{
		Node: bad, Dir: bad, Model: bad, Branch: bad, Commit: bad, EndCommit: bad, Changed: []messages.Change{{Path: bad, Kind: bad}},
	}
	run := messages.Run{
		RunID: bad, SessionKey: bad, Status: bad, Answer: bad, Node: bad, From: bad, MergedInto: bad, Error: failure, UncertainCalls: calls,
		WaitingFor: &messages.Wait{Kind: bad, Approval: &approval}, Workspace: workspace,
		Fate: &messages.Fate{Status: bad, Answer: bad, Error: failure, UncertainCalls: calls, Workspace: workspace},
	}
	f := onTerminal()
	f.Run(run)
	f.Runs([]messages.Run{run})
	f.HandedOff(run)
	f.NewView(nil, nil).Finish(run)
	f.Approvals([]messages.Approval{approval})
	f.Grants([]messages.Grant{{Node: bad, Tool: bad}})
	f.Nodes([]messages.Node{{Name: bad, Status: bad, Problem: bad, Address: bad, Version: bad}})
	f.Joined(messages.NodeStatus{Name: bad}, bad, "")
	if screen := f.stdout.String() + f.stderr.String(); strings.ContainsAny(screen, "\x1b\r\a") {
		t.Errorf("the screen has %q", screen)
	}
}
