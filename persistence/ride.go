package persistence

import (
	"context"
	"slices"
	"time"
)

// Ride is [Store.Update] for work that can wait: change goes with the next commit
// that another update makes. If none comes within patience, or ctx ends first, it
// makes its own.
func (s *Store) Ride(ctx context.Context, patience time.Duration, change func(*Tx) error) error {
	w, u := &s.writer, &update{change: change, wake: make(chan struct{}, 1)}
	w.mu.Lock()
	w.riders = append(w.riders, u)
	w.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case <-u.wake:
	case <-ctx.Done():
		if w.withdraw(u) {
			return s.Update(change)
		}
		<-u.wake
	}
	if u.panicked != nil {
		panic(u.panicked)
	}
	return u.err
}

// board takes the riders, each of which must then be woken.
func (w *writer) board() []*update {
	w.mu.Lock()
	defer w.mu.Unlock()
	riders := w.riders
	w.riders = nil
	return riders
}

// withdraw takes a rider back, unless it has boarded.
func (w *writer) withdraw(u *update) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	at := slices.Index(w.riders, u)
	if at >= 0 {
		w.riders = slices.Delete(w.riders, at, at+1)
	}
	return at >= 0
}
