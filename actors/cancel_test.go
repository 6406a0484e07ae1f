package actors

import (
	"testing"

	"lemon/messages"
)

func TestCancelInTheBacklogSparesTheRest(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	queued, steer := r.send("a", "", "queued"), r.send("a", messages.Steer, "steer")
	merged := r.followups("a", "one", "two", "three", "four")
	for _, id := range []string{queued, steer, merged[1], merged[3]} {
		r.cancels(messages.Cancel{RunID: id}, id)
	}
	r.equal(must(h.Steering()), []string(nil))
	h.finish("1")
	r.equal(r.next(merged[2]).Request.Prompt, "one\nthree")
	r.cancels(messages.Cancel{RunID: h.ID})
}

func TestCancelWhileWaitingForASlot(t *testing.T) {
	r := start(t, oneSlot)
	h := r.begin("a")
	waiting, behind := r.send("b", "", "one"), r.send("b", "", "two")
	r.slots([]string{h.ID}, waiting)
	r.cancels(messages.Cancel{RunID: waiting}, waiting)
	r.slots([]string{h.ID}, behind)
}

func TestCancelOfARunningRunListsItsOpenCalls(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	calls := []messages.Call{{ID: "1", Tool: "bash"}}
	r.ok(h.Commit(Step{Begin: calls}))
	rider := r.send("a", messages.Steer, "left")
	h.steered("left")
	queued := r.send("a", "", "later")
	r.cancels(messages.Cancel{RunID: rider}, h.ID, rider)
	r.equal(must(r.Run(h.ID)).UncertainCalls, calls)
	r.next(queued)
	r.cancels(messages.Cancel{SessionKey: "a"}, queued)
}

func TestCancelAll(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	r.cancels(messages.Cancel{SessionKey: "a", All: true}, append([]string{h.ID}, r.followups("a", "one", "two")...)...)
	r.slots(nil)
}

func TestCancelWhileAwaitingApproval(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	pending, _ := h.ask(command("ls"))
	r.cancels(messages.Cancel{RunID: h.ID}, h.ID)
	r.equal(must(r.Approvals()), []messages.Approval{})
	r.refused(errOf(r.Decide(messages.Decide{ApprovalID: pending.ApprovalID, Decision: messages.ApproveOnce})), messages.CodeConflict)
	r.slots(nil)
}

func TestCancelOfARestartedRunNeedsNoSlot(t *testing.T) {
	for _, kind := range []string{runKind, conversationKind} {
		t.Run(kind, func(t *testing.T) {
			r := start(t, oneSlot)
			h := r.begin("a")
			h.ask(command("ls"))
			borrower := r.begin("b")
			r.kill(h.address(kind))
			r.slots([]string{borrower.ID}, h.ID)
			r.cancels(messages.Cancel{RunID: h.ID}, h.ID)
			r.slots([]string{borrower.ID})
		})
	}
}

func TestCancelWakesNoConversation(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	queued := r.send("a", "", "later")
	oneShot(r)
	r.reboot()
	r.cancels(messages.Cancel{RunID: h.ID}, h.ID)
	r.equal(must(r.Load(r.ctx)).Conversations, 0)
	r.equal(must(r.Run(queued)).Status, messages.Queued)
}

func TestACancelOutlivesItsProcess(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	h.deaf.Store(true)
	must(r.Cancel(r.ctx, messages.Cancel{RunID: h.ID}))
	r.tree.Root().Kill()
	h.returns(Outcome{}, errPaused)
	r.reboot()
	r.ended(h.ID, messages.Cancelled, messages.CodeCancelled)
}

func TestBadCancels(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	r.refused(errOf(r.Cancel(r.ctx, messages.Cancel{})), messages.CodeInvalidMessage)
	r.refused(errOf(r.Cancel(r.ctx, messages.Cancel{RunID: "run_0"})), messages.CodeNotFound)
	r.refused(errOf(r.Cancel(r.ctx, messages.Cancel{RunID: h.ID, SessionKey: "b"})), messages.CodeInvalidMessage)
	r.cancels(messages.Cancel{SessionKey: "b", All: true})
	h.finish("untouched")
}
