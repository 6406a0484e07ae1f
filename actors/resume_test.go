package actors

import (
	"cmp"
	"errors"
	"reflect"
	"testing"
	"time"

	"lemon/messages"
)

func TestResume(t *testing.T) {
	const now, day = 100 * 24 * 3600 * 1000, 24 * 3600 * 1000
	queued, running := messages.Run{Status: messages.Queued}, messages.Run{Status: messages.Running, StartedAtMs: 1}
	asking := running
	asking.WaitingFor = &messages.Wait{}
	boom := errors.New("boom")
	for _, c := range []struct {
		name    string
		run     messages.Run
		was     attempt // by default of this boot
		idleMs  int64
		crash   error
		want    attempt // apart from what every start sets
		failure string
	}{
		{name: "a first start", run: queued},
		{name: "a kill costs nothing", run: running, was: attempt{Epoch: 7, Crashes: 2}, want: attempt{Crashes: 2}},
		{name: "a second crash", run: running, was: attempt{Crashes: 1}, crash: boom, want: attempt{Crashes: 2}},
		{name: "a third crash", run: running, was: attempt{Crashes: 2}, crash: boom, failure: messages.CodeCrashLoop},
		{name: "a ninth death", run: running, was: attempt{Boot: "old", Deaths: 8}, want: attempt{Deaths: 9}},
		{name: "a tenth death", run: running, was: attempt{Boot: "old", Deaths: 9}, failure: messages.CodeCrashLoop},
		{name: "a death while queued", run: queued, was: attempt{Boot: "old"}},
		{name: "a death while asking", run: asking, was: attempt{Boot: "old"}},
		{name: "a pause is no death", run: running, was: attempt{Boot: "old", Paused: true}},
		{name: "just within the window", run: queued, was: attempt{Boot: "old"}, idleMs: day},
		{name: "past the window", run: queued, was: attempt{Boot: "old"}, idleMs: day + 1, failure: messages.CodeExpired},
		{name: "a long wait in a live process", run: queued, idleMs: 2 * day},
		{name: "its command lives", run: queued, was: attempt{OneShot: true}, want: attempt{OneShot: true}},
		{name: "its command is gone", run: queued, was: attempt{Boot: "old", OneShot: true}, failure: messages.CodeAbandoned},
		{name: "rescued", run: queued, was: attempt{Boot: "old", OneShot: true, Rescuer: "new"}, want: attempt{OneShot: true, Rescuer: "new"}},
		{name: "its rescuer is gone", run: queued, was: attempt{Boot: "old", OneShot: true, Rescuer: "older"}, failure: messages.CodeAbandoned},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.was.Boot, c.was.ActiveAtMs = cmp.Or(c.was.Boot, "new"), now-c.idleMs
			got, failure := record{Run: c.run, Attempt: c.was}.resume(restart{boot: "new", nowMs: now, crash: c.crash, resumeWithin: 24 * time.Hour})
			if code := cmp.Or(failure, &messages.Error{}).Code; code != c.failure {
				t.Fatalf("ended with %q, want %q", code, c.failure)
			}
			want := record{Run: c.run, Attempt: c.want}
			want.Status, want.StartedAtMs = messages.Running, cmp.Or(c.run.StartedAtMs, now)
			want.Attempt.Epoch, want.Attempt.Boot, want.Attempt.ActiveAtMs = c.was.Epoch+1, "new", now
			if failure == nil && !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		})
	}
}
