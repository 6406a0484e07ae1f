package supervisors

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// The bubble fails the test if work waits for other work, or a goroutine is left.
func TestACrewBeginsAllWorkAtOnceAndKeepsFewGoroutines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c crew
		for range 2 {
			var begun sync.WaitGroup
			begun.Add(3 * maxIdle)
			for range 3 * maxIdle {
				c.Schedule(func() {
					begun.Done()
					begun.Wait()
				})
			}
			if synctest.Wait(); len(c.idle) != maxIdle {
				t.Errorf("%d goroutines are kept", len(c.idle))
			}
		}
		c.dismiss()
		late := make(chan struct{})
		c.Schedule(func() { close(late) })
		<-late
	})
}

// The crew is not dismissed, so the bubble fails the test if a goroutine stays.
func TestACrewKeepsOnlyTheGoroutinesThatItUses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c crew
		for _, atOnce := range []int{maxIdle, 3, 0} {
			for range 30 {
				for range atOnce {
					c.Schedule(func() { time.Sleep(time.Millisecond) })
				}
				time.Sleep(trimEvery / 10)
			}
			c.mu.Lock()
			if len(c.idle) != atOnce {
				t.Errorf("%d goroutines are kept for %d at once", len(c.idle), atOnce)
			}
			c.mu.Unlock()
		}
	})
}
