package actors

import (
	"errors"
	"testing"

	"lemon/messages"
)

func TestSlotsGoToTheLongestWaiting(t *testing.T) {
	r := start(t, oneSlot)
	h := r.begin("a")
	again := r.send("a", "", "again")
	var line []string
	for _, key := range []string{"d", "c", "b"} {
		line = append(line, r.send(key, "", "hello"))
		r.slots([]string{h.ID}, line...)
	}
	r.equal(must(r.Load(r.ctx)), messages.Load{Slots: 1, Running: 1, Waiting: 3, Conversations: 4})
	for _, id := range append(line, again) {
		h.finish("done")
		h = r.next(id)
	}
}

func TestLentSlotsComeBackFirstAndInOrder(t *testing.T) {
	r := start(t, oneSlot)
	a := r.begin("a")
	pendingA, verdictA := a.ask(command("ls"))
	b := r.begin("b")
	pendingB, verdictB := b.ask(command("ls"))
	c := r.begin("c")
	d := r.send("d", "", "hello")
	r.slots([]string{c.ID}, d)
	r.allow(pendingA)
	r.slots([]string{c.ID}, a.ID, d)
	r.allow(pendingB)
	r.slots([]string{c.ID}, a.ID, b.ID, d)
	c.finish("done")
	r.equal(receive(r, verdictA), "")
	a.finish("done")
	r.equal(receive(r, verdictB), "")
	r.slots([]string{b.ID}, d)
}

func TestAKilledSchedulerRebuildsItsSlots(t *testing.T) {
	r := start(t, oneSlot)
	r.begin("asking").ask(command("ls"))
	approved := r.begin("approved")
	pending, verdict := approved.ask(command("ls"))
	working := r.begin("working")
	r.allow(pending)
	r.slots([]string{working.ID}, approved.ID)
	waiting := r.send("waiting", "", "hello")
	r.kill(schedulerName)
	r.slots([]string{working.ID}, approved.ID, waiting)
	working.finish("done")
	r.equal(receive(r, verdict), "")
	approved.finish("done")
	r.next(waiting).finish("done")
	r.slots(nil)
}

func TestAClaimAfterTheReceiptTakesNoSlot(t *testing.T) {
	r := start(t)
	id := r.begin("a").finish("done").RunID
	r.slots(nil)
	r.equal(errors.Is(r.claim(r.ctx, claim{run: id}), errNoLongerWanted), true)
	r.slots(nil)
}
