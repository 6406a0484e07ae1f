package actors

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"lemon/messages"
)

func TestCollectRunsOneAtATimeInOrder(t *testing.T) {
	r := start(t)
	first := r.begin("a")
	second, third := r.send("a", "", "two"), r.send("a", messages.Collect, "three")
	r.begin("neighbour").finish("does not wait")
	r.equal(must(r.Run(second)).Status, messages.Queued)
	first.finish("1")
	h := r.next(second)
	r.equal(must(h.History(0)), said("1").Entries)
	h.finish("2")
	r.next(third).finish("3")
	r.equal(r.historyOf("a"), []string{"1", "2", "3"})
	r.slots(nil)
}

func TestAPlainTurnIsThreeCommits(t *testing.T) {
	var commits atomic.Int64
	r := start(t, echoing, func(r *rig) {
		r.disk.AroundCommit = func(_ int, commit func() error) error {
			commits.Add(1)
			return commit()
		}
	})
	r.ended(r.send("a", "", "hello"), messages.Completed, "")
	r.equal(commits.Load(), int64(3))
}

func TestMergedFollowupsShareOneAnswer(t *testing.T) {
	r := start(t)
	first := r.begin("a")
	ids := r.followups("a", "one", "two")
	r.equal(must(r.Run(ids[0])).MergedInto, ids[1])
	first.finish("1")
	h := r.next(ids[1])
	r.equal(h.Request.Prompt, "one\ntwo")
	r.equal(must(r.Run(ids[0])).Status, messages.Running)
	r.equal(h.finish("both").MergedInto, "")
	merged := r.ended(ids[0], messages.Completed, "")
	r.equal([]string{merged.MergedInto, merged.Answer}, []string{ids[1], "both"})
}

func TestSteeringModes(t *testing.T) {
	for _, mode := range []messages.QueueMode{messages.Steer, messages.SteerBacklog, messages.Redirect} {
		t.Run(string(mode), func(t *testing.T) {
			r := start(t)
			h := r.begin("a")
			asking, done := h.Asking(h.ctx)
			defer done()
			accepted := r.submit(messages.Submit{SessionKey: "a", QueueMode: mode, Prompt: "left"})
			r.equal(accepted.EffectiveMode, string(mode)+"_pending")
			if mode == messages.Redirect {
				receive(r, asking.Done())
			}
			h.steered("left")
			r.equal(asking.Err() != nil, mode == messages.Redirect)
			r.ok(h.ctx.Err())

			late := r.send("a", mode, "too late")
			h.returns(Outcome{Answer: "partly"}, messages.Errorf(messages.CodeTurnLimit, "enough"))
			rider := r.ended(accepted.RunID, messages.Failed, messages.CodeTurnLimit)
			r.equal([]string{rider.MergedInto, rider.Answer}, []string{h.ID, "partly"})
			r.equal(r.next(late).finish("alone").MergedInto, "")
		})
	}
}

func TestASteerIsHandedOutAgainUnlessItWasStored(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	stored := r.send("a", messages.Steer, "stored")
	h.steered("stored")
	lost := r.send("a", messages.Steer, "lost")
	r.until("the steer is handed out", func() bool { return len(must(h.Steering())) > 0 })
	r.reboot()
	h = r.next(h.ID)
	h.steered("lost")
	h.finish("done")
	for _, id := range []string{stored, lost} {
		r.equal(r.ended(id, messages.Completed, "").MergedInto, h.ID)
	}
}

func TestASteerWithOtherRightsRunsAlone(t *testing.T) {
	r := start(t)
	r.begin("a")
	request := messages.Submit{SessionKey: "a", QueueMode: messages.Steer, Prompt: "hi", ToolPolicy: messages.ToolPolicy{Profile: "read_only"}}
	r.equal(r.submit(request).EffectiveMode, "queued")
}

func TestInterruptWaitsForTheToolsAndKeepsTheBacklog(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	h.deaf.Store(true)
	queued, urgent := r.send("a", "", "later"), r.send("a", messages.Interrupt, "now")
	receive(r, h.ctx.Done())
	r.equal(must(r.Run(h.ID)).Status, messages.Running)
	h.returns(Outcome{Last: said("stopped")}, context.Cause(h.ctx))
	r.ended(h.ID, messages.Cancelled, messages.CodeInterrupted)
	r.next(urgent).finish("now")
	r.next(queued).finish("later")
	r.equal(r.historyOf("a"), []string{"stopped", "now", "later"})
}

func TestAResumeTokenNamesItsSession(t *testing.T) {
	r := start(t)
	token := r.begin("a").finish("1").Resume
	for _, key := range []string{token, "`" + token + "`"} {
		r.equal(r.submit(messages.Submit{SessionKey: key, Prompt: "hi"}).SessionKey, "a")
	}
}

func TestAKeyNamesOneRun(t *testing.T) {
	r := start(t, echoing)
	request := messages.Submit{Prompt: "hello", IdempotencyKey: "k"}
	answers := make([]messages.Accepted, 16)
	var submitters sync.WaitGroup
	for i := range answers {
		submitters.Go(func() { answers[i] = must(r.Submit(r.ctx, request)) })
	}
	submitters.Wait()
	fresh := 0
	for _, accepted := range answers {
		if r.equal(accepted.RunID, answers[0].RunID); !accepted.Replayed {
			fresh++
		}
	}
	r.equal(fresh, 1)
	r.ended(answers[0].RunID, messages.Completed, "")

	r.reboot()
	request.Approvals = messages.ApprovalsDeny
	r.equal(r.submit(request).RunID, answers[0].RunID)
	for _, other := range []messages.Submit{{Prompt: "bye", IdempotencyKey: "k"}, {Prompt: "hello", SessionKey: "b", IdempotencyKey: "k"}} {
		r.refused(errOf(r.Submit(r.ctx, other)), messages.CodeKeyConflict)
	}
	r.equal(len(must(r.Runs(messages.RunFilter{}))), 1)
}

func TestBadRequestsAreRefusedByName(t *testing.T) {
	r := start(t)
	long := strings.Repeat("x", 1<<20+1)
	for code, requests := range map[string][]messages.Submit{
		messages.CodePromptTooLarge: {{Prompt: long}},
		messages.CodeNoModel:        {{Prompt: "hi", Model: "retired"}},
		messages.CodeNotFound:       {{Prompt: "hi", SessionKey: "lemon resume sess_0"}},
		messages.CodeInvalidMessage: {{Prompt: " \n"}, {Prompt: "hi", QueueMode: "soon"}, {Prompt: "hi", Approvals: "yes"}, {Prompt: "hi", IdempotencyKey: long}},
		messages.CodeInvalidAddress: {{Prompt: "hi", SessionKey: "a\nb"}, {Prompt: "hi", SessionKey: " a"}, {Prompt: "hi", SessionKey: "\xff"}, {Prompt: "hi", SessionKey: long}},
	} {
		for _, request := range requests {
			r.refused(errOf(r.Submit(r.ctx, request)), code)
		}
	}
	r.equal(must(r.Runs(messages.RunFilter{})), []messages.Run{})
}

func TestAFullQueueRefusesAndStoresNothing(t *testing.T) {
	for _, c := range []struct {
		name, second, third, code string
		limit                     func(*Limits)
	}{
		{"backlog", "a", "a", messages.CodeSessionQueueFull, func(l *Limits) { l.Backlog = 1 }},
		{"launches", "a", "a", messages.CodeExecutionQueueFull, func(l *Limits) { l.Launches = 1 }},
		{"waiting workers", "b", "c", messages.CodeExecutionQueueFull, func(l *Limits) { l.WaitingWorkers = 1 }},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := start(t, oneSlot, func(r *rig) { c.limit(&r.options.Limits) })
			h := r.begin("a")
			r.send(c.second, "", "fits")
			request := messages.Submit{SessionKey: c.third, QueueMode: messages.Interrupt, Prompt: "too many", IdempotencyKey: "k"}
			r.refused(errOf(r.Submit(r.ctx, request)), c.code)
			r.equal(len(must(r.Runs(messages.RunFilter{}))), 2)
			h.finish("not interrupted")
			r.equal(r.submit(request).Replayed, false)
		})
	}
}

func TestAFullDiskRefusesNewWork(t *testing.T) {
	r := start(t, func(r *rig) { r.disk.MinFree = math.MaxInt64 })
	r.refused(errOf(r.Submit(r.ctx, messages.Submit{Prompt: "hi"})), messages.CodeDiskFull)
}

func TestAnAdmissionInDoubtRunsIfItWasKept(t *testing.T) {
	var failed atomic.Bool
	r := start(t, func(r *rig) {
		r.disk.AroundCommit = func(_ int, commit func() error) error {
			if err := commit(); failed.Swap(true) {
				return err
			}
			return errors.New("the sync failed")
		}
	})
	request := messages.Submit{Prompt: "hi", IdempotencyKey: "k"}
	r.refused(errOf(r.Submit(r.ctx, request)), messages.CodeOutcomeUnknown)
	h := receive(r, r.attempts)
	r.equal(r.submit(request).RunID, h.ID)
}

func TestTitle(t *testing.T) {
	for prompt, want := range map[string]string{
		"one \n\ttwo\x1b":       "one two",
		strings.Repeat("é", 60): strings.Repeat("é", 60),
		strings.Repeat("é", 61): strings.Repeat("é", 59) + "…",
	} {
		if got := title(prompt); got != want {
			t.Errorf("title(%q) is %q, want %q", prompt, got, want)
		}
	}
}
