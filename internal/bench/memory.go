package main

import (
	"math"
	"time"
)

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
	resident, err := n.resident()
	return figures{"rss": resident / mib}, err
}

// idleHeap returns the bytes that are live once conversations have stopped
// leaving memory.
func (n *node) idleHeap() (float64, error) {
	awake := math.Inf(1)
	err := n.until(250*time.Millisecond, func() (bool, error) {
		now, err := n.metrics("lemon_conversations")
		if err != nil || now[0] >= awake {
			return true, err
		}
		awake = now[0]
		return false, nil
	})
	// What a sync.Pool holds survives one collection.
	for i := 0; i < 2 && err == nil; i++ {
		_, err = n.get("/debug/pprof/heap?gc=1")
	}
	if err != nil {
		return 0, err
	}
	heap, err := n.metrics("go_memstats_heap_alloc_bytes")
	if err != nil {
		return 0, err
	}
	return heap[0], nil
}
