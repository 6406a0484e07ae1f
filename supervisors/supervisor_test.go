package supervisors

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// These cases follow the behaviour that the manual of OTP's supervisor documents.

func TestChildrenStartInOrderAndStopInReverse(t *testing.T) {
	scenario(t, func(r *rig) {
		slowStart := onStart(func() error { time.Sleep(time.Second); return nil })
		slowStop := onStop(func() { time.Sleep(time.Second) })
		inner := Spec{Name: "inner", Children: r.probes("b", "c")}
		if err := r.Start(Spec{Name: "root", Children: []Child{r.probe("a", slowStart), inner.Child(), r.probe("d", slowStop)}}); err != nil {
			t.Fatal(err)
		}
		r.expect("+a +b +c +d")
		r.Stop()
		r.expect("-d -c -b -a")
	})
}

func TestAFailedStartStopsTheChildrenBeforeIt(t *testing.T) {
	for name, fail := range map[string]func() error{
		"error": func() error { return errBoom },
		"panic": func() error { panic(errBoom) },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(r *rig) {
				err := r.Start(Spec{Name: "root", Children: []Child{r.probe("a"), r.probe("b"), r.probe("c", onStart(fail)), r.probe("d")}})
				if err == nil {
					t.Fatal("the tree started")
				}
				r.expect("+a +b -b -a")
			})
		})
	}
}

func TestStrategies(t *testing.T) {
	for name, test := range map[string]struct {
		strategy Strategy
		want     string
	}{
		"one for one":  {OneForOne, "+b"},
		"one for all":  {OneForAll, "-d -c -a +a +b +c +d"},
		"rest for one": {RestForOne, "-d -c +b +c +d"},
		"dynamic":      {Dynamic, "+b"},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(r *rig) {
				r.start(Spec{Strategy: test.strategy, Children: r.probes("a", "b", "c", "d")})
				r.crash("b")
				r.expect(test.want)
				r.expectChildren("a", "b", "c", "d")
			})
		})
	}
}

func TestRestartTypes(t *testing.T) {
	reasons := []error{nil, ErrShutdown, fmt.Errorf("%w: done", ErrShutdown), errBoom}
	for kind, want := range map[Restart][]string{
		Permanent: {"+a", "+a", "+a", "+a"},
		Transient: {"", "", "", "+a"},
		Temporary: {"", "", "", ""},
	} {
		for i, reason := range reasons {
			t.Run(fmt.Sprint(kind, reason), func(t *testing.T) {
				scenario(t, func(r *rig) {
					r.start(Spec{Children: []Child{restarting(kind, r.probe("a"))}})
					r.exit("a", reason)
					r.expect(want[i])
				})
			})
		}
	}
}

func TestATemporaryChildIsNotRestartedWithItsSiblings(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Strategy: OneForAll, Children: []Child{r.probe("a"), restarting(Temporary, r.probe("b"))}})
		r.crash("a")
		r.expect("-b +a")
	})
}

func TestAChildThatIsNotRestartedDisturbsNoSibling(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Strategy: OneForAll, Children: []Child{
			r.probe("a"), restarting(Temporary, r.probe("b")), restarting(Transient, r.probe("c")),
		}})
		r.crash("b")
		r.exit("c", nil)
		r.expect("")
	})
}

func TestIntensityIsSharedByAllChildren(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Intensity: Intensity{Restarts: 2, Within: time.Minute}, Children: r.probes("a", "b", "c")})
		r.crash("a")
		r.crash("b")
		r.expect("+a +b")
		r.crash("c")
		r.expect("-b -a")
		if reason := r.Root().Reason(); !errors.Is(reason, ErrTooManyRestarts) {
			t.Fatalf("the root ended with %v", reason)
		}
	})
}

func TestTheDefaultIntensityIsOneRestartInFiveSeconds(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: r.probes("a")})
		r.crash("a")
		time.Sleep(6 * time.Second)
		r.crash("a")
		r.expect("+a +a")
		time.Sleep(4 * time.Second)
		r.crash("a")
		r.expect("")
		<-r.Root().Done()
	})
}

func TestGivingUpEscalatesAndResetsTheSupervisor(t *testing.T) {
	scenario(t, func(r *rig) {
		inner := Spec{Name: "inner", Children: r.probes("a", "b")}
		r.start(Spec{Children: []Child{restarting(Transient, inner.Child()), r.probe("c")}})
		if _, err := r.Lookup("inner").StartChild(r.t.Context(), r.probe("extra")); err != nil {
			t.Fatal(err)
		}
		r.crash("a")
		r.crash("a")
		r.expect("+extra +a -extra -b +a +b")
		if got := r.Root().Snapshot().Restarts; got != 2 {
			t.Fatalf("the root counts %d restarts, want 2", got)
		}
	})
}

func TestAFailingRestartCountsTowardsTheIntensity(t *testing.T) {
	scenario(t, func(r *rig) {
		starts := 0
		once := onStart(func() error {
			if starts++; starts > 1 {
				return errBoom
			}
			return nil
		})
		r.start(Spec{Intensity: Intensity{Restarts: 3}, Children: []Child{r.probe("a", once)}})
		r.crash("a")
		<-r.Root().Done()
		if starts != 4 {
			t.Fatalf("%d starts, want 4", starts)
		}
	})
}

func TestKillsDoNotCountTowardsTheIntensity(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: []Child{Spec{Name: "inner", Children: r.probes("a")}.Child()}})
		for _, name := range []string{"a", "a", "inner", "inner"} {
			r.Lookup(name).Kill()
			r.expect("+a")
		}
	})
}

func TestBackoffDoublesAndResets(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Intensity: lenient, Backoff: Backoff{Min: time.Second, Max: 5 * time.Second}, Children: r.probes("a")})
		r.crash("a")
		r.expect("+a")
		for _, seconds := range []time.Duration{1, 2, 4, 5, 5} {
			r.crash("a")
			time.Sleep(seconds*time.Second - time.Millisecond)
			r.expect("")
			time.Sleep(time.Millisecond)
			r.expect("+a")
		}
		time.Sleep(5 * time.Second)
		r.crash("a")
		r.expect("+a")
	})
}

func TestAChildInBackoffWaitsForAnEarlierSibling(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Strategy: RestForOne, Intensity: lenient, Backoff: Backoff{Min: time.Second, Max: time.Minute}, Children: r.probes("a", "b")})
		r.crash("a")
		r.crash("b")
		r.drain()
		r.crash("b")
		time.Sleep(time.Second / 2)
		r.crash("a")
		time.Sleep(time.Second / 2)
		r.expect("")
		time.Sleep(time.Second / 2)
		r.expect("+a +b")
	})
}

func TestAChildIsAbandonedAtItsDeadline(t *testing.T) {
	scenario(t, func(r *rig) {
		stuck := r.probe("stuck", onStop(func() { time.Sleep(time.Minute) }))
		stuck.Shutdown = 2 * time.Second
		r.start(Spec{Children: []Child{r.probe("a"), stuck}})
		ref, began := r.Lookup("stuck"), time.Now()
		r.Stop()
		r.expect("-a")
		if took := time.Since(began); took != 2*time.Second || !errors.Is(ref.Reason(), ErrAbandoned) {
			t.Fatalf("stopped after %v with %v", took, ref.Reason())
		}
	})
}

func TestAPanicWhileStoppingDoesNotHoldUpTheRest(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Children: []Child{r.probe("a"), r.probe("b", onStop(func() { panic(errBoom) }))}})
		r.Stop()
		r.expect("-a")
	})
}

func TestDynamicChildrenStartAndStopConcurrently(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{Strategy: Dynamic})
		pause, began := func() { time.Sleep(time.Second) }, time.Now()
		started := make(chan error)
		for i := range 5 {
			go func() {
				_, err := r.Root().StartChild(r.t.Context(), r.probe(fmt.Sprint(i), onStart(func() error { pause(); return nil }), onStop(pause)))
				started <- err
			}()
		}
		for range 5 {
			if err := <-started; err != nil {
				t.Fatal(err)
			}
		}
		r.Stop()
		if took := time.Since(began); took != 2*time.Second {
			t.Fatalf("took %v", took)
		}
	})
}

func TestStartChildAndStopChild(t *testing.T) {
	for _, strategy := range []Strategy{RestForOne, Dynamic} {
		scenario(t, func(r *rig) {
			r.start(Spec{Strategy: strategy, Intensity: lenient})
			ctx, root := r.t.Context(), r.Root()
			if _, err := root.StartChild(ctx, r.probe("a", onStart(func() error { return errBoom }))); !errors.Is(err, errBoom) {
				t.Fatalf("a failed start gave %v", err)
			}
			first, err := root.StartChild(ctx, r.probe("a"))
			if err != nil {
				t.Fatal(err)
			}
			if again, err := root.StartChild(ctx, r.probe("a")); again != first || !errors.Is(err, ErrAlreadyStarted) {
				t.Fatalf("a second start gave %v", err)
			}
			if err := root.StopChild(ctx, "a"); err != nil {
				t.Fatal(err)
			}
			r.expect("+a -a")
			if err := root.StopChild(ctx, "a"); !errors.Is(err, ErrNoChild) {
				t.Fatalf("a second stop gave %v", err)
			}
		})
	}
}

func TestBadChildrenAreRefused(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(Spec{})
		for _, child := range []Child{{Name: "bare"}, {Name: "foreign", Props: actor.PropsFromFunc(func(actor.Context) {})}, r.probe("root")} {
			if _, err := r.Root().StartChild(r.t.Context(), child); err == nil {
				t.Errorf("%s started", child.Name)
			}
		}
		r.expect("")
	})
}

func TestASignificantChildShutsItsSupervisorDown(t *testing.T) {
	scenario(t, func(r *rig) {
		b := restarting(Transient, r.probe("b"))
		b.Significant = true
		r.start(Spec{Children: []Child{r.probe("a"), b}})
		r.crash("b")
		r.expect("+b")
		r.exit("b", nil)
		r.expect("-a")
		if reason := r.Root().Reason(); !errors.Is(reason, ErrShutdown) {
			t.Fatalf("the root ended with %v", reason)
		}
	})
}

func TestATaskIsRestartedUntilItSucceeds(t *testing.T) {
	scenario(t, func(r *rig) {
		tries := 0
		r.start(Spec{Intensity: lenient, Children: []Child{Task("task", func(context.Context) error {
			switch tries++; tries {
			case 1:
				panic(errBoom)
			case 2:
				return errBoom
			}
			return nil
		})}})
		r.expectChildren()
		if tries != 3 {
			t.Fatalf("%d tries, want 3", tries)
		}
	})
}
