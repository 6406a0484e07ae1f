package actors

import (
	"strings"
	"testing"

	"lemon/messages"
)

// command is a call of bash that starts the programs between semicolons.
func command(line string) messages.Approval {
	ask := messages.Approval{CallID: "call", Tool: "bash", Action: line, Digest: line, Executes: true}
	for program := range strings.SplitSeq(line, ";") {
		ask.Commands = append(ask.Commands, strings.Fields(program))
	}
	return ask
}

func TestCovers(t *testing.T) {
	type grants = []messages.Grant
	prefix := func(words ...string) messages.Grant { return messages.Grant{Tool: "bash", Prefix: words} }
	opaque, edit := messages.Approval{Tool: "bash", Digest: "git $x", Executes: true}, messages.Approval{Tool: "edit", Digest: "a"}
	for _, c := range []struct {
		name   string
		grants grants
		ask    messages.Approval
		want   bool
	}{
		{"no grant", nil, command("ls"), false},
		{"the exact call", grants{{Tool: "bash", Digest: "git $x"}}, opaque, true},
		{"another call", grants{{Tool: "edit", Digest: "b"}}, edit, false},
		{"another tool", grants{{Tool: "write"}, {Tool: "write", Digest: "a"}}, edit, false},
		{"any edit", grants{{Tool: "edit"}}, edit, true},
		{"never any command", grants{{Tool: "bash"}}, command("ls"), false},
		{"nor one without a digest", grants{{Tool: "bash"}}, messages.Approval{Tool: "bash", Executes: true}, false},
		{"a prefix", grants{prefix("git", "log")}, command("git log -3"), true},
		{"a prefix is whole words", grants{prefix("git")}, command("gitk"), false},
		{"a prefix longer than the command", grants{prefix("git", "log")}, command("git"), false},
		{"one command of two", grants{prefix("git")}, command("git log; rm x"), false},
		{"two prefixes together", grants{prefix("git"), prefix("wc")}, command("git log; wc"), true},
		{"a call that is no plain command", grants{prefix("git")}, opaque, false},
	} {
		if got := covers(c.grants, c.ask); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestAGrantReachesAsFarAsItsScope(t *testing.T) {
	others := []messages.Submit{{SessionKey: "a"}, {SessionKey: "ab"}, {SessionKey: "c", AgentID: "other"}}
	for reach, decision := range []messages.Decision{messages.ApproveOnce, messages.ApproveSession, messages.ApproveAgent, messages.ApproveGlobal} {
		t.Run(string(decision), func(t *testing.T) {
			r := start(t)
			first := r.begin("a")
			pending, verdict := first.ask(command("git log"))
			must(r.Decide(messages.Decide{ApprovalID: pending.ApprovalID, Decision: decision, Prefix: when(reach > 0, "git")}))
			r.equal(receive(r, verdict), "")
			first.finish("done")
			r.reboot()

			covered := func(want int) {
				t.Helper()
				for i, request := range others {
					request.Prompt, request.Approvals = "hello", messages.ApprovalsDeny
					h := r.next(r.submit(request).RunID)
					r.equal(must(h.Approve(h.ctx, command("git status"))), when(i >= want, refusedUnasked))
					h.finish("done")
				}
			}
			covered(reach)
			for _, grant := range must(r.Grants()) {
				r.ok(r.Revoke(grant.GrantID))
				r.refused(r.Revoke(grant.GrantID), messages.CodeNotFound)
			}
			covered(0)
		})
	}
}

func TestABadDecisionLeavesTheApprovalPending(t *testing.T) {
	r := start(t)
	pending, _ := r.begin("a").ask(command("git log"))
	for _, decision := range []messages.Decide{
		{Decision: "maybe"},
		{Decision: messages.ApproveOnce, Prefix: "git"},
		{Decision: messages.ApproveGlobal, AnyAction: true},
		{Decision: messages.ApproveGlobal, Prefix: "rm"},
	} {
		decision.ApprovalID = pending.ApprovalID
		r.refused(errOf(r.Decide(decision)), messages.CodeInvalidMessage)
	}
	r.equal(must(r.Approvals()), []messages.Approval{pending})
	r.equal(must(r.Grants()), []messages.Grant{})
}
