package persistence

import "context"

// Verdict is what a sweep does after visiting a key.
type Verdict int

// The verdicts.
const (
	// Continue goes on to the next key.
	Continue Verdict = iota
	// Finish ends the sweep.
	Finish
)

const sweepKeys = 128

// Sweep visits the keys in r over many small updates, so that retention and
// migrations can cover a table of any size without holding up other writers.
// It is not atomic: visit must leave the store whole after each key.
func (t Table[T]) Sweep(ctx context.Context, s *Store, r Range, visit func(tx *Tx, key string, value T) Verdict) error {
	for more := true; more; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := s.Update(func(tx *Tx) error {
			visited := 0
			more = false
			for key, value := range t.Scan(tx, r) {
				if visit(tx, key, value) == Finish {
					break
				}
				r.After = key
				visited++
				if more = visited == sweepKeys || !s.fits(costOf(tx.staged).plus(cost{bytes: s.db.MaxBatchSize() / 2})); more {
					break
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
