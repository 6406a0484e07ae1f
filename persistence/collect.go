package persistence

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// slackBytes is how much the files may hold beyond twice what is live, and the room
// that it takes to rewrite them.
const slackBytes = 2 * valueLogBytes

// paddingTable has rows only while the memtable is being pushed to disk.
var paddingTable = NewTable[Raw]("padding")

type collector struct {
	sync.Mutex
	nextCount time.Time
	triedLog  string // the state in which the value log last had nothing more to free
}

// Collect frees the space of what has been deleted, and restores the ballast.
// Call it now and then: the files then come down to twice what is live, and 128 MiB.
// It works below the floor too, which is when space is wanted most.
func (s *Store) Collect() error {
	s.collector.Lock()
	defer s.collector.Unlock()
	if s.free() >= slackBytes && s.bloated() {
		if err := s.compact(); err != nil {
			return fmt.Errorf("compact the store: %w", err)
		}
	}
	if err := s.use(func() error { s.keepBallast(); return nil }); err != nil {
		return err
	}
	if err := s.rewriteValueLog(); err != nil {
		return fmt.Errorf("collect the value log: %w", err)
	}
	return nil
}

// bloated reads every key, so it does that for at most a hundredth of the time.
func (s *Store) bloated() bool {
	excess, began := s.filed()-slackBytes, time.Now()
	if excess <= 0 || began.Before(s.collector.nextCount) {
		return false
	}
	err := s.View(func(tx *Tx) error {
		const overhead = 32
		keys := tx.txn.NewIterator(badger.IteratorOptions{})
		defer keys.Close()
		for keys.Rewind(); keys.Valid() && excess > 0; keys.Next() {
			excess -= 2 * (keys.Item().EstimatedSize() + overhead)
		}
		return nil
	})
	s.collector.nextCount = time.Now().Add(100 * time.Since(began))
	return err == nil && excess > 0
}

// filed is the disk that tables and the value log take. The newest log is sparse.
func (s *Store) filed() (bytes int64) {
	files, _ := os.ReadDir(s.dir)
	for _, file := range files {
		var stat syscall.Stat_t
		if kind := filepath.Ext(file.Name()); (kind == ".sst" || kind == ".vlog") && syscall.Stat(filepath.Join(s.dir, file.Name()), &stat) == nil {
			bytes += stat.Blocks * 512
		}
	}
	return bytes
}

// compact brings deletions to the values that they delete, which is how Badger learns
// that those are dead. By itself it does so only as more is written, and a large value
// counts for nothing there. It has no call to flush a memtable that lets writes go on,
// so this fills it.
func (s *Store) compact() error {
	const rows, rowBytes = 16, inlineValueBytes / 2
	pad := make(Raw, rowBytes)
	for left := memTableBytes; left >= 0; left -= rows * rowBytes {
		err := s.Update(func(tx *Tx) error {
			for row := range rows {
				if left > 0 {
					paddingTable.Put(tx, Ordinal(row), pad)
				} else {
					paddingTable.Delete(tx, Ordinal(row))
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return s.use(func() error { return s.db.Flatten(1) })
}
