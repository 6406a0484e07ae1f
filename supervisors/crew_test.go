package supervisors

import (
	"sync"
	"testing"
	"testing/synctest"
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
