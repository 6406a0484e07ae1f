package supervisors

import "sync"

// crew runs the tree's mailboxes and tasks on goroutines that it uses again. A new
// goroutine has to grow its stack, which costs more than most messages do.
type crew struct {
	mu        sync.Mutex
	idle      []chan func() // the last to have worked is the next
	dismissed bool
}

const maxIdle = 64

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
	c.idle = c.idle[:last]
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
	}
	return wanted
}

// dismiss ends each goroutine when it has no work.
func (c *crew) dismiss() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, next := range c.idle {
		close(next)
	}
	c.idle, c.dismissed = nil, true
}
