package torture

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"lemon/internal/channels/telegram/telegramtest"
	"lemon/messages"
)

// meanLife is how long both nodes are left to work between kills.
const meanLife = 150 * time.Millisecond

// killer kills a world's nodes, and starts them again.
type killer struct {
	*world
	random  *rand.Rand
	startup time.Duration // as the last start took
	// These count kills: of the builder, of a node that was starting, and of one with commands running.
	ofBuilder, early, busy int
}

// strike lets the nodes work for a while, and kills one. Some of its successors
// are killed too, before they are ready.
func (k *killer) strike(limit int) {
	time.Sleep(time.Duration(min(k.random.ExpFloat64(), 6) * float64(meanLife)))
	n := k.hub
	if k.random.IntN(4) == 0 {
		n = k.builder
	}
	life := n.life
	if n.processes(life) != nil {
		k.busy++
	}
	for k.kill(n); k.random.IntN(8) == 0 && k.count() < limit; k.early++ {
		n.launch()
		time.Sleep(time.Duration(k.random.Float64() * float64(k.startup)))
		k.kill(n)
	}
	began := time.Now()
	n.start()
	k.startup = time.Since(began)
	for ; life < n.life; life++ {
		left := n.processes(life)
		k.note(func(e *evidence) { e.survivors = append(e.survivors, left...) })
	}
}

func (k *killer) kill(n *node) {
	if !n.kill() {
		k.t.Fatalf("a node ended by itself (%s)", n.process.Exit())
	}
	if k.note(func(e *evidence) { e.kills++ }); n == k.builder {
		k.ofBuilder++
	}
}

func (k *killer) count() (kills int) {
	k.note(func(e *evidence) { kills = e.kills })
	return kills
}

func killAtRandom(t *testing.T, lemon string, kills int) {
	k := &killer{world: newWorld(t, lemon, t.TempDir()), random: dice(1)}
	k.load()
	for tenth := 1; k.count() < kills; {
		if k.strike(kills); kills >= 100 && k.count() >= tenth*kills/10 {
			t.Logf("%d kills", k.count())
			tenth++
		}
	}
	e := k.verdict()
	t.Logf("of the kills, %d were of the builder, %d of a node that was starting, and %d of one with commands running", k.ofBuilder, k.early, k.busy)
	if !t.Failed() {
		tamper(t, e)
	}
}

// jumpUnderLoad moves one node's clock before each kill, by up to twelve hours either
// way. The work must then end with both clocks at their earliest.
func jumpUnderLoad(t *testing.T, lemon string, jumps int) {
	const most = 6 * time.Hour
	k := &killer{world: newWorld(t, lemon, t.TempDir()), random: dice(2)}
	k.load()
	for k.count() < jumps {
		n := []*node{k.hub, k.builder}[k.random.IntN(2)]
		n.setClock(time.Duration(k.random.Int64N(int64(2*most))) - most)
		k.strike(0)
	}
	k.hub.setClock(-most)
	k.builder.setClock(-most)
	k.verdict()
}

// jumpWhileDown has a node wake, with work to resume, in another month or year.
func jumpWhileDown(t *testing.T, lemon string) {
	const day = 24 * time.Hour
	w := newWorld(t, lemon, t.TempDir())
	w.hub.start()
	for i, jump := range []struct {
		to   time.Duration
		want messages.Status
	}{{20 * day, messages.Cancelled}, {-400 * day, messages.Completed}, {-400*day + time.Hour, messages.Completed}} {
		w.model.silent.Store(true)
		before, after := job{kind: single, session: "work", place: 2 * i}, job{kind: single, session: "work", place: 2*i + 1}
		w.submit(before)
		w.hub.kill()
		w.hub.setClock(jump.to)
		w.model.silent.Store(false)
		w.hub.start()
		w.submit(after)
		if run := w.wait(before); run.Status != jump.want {
			t.Errorf("with the clock %s ahead, the run ended as %+v, want %s", jump.to, run, jump.want)
		}
		run := w.wait(after)
		if off := time.Until(time.UnixMilli(run.AcceptedAtMs)) - jump.to; off.Abs() > 10*patience {
			t.Fatalf("the node's clock is %s from where it was set", off)
		}
		if newest := w.hub.runs()[0]; newest.RunID != run.RunID {
			t.Errorf("with the clock %s ahead, %s is listed as newer than %s", jump.to, newest.Title, run.Title)
		}
	}
	outlastPause(w, -800*day)
	repeatInDoubt(w, -1200*day)
	if e := w.verdict(messages.CodeExpired); !slices.ContainsFunc(e.chats[2], isRepeat) {
		t.Errorf("the send in doubt is not marked in %q", e.chats[2])
	}
}

// repeatInDoubt sets the clock back while the platform has yet to answer a send.
func repeatInDoubt(w *world, back time.Duration) {
	j, killed := job{kind: plain, session: "chat2", chat: int(w.lastChat.Add(1))}, make(chan struct{})
	answers := func(call telegramtest.Call) bool { return call.Text == j.answer() && call.Markup.Rows == nil }
	w.telegram.Intercept(func(call telegramtest.Call) *telegramtest.Refusal {
		if call.Chat != j.chat || call.Method != "sendMessage" {
			return nil
		} else if answers(call) {
			<-killed
		}
		return &telegramtest.Refusal{Code: 502} // with no preview to edit, the answer is a post
	})
	w.say(j)
	sent := soon(func() bool { return slices.ContainsFunc(w.telegram.Calls("sendMessage"), answers) })
	w.hub.kill()
	if close(killed); !sent {
		w.t.Fatal("the answer was never sent")
	}
	w.telegram.Intercept(nil)
	w.hub.setClock(back)
	w.hub.start()
}

// outlastPause sets the clock back while a chat waits out a pause of a second.
func outlastPause(w *world, back time.Duration) {
	w.telegram.Intercept(func(call telegramtest.Call) *telegramtest.Refusal {
		if call.Method == "sendMessage" {
			return telegramtest.TooMany(1)
		}
		return nil
	})
	w.say(job{kind: plain, session: "chat1", chat: int(w.lastChat.Add(1))})
	await(w.t, "a send to be tried again", func() bool { return len(w.telegram.Calls("sendMessage")) > 1 })
	w.hub.kill()
	w.telegram.Intercept(nil)
	w.hub.setClock(back)
	w.hub.start()
}
