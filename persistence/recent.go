package persistence

import "sync"

const (
	// recentBytes bounds a generation of [recent], of which there are two.
	recentBytes = 384 << 10
	// recentRowBytes is the most that one row there may have.
	recentRowBytes = 64 << 10
)

// recent holds the rows that were written or read last, as a turn reads its few
// rows many times. Moments count commits, and a reader is given only what was
// so at its own.
type recent struct {
	mu         sync.Mutex
	young, old map[string]dated
	bytes      int    // of young
	now        uint64 // the newest moment
	// forgotten is the last moment that may have had a write of which there is no trace here.
	forgotten uint64
}

// dated is a row that has been current since a moment.
type dated struct {
	*row
	since uint64
}

// get returns the row of key at a moment, or nil if that is not known.
func (r *recent) get(key string, moment uint64) *row {
	r.mu.Lock()
	defer r.mu.Unlock()
	d, found := r.young[key]
	if !found {
		if d, found = r.old[key]; found {
			r.put(key, d)
		}
	}
	if d.since > moment {
		return nil
	}
	return d.row
}

// offer keeps a row that was read at a moment, unless it may have been replaced since.
func (r *recent) offer(key string, read *row, moment uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if moment >= r.forgotten && r.young[key].row == nil && r.old[key].row == nil {
		r.put(key, dated{read, moment})
	}
}

// anyRows stands for the rows of a write that is not known in detail.
var anyRows map[string]*row

// advance begins the moment in which these rows are written.
func (r *recent) advance(written map[string]*row) (moment uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now++
	if written == nil {
		r.young, r.old, r.bytes, r.forgotten = map[string]dated{}, nil, 0, r.now
	}
	for key, row := range written {
		if len(row.bytes) <= recentRowBytes {
			r.put(key, dated{row, r.now})
		} else {
			delete(r.young, key)
			delete(r.old, key)
			r.forgotten = r.now
		}
	}
	return r.now
}

func (r *recent) put(key string, d dated) {
	if earlier, found := r.young[key]; found {
		r.bytes -= weight(key, earlier.row)
	}
	r.bytes += weight(key, d.row)
	if r.bytes > recentBytes {
		r.young, r.old, r.bytes, r.forgotten = make(map[string]dated, len(r.young)), r.young, weight(key, d.row), r.now
	}
	r.young[key] = d
}

// weight is about the memory that a row takes, with its twin.
func weight(key string, r *row) int { return 256 + len(key) + 3*len(r.bytes) }
