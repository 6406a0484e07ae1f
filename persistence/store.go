package persistence

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

var (
	// ErrLocked means that another process has the store open.
	ErrLocked = errors.New("the store is open in another process")
	// ErrTooNew means that a later release wrote the store.
	ErrTooNew = errors.New("the store was written by a newer release")
	// ErrDiskFull means that too little of the disk is free.
	ErrDiskFull = errors.New("the disk is nearly full")
	// ErrTooLarge means that an update wrote more than one commit can hold.
	ErrTooLarge = errors.New("too large to store")
	// ErrClosed means that the store has been closed.
	ErrClosed = errors.New("the store is closed")
	// ErrCommit means that a commit failed part-way, and may have been kept.
	ErrCommit = errors.New("the commit failed")
)

// Options configure [Open]. The zero value is usable.
type Options struct {
	// Migrations[i] turns format i+1 into format i+2. A new store has the last.
	Migrations []Migration
	// MinFree is the disk floor in bytes: see [Store.CheckRoom].
	MinFree int64
	// AroundCommit, if set, is given each synced commit to call, with the number
	// of updates that share it.
	AroundCommit func(updates int, commit func() error) error
	// Warn, if set, receives Badger's warnings and errors.
	Warn func(message string)
}

// Store is an open store. It is safe for concurrent use.
type Store struct {
	db      *badger.DB
	dir     string
	options Options
	lock    *os.File
	writer  writer
	latest  latest
	recent  recent

	collector  collector
	compactors int // Badger's, which work in the background

	open   sync.RWMutex // held for reading while db is in use
	closed bool
}

// Open opens the store in dir, and creates it if need be.
func Open(dir string, options Options) (*Store, error) {
	s := &Store{dir: dir, options: options, compactors: 2}
	if err := s.start(); err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		if s.lock != nil {
			_ = s.lock.Close()
		}
		return nil, err
	}
	return s, nil
}

func (s *Store) start() (err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("create the store: %w", s.explainFull(err))
	}
	if s.lock, err = lockDir(s.dir); err != nil {
		return err
	}
	found, err := s.readFormat()
	if err != nil {
		return err
	}
	if err := s.makeRoomToWrite(0); err != nil {
		return err
	}
	if found.version == 0 {
		found.version = s.Format()
		if err := s.writeFormat(found); err != nil {
			return err
		}
	}
	if s.db, err = s.openBadger(); err != nil {
		return fmt.Errorf("open the store in %s: %w", s.dir, err)
	}
	s.wrote(anyRows)
	s.keepBallast()
	return s.migrate(found)
}

const (
	inlineValueBytes = 64 << 10 // larger values go to the value log
	valueLogBytes    = 64 << 20
	memTableBytes    = 8 << 20
	compactAtFiles   = 20
)

func (s *Store) openBadger() (*badger.DB, error) {
	// Badger's compactors start up to a second late, so short-lived processes
	// would leave one more table each, for ever.
	files, _ := os.ReadDir(s.dir)
	if err := s.mendTornLogs(files); err != nil {
		return nil, err
	}
	settings := badger.DefaultOptions(s.dir).
		WithSyncWrites(true).
		WithDetectConflicts(false).
		WithBypassLockGuard(true).
		WithMemTableSize(memTableBytes).
		WithNumMemtables(2).
		WithValueThreshold(inlineValueBytes).
		WithValueLogFileSize(valueLogBytes).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithNumCompactors(s.compactors).
		WithNumLevelZeroTables(2).
		WithNumLevelZeroTablesStall(8).
		WithCompactL0OnClose(len(files) > compactAtFiles).
		WithMetricsEnabled(false).
		WithLogger(warnings{s.options.Warn})
	if s.rewriting() {
		if err := s.finishRewrite(settings); err != nil {
			return nil, err
		}
	}
	return openRepaired(settings)
}

// openRepaired tries more than once. A kill while a file is being created leaves it
// empty, and the open that finds such a file repairs it and fails.
func openRepaired(settings badger.Options) (*badger.DB, error) {
	for attempt := 1; ; attempt++ {
		db, err := badger.Open(settings)
		if err == nil {
			return db, nil
		} else if attempt == 4 || !strings.Contains(err.Error(), "Create a new file") {
			return nil, err // Badger may return a db too, which panics when it is closed
		}
	}
}

// Close waits for the updates and views in progress, then closes the store.
func (s *Store) Close() error {
	s.open.Lock()
	defer s.open.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	s.latest.now.release()
	return errors.Join(s.db.Close(), s.lock.Close())
}

// use calls work unless the store is closed, and holds Close back meanwhile.
func (s *Store) use(work func() error) error {
	s.open.RLock()
	defer s.open.RUnlock()
	if s.closed {
		return ErrClosed
	}
	return work()
}

// warnings is Badger's logger.
type warnings struct{ warn func(string) }

func (w warnings) Errorf(format string, args ...any) { w.Warningf(format, args...) }
func (warnings) Infof(string, ...any)                {}
func (warnings) Debugf(string, ...any)               {}

func (w warnings) Warningf(format string, args ...any) {
	if w.warn != nil {
		w.warn(strings.TrimSpace(fmt.Sprintf(format, args...)))
	}
}
