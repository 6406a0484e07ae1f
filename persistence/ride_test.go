package persistence

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

// waiting starts a rider with endless patience, and returns once it waits.
func waiting(ctx context.Context, store *Store, change func(*Tx) error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- store.Ride(ctx, time.Hour, change) }()
	for waits := false; !waits; runtime.Gosched() {
		store.writer.mu.Lock()
		waits = len(store.writer.riders) > 0
		store.writer.mu.Unlock()
	}
	return done
}

func TestARiderMakesNoCommitOfItsOwn(t *testing.T) {
	var commits atomic.Int32
	store := open(t, t.TempDir(), Options{AroundCommit: func(_ int, commit func() error) error {
		commits.Add(1)
		return commit()
	}})
	done := waiting(t.Context(), store, put("rider", "1"))
	must(t, store.Update(func(*Tx) error { return nil }))
	if commits.Load() != 0 {
		t.Fatal("an update that wrote nothing took the rider")
	}
	must(t, store.Update(put("driver", "1")))
	must(t, <-done)
	if stored := dump(t, store); commits.Load() != 1 || len(stored) != 2 {
		t.Fatalf("%d commits stored %v", commits.Load(), stored)
	}

	refused := errors.New("refused")
	done = waiting(t.Context(), store, func(*Tx) error { return refused })
	must(t, store.Update(put("driver", "2")))
	if err := <-done; !errors.Is(err, refused) {
		t.Fatalf("the rider got %v", err)
	}
}

func TestARiderGoesAloneWhenItCannotWait(t *testing.T) {
	store := open(t, t.TempDir(), Options{})
	must(t, store.Ride(t.Context(), time.Millisecond, put("impatient", "1")))
	ctx, cancel := context.WithCancel(t.Context())
	done := waiting(ctx, store, put("stopped", "1"))
	cancel()
	must(t, <-done)
	if stored := dump(t, store); len(stored) != 2 {
		t.Fatalf("stored %v", stored)
	}
}
