package supervisors

import (
	"slices"
	"sync"
	"time"
)

// crew runs the tree's mailboxes and tasks on goroutines that it uses again. A new
// goroutine has to grow its stack, which costs more than most messages do.
type crew struct {
	mu        sync.Mutex
	idle      []chan func() // the last to have worked is the next
	spare     int           // how many of those have had no work since the last trim
	trimming  bool          // whether a trim is due
	dismissed bool
}

const (
	maxIdle   = 64
	trimEvery = time.Second
)

// Schedule begins work at once. With Throughput, it makes a protoactor dispatcher.
func (c *crew) Schedule(work func()) {
	c.mu.Lock()
	last := len(c.idle) - 1
	if last < 0 {
		c.mu.Unlock()
		go c.serve(work)
		return
	}
	next := c.idle[last]
	c.idle, c.spare = c.idle[:last], min(c.spare, last)
	c.mu.Unlock()
	next <- work
}

// Throughput is how many messages a mailbox handles before it lets others run.
func (*crew) Throughput() int { return 300 }

func (c *crew) serve(work func()) {
	for next := make(chan func(), 1); work != nil; work = <-next {
		work()
		if !c.rest(next) {
			return
		}
	}
}

func (c *crew) rest(next chan func()) (wanted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if wanted = !c.dismissed && len(c.idle) < maxIdle; wanted {
		c.idle = append(c.idle, next)
		c.trimLater()
	}
	return wanted
}

func (c *crew) trimLater() {
	if !c.trimming && len(c.idle) > 0 {
		c.trimming, c.spare = true, len(c.idle)
		time.AfterFunc(trimEvery, c.trim)
	}
}

// trim lets the spare goroutines go, so that a burst leaves none behind.
func (c *crew) trim() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.release(c.spare)
	c.trimming = false
	c.trimLater()
}

// dismiss ends each goroutine when it has no work.
func (c *crew) dismiss() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.release(len(c.idle))
	c.dismissed = true
}

// release ends the goroutines that have been idle longest.
func (c *crew) release(count int) {
	for _, next := range c.idle[:count] {
		close(next)
	}
	c.idle, c.spare = slices.Delete(c.idle, 0, count), 0
}
