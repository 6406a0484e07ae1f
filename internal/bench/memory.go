package main

import "time"

const mib = 1 << 20

// idleMemory is the resident size of a node that has answered one prompt.
func idleMemory(l *lab) (figures, error) {
	n, err := l.newNode(l.model.url)
	if err == nil {
		err = n.newSession(n.client).turn()
	}
	if err != nil {
		return nil, err
	}
	resident, err := resident(l.ctx, n.process.Pid)
	return figures{"rss": resident / mib}, err
}

// idleHeap returns the live heap once it has not shrunk for the quiet time.
func (n *node) idleHeap(quiet time.Duration) (heap float64, err error) {
	var shrank time.Time
	err = n.until(quiet/16, func() (bool, error) {
		was := heap
		if heap, err = n.liveHeap(); shrank.IsZero() || heap < was-mib/4 {
			shrank = time.Now()
		}
		return time.Since(shrank) >= quiet, err
	})
	return heap, err
}

func (n *node) liveHeap() (float64, error) {
	if err := n.Collect(n.ctx); err != nil {
		return 0, err
	}
	heap, err := n.Metrics(n.ctx, "go_memstats_heap_alloc_bytes")
	if err != nil {
		return 0, err
	}
	return heap[0], nil
}
