package tools

import (
	"context"
	"sync"
)

// fileLocks orders the changes that this process's sessions make to one file.
var fileLocks = lockTable{held: map[string]chan struct{}{}}

type lockTable struct {
	mu   sync.Mutex
	held map[string]chan struct{} // closed on release
}

// acquire takes all the paths or none, so that two callers cannot deadlock.
func (t *lockTable) acquire(ctx context.Context, paths []string) (release func(), err error) {
	mine := make(chan struct{})
	for ctx.Err() == nil {
		other := t.try(paths, mine)
		if other == nil {
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				for _, path := range paths {
					delete(t.held, foldPath(path))
				}
				close(mine)
			}, nil
		}
		select {
		case <-other:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// try takes the paths, or returns the holder that is in the way.
func (t *lockTable) try(paths []string, mine chan struct{}) chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, path := range paths {
		if other := t.held[foldPath(path)]; other != nil {
			return other
		}
	}
	for _, path := range paths {
		t.held[foldPath(path)] = mine
	}
	return nil
}
