package supervisors

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestEveryKindOfCrashHasAReasonAndAStack(t *testing.T) {
	for name, crash := range map[string]func(*Context){
		"panic":         func(*Context) { panic(errBoom) },
		"goexit":        func(*Context) { runtime.Goexit() },
		"panic in task": func(ctx *Context) { ctx.Go(func(context.Context) any { panic(errBoom) }) },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(r *rig) {
				r.start(Spec{Children: r.probes("a")})
				r.in("a", crash)
				r.expect("+a")
				snapshot := r.Lookup("a").Snapshot()
				if reason, ok := errors.AsType[*Crash](snapshot.LastExit); !ok || !strings.Contains(reason.Stack, "actor_test.go") || snapshot.Restarts != 1 {
					t.Fatalf("got %+v", snapshot)
				}
			})
		})
	}
}

func TestCallersOfACrashedActorLearnAtOnceWhatItSaw(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: r.probes("a")})
		release, began := make(chan struct{}), time.Now()
		seen := r.callAsync(r.t.Context(), func(*Context) { <-release; panic(errBoom) })
		queued := r.callAsync(r.t.Context(), "never")
		if got := r.Lookup("a").Snapshot().Mailbox; got != 1 {
			t.Errorf("the mailbox holds %d, want 1", got)
		}
		close(release)
		if err := <-seen; !errors.Is(err, ErrUnknown) {
			t.Errorf("the call in progress gave %v", err)
		}
		if err := <-queued; !errors.Is(err, ErrNotDelivered) {
			t.Errorf("the queued call gave %v", err)
		}
		if time.Since(began) != 0 {
			t.Error("the callers waited")
		}
		r.expect("+a")
	})
}

func TestACallThatTimedOutInTheMailboxNeverRuns(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: r.probes("a")})
		r.in("a", func(*Context) { time.Sleep(time.Minute) })
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		if _, err := r.Lookup("a").Call(ctx, "late"); !errors.Is(err, ErrNotDelivered) {
			t.Fatalf("got %v", err)
		}
		time.Sleep(time.Hour)
		r.expect("")
	})
}

func TestAnErrorAnswersACallAndEndsTheReceiverOfASend(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: r.probes("a")})
		if _, err := r.Lookup("a").Call(r.t.Context(), errBoom); !errors.Is(err, errBoom) {
			t.Fatalf("got %v", err)
		}
		r.expect("")
		r.Lookup("a").Send(errBoom)
		r.expect("+a")
	})
}

func TestADeferredCallIsAnsweredLater(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: r.probes("a")})
		var answer func(any, error)
		result := r.callAsync(r.t.Context(), func(ctx *Context) { answer = ctx.Defer() })
		r.in("a", func(*Context) { answer(nil, errBoom) })
		if err := <-result; !errors.Is(err, errBoom) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestARestartWaitsForTasksAndCleanups(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: r.probes("a")})
		r.in("a", func(ctx *Context) {
			ctx.Cleanup(func() { r.note("cleanup") })
			ctx.Go(func(life context.Context) any {
				<-life.Done()
				time.Sleep(time.Second)
				r.note("task")
				return "too late to be delivered"
			})
		})
		r.Lookup("a").Kill()
		r.expect("")
		time.Sleep(time.Second)
		r.expect("task cleanup +a")
	})
}

func TestAStuckActorIsReplacedAfterItsDeadline(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: r.probes("a")})
		stuck := r.callAsync(r.t.Context(), func(*Context) { time.Sleep(time.Minute) })
		r.Lookup("a").Kill()
		if err := <-stuck; !errors.Is(err, ErrKilled) {
			t.Fatalf("got %v", err)
		}
		time.Sleep(defaultShutdown)
		r.expect("+a")
	})
}

func TestMonitorsHearOfPastAndFutureExits(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: []Child{r.probe("a"), restarting(Temporary, r.probe("b"))}})
		b := r.Lookup("b")
		r.in("a", func(ctx *Context) { ctx.Monitor(b) })
		r.exit("b", errBoom)
		r.expect("down:b:boom")
		r.in("a", func(ctx *Context) { ctx.Monitor(b) })
		r.expect("down:b:boom")
	})
}

func TestTimersBelongToOneStart(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: r.probes("a")})
		r.in("a", func(ctx *Context) {
			ctx.After(time.Second, "first")
			ctx.After(time.Second, "cancelled")()
			ctx.After(time.Minute, "orphaned")
		})
		time.Sleep(time.Second)
		r.expect("first")
		r.crash("a")
		time.Sleep(time.Hour)
		r.expect("+a")
	})
}

func TestATraceFollowsANameThroughRestarts(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: r.probes("a", "b")})
		stop := r.Trace("a", func(event Event) { r.note([]string{"started", "exited", "handled"}[event.Kind]) })
		r.in("b", func(*Context) {})
		r.crash("a")
		r.in("a", func(*Context) {})
		stop()
		r.in("a", func(*Context) {})
		r.expect("exited +a started handled")
	})
}
