package actors

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"lemon/messages"
)

// address names the actor of a kind that serves the attempt.
func (h *hand) address(kind string) string {
	switch {
	case kind == runKind:
		return kind + "/" + h.ID
	case sleeps(kind) || kind == conversationKind:
		return kind + "/" + h.key
	}
	return kind
}

func TestARunSurvivesTheKillOfAnyActor(t *testing.T) {
	for kind, restarts := range map[string]bool{
		runKind: true, sessionKind: true, conversationKind: true, conversationsName: true,
		coordinatorKind: false, workerKind: false, schedulerName: false, busName: false, storeName: false, recoveryName: false,
	} {
		t.Run(kind, func(t *testing.T) {
			r := start(t, oneSlot)
			h := r.begin("a")
			queued := r.send("a", "", "later")
			calls := []messages.Call{{ID: "1", Tool: "bash"}}
			r.ok(h.Commit(Step{Entries: said("hello").Entries, Begin: calls, Usage: messages.Usage{InputTokens: 3}}))
			for range maxCrashes + 1 {
				if r.kill(h.address(kind)); restarts {
					stale := h
					h = r.next(h.ID)
					r.equal([]any{h.Resumed, h.Stored, h.Unsettled}, []any{true, 1, calls})
					r.equal(stale.Commit(said("stale")), errFenced)
				}
			}
			r.ok(h.Commit(Step{End: []string{"1"}, Uncertain: []string{"1"}, Usage: messages.Usage{InputTokens: 4}}))
			receipt := h.finish("1")
			r.equal([]any{receipt.UncertainCalls, receipt.Usage.InputTokens}, []any{calls, 7})
			r.equal(h.Commit(said("late")), errFenced)
			r.next(queued).finish("2")
			r.equal(r.historyOf("a"), []string{"hello", "1", "2"})
			r.slots(nil)
		})
	}
}

func TestAStormOfKillsLosesAndRepeatsNothing(t *testing.T) {
	const conversations, turns = 6, 25
	var effects sync.Map
	r := start(t, func(r *rig) {
		r.options.Limits.Slots, r.options.Limits.Idle = 2, time.Millisecond
		r.play = func(ctx context.Context, job *Job) (Outcome, error) {
			if !job.Resumed {
				step := said("asked " + job.Request.Prompt)
				step.Begin = []messages.Call{{ID: "1"}}
				if err := job.Commit(step); err != nil {
					return Outcome{}, err
				}
				if _, repeated := effects.Swap(job.ID, nil); repeated {
					t.Errorf("%s took effect twice", job.ID)
				}
			}
			outcome := answer(job.Request.Prompt)
			outcome.Last.End = []string{"1"}
			return outcome, context.Cause(ctx)
		}
	})

	var clients, killer sync.WaitGroup
	stormy, calm := context.WithCancel(r.ctx)
	defer killer.Wait()
	defer calm()
	killer.Go(func() {
		random := rand.New(rand.NewPCG(1, 2))
		for stormy.Err() == nil {
			victims := addresses(r.Tree())[1:]
			if len(victims) > 0 {
				_ = r.Kill(stormy, victims[random.IntN(len(victims))]) // it may have gone already
			}
			time.Sleep(time.Duration(random.IntN(1000)) * time.Microsecond)
		}
	})
	for c := range conversations {
		clients.Go(func() {
			for turn := 0; turn < turns; {
				_, err := r.Submit(r.ctx, messages.Submit{SessionKey: fmt.Sprint(c), Prompt: fmt.Sprint(turn), IdempotencyKey: fmt.Sprint(c, turn)})
				if err == nil {
					turn++
				} else if messages.AsError(err).Code != messages.CodeOutcomeUnknown {
					t.Error(err)
					return
				}
			}
		})
	}
	clients.Wait()
	// Nobody watches, since that would wake a conversation that had been forgotten.
	r.until("every run has ended", func() bool { return len(must(r.Runs(messages.RunFilter{Active: true, Limit: 1}))) == 0 })
	calm()
	killer.Wait()

	runs := must(r.Runs(messages.RunFilter{Limit: 1000}))
	r.equal(len(runs), conversations*turns)
	for _, run := range runs {
		r.ended(run.RunID, messages.Completed, "")
	}
	var want []string
	for turn := range turns {
		want = append(want, fmt.Sprint("asked ", turn), fmt.Sprint(turn))
	}
	for c := range conversations {
		r.equal(r.historyOf(fmt.Sprint(c)), want)
	}
	r.slots(nil)
	r.until("every conversation sleeps", func() bool { return r.awake.Load() == 0 })
}

func addresses(actor messages.Actor) []string {
	all := []string{actor.Address}
	for _, child := range actor.Children {
		all = slices.Concat(all, addresses(child))
	}
	return all
}

func TestACrashLoopStaysLocal(t *testing.T) {
	r := start(t)
	neighbour, h := r.begin("b"), r.begin("a")
	queued := r.send("a", "", "later")
	for range maxCrashes - 1 {
		h.panics()
		h = r.next(h.ID)
	}
	h.panics()
	if failure := r.ended(h.ID, messages.Failed, messages.CodeCrashLoop).Error; !strings.Contains(failure.Message, "boom") {
		t.Errorf("%q does not name the cause", failure)
	}
	r.next(queued).finish("fine")
	neighbour.finish("undisturbed")
	r.slots(nil)
}

func TestProgressForgivesCrashes(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	for range 2 * maxCrashes {
		r.ok(h.Commit(said("step")))
		h.returns(Outcome{}, errors.New("boom"))
		h = r.next(h.ID)
	}
	h.finish("done")
}

func TestAnAgentThatIgnoresItsContextKeepsOnlyItsSession(t *testing.T) {
	r := start(t, oneSlot, func(r *rig) { r.grace, r.options.Limits.Lock = 20*time.Millisecond, 20*time.Millisecond })
	stuck := r.begin("a")
	stuck.deaf.Store(true)
	r.cancels(messages.Cancel{RunID: stuck.ID}, stuck.ID)
	r.equal(stuck.Commit(said("late")), errFenced)
	r.ended(r.send("a", "", "locked out"), messages.Failed, messages.CodeLockTimeout)
	r.begin("b").finish("has the slot")
	r.kill("session/a")
	r.begin("a").finish("freed")
	r.equal(r.historyOf("a"), []string{"freed"})
}

func TestTheNextAttemptWaitsForTheAgent(t *testing.T) {
	r := start(t, func(r *rig) { r.grace = 20 * time.Millisecond })
	slow := r.begin("a")
	slow.deaf.Store(true)
	r.kill("run/" + slow.ID)
	r.until("the run has a new epoch", func() bool { return must(r.runState(slow.ID)).Epoch == 2 })
	r.equal(len(r.historyOf("a")), 0)
	select {
	case <-r.attempts:
		t.Fatal("two attempts have the agent")
	default:
	}
	slow.returns(answer("stale"), nil)
	r.next(slow.ID).finish("fresh")
	r.equal(r.historyOf("a"), []string{"fresh"})
}

func TestAResultTooLargeToStoreStillHasAReceipt(t *testing.T) {
	r := start(t)
	h := r.begin("a")
	h.returns(Outcome{Last: said(slices.Repeat([]string{strings.Repeat("x", 32<<10)}, 64)...)}, nil)
	r.ended(h.ID, messages.Failed, messages.CodeInternal)
}
