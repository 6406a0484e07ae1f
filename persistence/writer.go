package persistence

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/dgraph-io/badger/v4"
)

// writer batches updates. Badger syncs each commit apart, however many are
// waiting, so sharing commits is the only way to share syncs.
//
// It has no goroutine. The caller that finds it idle leads: it commits all
// that is queued, its own update first, and passes the lead to the next caller.
type writer struct {
	mu      sync.Mutex
	queue   []*update
	riders  []*update // waiting for a commit that is made anyway
	leading bool

	// Only the leader uses these.
	shared    bool  // whether the last leader had company
	unadvised int64 // bytes logged since adviseLogs
}

type update struct {
	change   func(*Tx) error
	wake     chan struct{}
	leads    bool // whether the wake-up passes the lead, and not the result
	err      error
	panicked any
}

// Update calls change, and returns when what it wrote is synced. If change
// fails or panics, nothing is written. change may run on another goroutine and
// holds up every other update, so it must be quick and must not call the store.
func (s *Store) Update(change func(*Tx) error) error {
	u := &update{change: change, wake: make(chan struct{}, 1)}
	err := s.use(func() error {
		if s.writer.join(u) {
			s.lead()
		}
		return u.err
	})
	if u.panicked != nil {
		panic(u.panicked)
	}
	return err
}

// join queues u, and returns when u is done or must lead.
func (w *writer) join(u *update) (leads bool) {
	w.mu.Lock()
	w.queue = append(w.queue, u)
	follows := w.leading
	w.leading = true
	w.mu.Unlock()
	if follows {
		<-u.wake
		return u.leads
	}
	return true
}

func (s *Store) lead() {
	w := &s.writer
	updates := w.gather()
	s.write(updates)

	w.mu.Lock()
	w.shared = len(updates)+len(w.queue) > 1
	if w.leading = len(w.queue) > 0; w.leading {
		w.queue[0].leads = true
		w.queue[0].wake <- struct{}{}
	}
	w.mu.Unlock()
	for _, u := range updates[1:] {
		u.wake <- struct{}{}
	}
}

// maxYields bounds how long a leader waits for company.
const maxYields = 8

// gather takes the queue. On a fast disk few updates arrive during a commit, so
// among busy callers the leader first lets those that can run do so, for as long
// as that brings more. It sets no timer, and a lone caller never waits.
func (w *writer) gather() []*update {
	w.mu.Lock()
	defer w.mu.Unlock()
	for yields, seen := 0, 0; w.shared && yields < maxYields && len(w.queue) > seen; yields++ {
		seen = len(w.queue)
		w.mu.Unlock()
		runtime.Gosched()
		w.mu.Lock()
	}
	updates := w.queue
	w.queue = nil
	return updates
}

// write runs updates in order, in as few commits as Badger allows. If that leaves
// something to commit, the riders go with it.
func (s *Store) write(updates []*update) {
	pending := s.stage(s.newBatch(), updates)
	var riders []*update
	if pending.cost.keys > 0 {
		riders = s.writer.board()
	}
	_ = s.commit(s.stage(pending, riders)) // each update has the error
	for _, u := range riders {
		u.wake <- struct{}{}
	}
}

// stage adds updates to a batch, and returns the batch that is left to commit.
func (s *Store) stage(pending *batch, updates []*update) *batch {
	for _, u := range updates {
		tx := &Tx{staged: map[string]*row{}, batched: pending.rows, recent: &s.recent, txn: pending.txn, moment: pending.moment}
		if u.run(tx); u.err == nil && len(tx.staged) > 0 {
			cost := costOf(tx.staged)
			if !s.fits(cost) {
				u.err = fmt.Errorf("an update of %d keys and %d bytes is %w", cost.keys, cost.bytes, ErrTooLarge)
				continue
			}
			if !s.fits(pending.cost.plus(cost)) {
				// u has read what this batch wrote, so it shares its fate.
				if u.err = s.commit(pending); u.err != nil {
					tx.staged = nil
				}
				pending = s.newBatch()
			}
			pending.add(tx.staged, cost)
		}
		pending.updates = append(pending.updates, u)
	}
	return pending
}

func (u *update) run(tx *Tx) {
	defer func() {
		if value := recover(); value != nil {
			if u.err = tx.err; u.err == nil {
				u.err = errors.New("the update panicked")
				u.panicked = fmt.Sprintf("%v\n%s", value, debug.Stack())
			}
		}
	}()
	u.err = tx.call(u.change)
}

// batch is the updates that will share one commit.
type batch struct {
	txn     *badger.Txn
	moment  uint64 // before the commit
	rows    map[string]*row
	updates []*update
	cost    cost
	err     error
}

func (s *Store) newBatch() *batch {
	return &batch{txn: s.db.NewTransaction(true), moment: s.latest.moment(), rows: map[string]*row{}}
}

func (b *batch) add(staged map[string]*row, cost cost) {
	b.cost = b.cost.plus(cost)
	for key, value := range staged {
		if b.rows[key] = value; value == absent {
			b.err = errors.Join(b.err, b.txn.Delete([]byte(key)))
		} else {
			b.err = errors.Join(b.err, b.txn.Set([]byte(key), value.bytes))
		}
	}
}

// commit syncs b. If it fails, so does every update of b: even one that wrote
// nothing may have read what another wrote.
func (s *Store) commit(b *batch) error {
	defer b.txn.Discard()
	if b.cost.keys == 0 {
		return nil
	}
	err := b.err
	if err == nil {
		err = s.makeRoomToWrite(b.cost.disk)
	}
	if err == nil {
		if err = s.sync(b); err != nil {
			err = fmt.Errorf("%w: %w", ErrCommit, err)
		}
	}
	for _, u := range b.updates {
		if err != nil {
			u.err = err
		}
	}
	return err
}

// adviseEveryBytes is how soon a new log is found, as Badger does not say when
// it begins one.
const adviseEveryBytes = 128 << 10

func (s *Store) sync(b *batch) error {
	if s.writer.unadvised += b.cost.bytes; s.writer.unadvised >= adviseEveryBytes {
		s.writer.unadvised = 0
		adviseLogs(s.lock)
	}
	commit := func() error {
		err := b.txn.Commit()
		if err != nil {
			b.rows = anyRows
		}
		s.wrote(b.rows)
		return err
	}
	if around := s.options.AroundCommit; around != nil {
		return around(len(b.updates), commit)
	}
	return commit()
}

// cost is an upper bound on what writes count towards Badger's limits on a
// transaction, and on what they take of the disk.
type cost struct{ keys, bytes, disk int64 }

func costOf(staged map[string]*row) cost {
	const overhead = 32
	total := cost{keys: int64(len(staged))}
	for key, value := range staged {
		total.bytes += int64(len(key) + overhead)
		total.disk += int64(len(key) + len(value.bytes) + overhead)
		if len(value.bytes) < inlineValueBytes {
			total.bytes += int64(len(value.bytes))
		}
	}
	return total
}

func (c cost) plus(other cost) cost {
	return cost{c.keys + other.keys, c.bytes + other.bytes, c.disk + other.disk}
}

func (s *Store) fits(c cost) bool {
	const slack = 64 // Badger adds an entry of its own
	return c.keys+slack < s.db.MaxBatchCount() && c.bytes+slack < s.db.MaxBatchSize()
}
