package actors

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"lemon/messages"
)

func TestRecoveredWorkGoesFirst(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	queued := r.send("a", "", "old")
	r.reboot()
	fresh := r.send("a", "", "new")
	for _, id := range []string{h.ID, queued, fresh} {
		r.next(id).finish("done")
	}
}

func TestTenDeathsEndOnlyTheStartedRun(t *testing.T) {
	r := start(t)
	id, queued := r.begin("a").ID, r.send("a", "", "later")
	for range maxDeaths - 1 {
		r.reboot()
		r.next(id)
	}
	r.reboot()
	r.ended(id, messages.Failed, messages.CodeCrashLoop)
	r.next(queued).finish("fine")
}

func TestAConversationWhoseStartFailsIsWokenAgain(t *testing.T) {
	var opens atomic.Int64
	r := start(t, func(r *rig) {
		r.onOpen = func() {
			if opens.Add(1) == 2 {
				panic("boom")
			}
		}
	})
	id := r.begin("a").ID
	r.reboot()
	r.next(id).finish("done")
}

func TestADrainLetsAToolFinishAndResumesTheRest(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	r.ok(h.Commit(Step{Entries: said("hello").Entries, Begin: []messages.Call{{ID: "1"}}}))
	asking, done := h.Asking(h.ctx)
	defer done()
	stopped := r.drain()
	receive(r, asking.Done())
	r.ok(h.ctx.Err())

	impatient, cancel := context.WithTimeout(r.ctx, time.Millisecond)
	defer cancel()
	r.refused(errOf(r.Submit(impatient, messages.Submit{Prompt: "hi"})), messages.CodeUnavailable)

	r.ok(h.Commit(Step{Entries: said("result").Entries, End: []string{"1"}}))
	h.returns(Outcome{}, h.Paused())
	receive(r, stopped)
	r.refused(errOf(r.Submit(r.ctx, messages.Submit{Prompt: "hi"})), messages.CodeUnavailable)
	r.refused(errOf(r.Watch(r.ctx, h.ID, nil)), messages.CodeUnavailable)

	r.boot()
	h = r.next(h.ID)
	rec, _, err := read(r.store, runsTable, h.ID)
	r.equal([]any{h.Stored, len(h.Unsettled), rec.Attempt.Deaths, err}, []any{2, 0, 0, nil})
	h.finish("done")
}

func TestADrainIsBounded(t *testing.T) {
	r := start(t, func(r *rig) { r.options.Limits.Drain = 10 * time.Millisecond })
	h := r.begin("a")
	calls := []messages.Call{{ID: "1"}}
	r.ok(h.Commit(Step{Begin: calls}))
	receive(r, r.drain())
	r.boot()
	r.equal(r.next(h.ID).Unsettled, calls)
}

func TestADrainDoesNotWaitForPeopleOrSlots(t *testing.T) {
	r := start(t, oneSlot)
	r.begin("asking").ask(command("ls"))
	killed := r.begin("killed")
	killed.ask(command("ls"))
	approved := r.begin("approved")
	pending, _ := approved.ask(command("ls"))
	working := r.begin("working")
	r.allow(pending)
	r.slots([]string{working.ID}, approved.ID)
	r.kill("run/" + killed.ID)
	r.slots([]string{working.ID}, approved.ID, killed.ID, r.send("waiting", "", "hello"))

	stopped := r.drain()
	receive(r, working.pausing)
	working.returns(Outcome{}, working.Paused())
	receive(r, stopped)
	r.equal(len(must(r.Runs(messages.RunFilter{Active: true}))), 5)
}

func TestOldWorkIsNotResumed(t *testing.T) {
	r := start(t, func(r *rig) { r.options.Limits.ResumeWithin = time.Millisecond })
	ids := []string{r.begin("a").ID, r.send("a", "", "later")}
	r.die()
	died := nowMs()
	r.until("the window has passed", func() bool { return nowMs() > died+1 })
	r.boot()
	for _, id := range ids {
		r.ended(id, messages.Cancelled, messages.CodeExpired)
	}
	r.begin("a").finish("new work runs")
}

func TestAOneShotsRunsEndWithIt(t *testing.T) {
	r := start(t, oneShot)
	ids := []string{r.begin("a").ID, r.send("a", "", "later")}
	r.reboot()
	r.equal(must(r.Load(r.ctx)).Conversations, 0)
	for _, id := range ids {
		r.ended(id, messages.Cancelled, messages.CodeAbandoned)
	}
}

func TestAdoptedRunsAreResumed(t *testing.T) {
	r := start(t, oneShot)
	ids := []string{r.begin("a").ID, r.send("a", "", "before")}
	r.ok(r.Adopt(r.ctx))
	ids = append(ids, r.send("a", "", "after"))
	r.options.OneShot = false
	r.reboot()
	for _, id := range ids {
		r.next(id).finish("done")
	}
}

func TestAKeyRescuesARunForAsLongAsItsCommandLives(t *testing.T) {
	r := start(t, oneShot)
	request := messages.Submit{Prompt: "hello", IdempotencyKey: "k"}
	id := r.submit(request).RunID
	for range 2 {
		r.next(id)
		r.reboot()
		r.equal(r.submit(request).RunID, id)
	}
	r.next(id)
	r.reboot()
	r.ended(id, messages.Cancelled, messages.CodeAbandoned)
}
