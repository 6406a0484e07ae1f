package actors

import (
	"fmt"
	"testing"
	"time"

	"lemon/messages"
)

func drowsy(r *rig) { r.options.Limits.Idle = time.Millisecond }

func TestAConversationSleepsOnlyWhenNothingRuns(t *testing.T) {
	r := start(t, drowsy, func(r *rig) { r.busy.Store(true) })
	r.begin("a").finish("left a process")
	polled := r.polled.Load()
	r.until("the agent has been asked thrice", func() bool { return r.polled.Load() > polled+3 })
	r.equal(r.closed.Load(), int64(0))
	r.busy.Store(false)
	r.until("the conversation sleeps", func() bool { return r.tree.Lookup("conversation/a") == nil })
	r.equal([]int64{r.closed.Load(), r.awake.Load()}, []int64{1, 0})
	r.equal(r.historyOf("a"), []string{"left a process"})
}

func TestAConversationThatWaitsForASlotStaysAwake(t *testing.T) {
	r := start(t, drowsy, oneSlot)
	h := r.begin("a")
	waiting := r.send("b", "", "hello")
	polled := r.polled.Load()
	r.until("its agent has been asked thrice", func() bool { return r.polled.Load() > polled+3 })
	h.finish("done")
	r.next(waiting).finish("done")
}

func TestASubmissionThatMeetsAPassivationRuns(t *testing.T) {
	r := start(t, drowsy, oneShot, echoing)
	var want []string
	for turn := range 100 {
		want = append(want, fmt.Sprint(turn))
		id := r.send("a", "", want[turn])
		r.until("the run has completed", func() bool { return must(r.Run(id)).Status == messages.Completed })
		r.equal(r.historyOf("a"), want)
		time.Sleep(time.Duration(turn) * 10 * time.Microsecond) // sweeps the next one across the passivation
	}
}
