package persistence

import (
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
)

// View calls read with a transaction that cannot write. It sees every update
// that has returned, and waits for none. read must not call the store.
func (s *Store) View(read func(*Tx) error) error {
	return s.use(func() error {
		now := s.latest.hold()
		defer now.release()
		return now.begin(s).call(read)
	})
}

// snapshot is a read-only transaction that views share. One of its own would
// make each view wait for the commit in flight, as Badger starts none meanwhile.
type snapshot struct {
	txn     *badger.Txn
	moment  uint64
	holders atomic.Int32
}

func (s *snapshot) begin(store *Store) *Tx {
	return &Tx{recent: &store.recent, txn: s.txn, moment: s.moment}
}

func (s *snapshot) release() {
	if s != nil && s.holders.Add(-1) == 0 {
		s.txn.Discard()
	}
}

// latest holds the snapshot that was taken after the newest write.
type latest struct {
	mu  sync.Mutex
	now *snapshot
}

func (l *latest) hold() *snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.now.holders.Add(1)
	return l.now
}

func (l *latest) moment() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now.moment
}

// wrote is called by whoever writes to db, before anyone is told of the write.
func (s *Store) wrote(rows map[string]*row) {
	s.latest.renew(&snapshot{txn: s.db.NewTransaction(false), moment: s.recent.advance(rows)})
}

func (l *latest) renew(next *snapshot) {
	next.holders.Store(1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.now.release()
	l.now = next
}
