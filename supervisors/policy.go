package supervisors

import (
	"errors"
	"slices"
	"time"
)

// after reports whether a child is restarted after it ends for reason.
func (r Restart) after(reason error) bool {
	switch r {
	case Permanent:
		return true
	case Transient:
		return reason != nil && !errors.Is(reason, ErrShutdown)
	default:
		return false
	}
}

// record adds a restart at now to the recent ones, and reports whether that is
// still within the intensity.
func (i Intensity) record(recent []time.Time, now time.Time) ([]time.Time, bool) {
	if i.Restarts == Unlimited {
		return nil, true
	}
	if i == (Intensity{}) {
		i.Restarts = 1
	}
	if i.Within == 0 {
		i.Within = 5 * time.Second
	}
	recent = slices.DeleteFunc(recent, func(at time.Time) bool { return now.Sub(at) > i.Within })
	recent = append(recent, now)
	return recent, len(recent) <= i.Restarts
}

// next takes a child's failures in a row so far and how long it lived this
// time, and returns the new count and how long to wait.
func (b Backoff) next(failures int, lived time.Duration) (int, time.Duration) {
	limit := max(b.Min, b.Max)
	if failures == 0 || lived >= limit {
		return 1, 0
	}
	delay := b.Min
	for i := 1; i < failures && delay > 0 && delay < limit; i++ {
		delay *= 2
	}
	return failures + 1, min(delay, limit)
}
