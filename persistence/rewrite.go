package persistence

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
)

// rewriteValueLog frees the files of the value log that are mostly dead.
//
// Badger moves each value that its tables still list, even beneath a deletion, and puts
// it in the newest memtable. A compaction that then drops the deletion would bring the
// value back. So such deletions are made again: before, under a snapshot that keeps
// them from being dropped, and after, so that they lie above what was moved.
func (s *Store) rewriteValueLog() error {
	if logs, _ := filepath.Glob(filepath.Join(s.dir, "*.vlog")); len(logs) == 1 {
		return nil // which is being written
	}
	var held *snapshot
	if err := s.use(func() error { held = s.latest.hold(); return nil }); err != nil {
		return err
	}
	defer func() { _ = s.use(func() error { held.release(); return nil }) }()
	if err := s.deleteAgain(); err != nil {
		return err
	}
	err := s.use(func() error {
		for s.free() >= min(s.options.MinFree, slackBytes) {
			if err := s.db.RunValueLogGC(0.5); errors.Is(err, badger.ErrNoRewrite) || errors.Is(err, badger.ErrRejected) {
				break
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, s.deleteAgain())
}

// deleteAgain renews each deletion that hides a value in the value log.
func (s *Store) deleteAgain() error {
	var buried []string
	err := s.View(func(tx *Tx) error {
		versions := tx.txn.NewIterator(badger.IteratorOptions{AllVersions: true})
		defer versions.Close()
		var key []byte
		deleted := false
		for versions.Rewind(); versions.Valid(); versions.Next() {
			if item := versions.Item(); !bytes.Equal(item.Key(), key) { // its newest version
				key, deleted = item.KeyCopy(key), item.IsDeletedOrExpired()
			} else if deleted && item.EstimatedSize() >= inlineValueBytes {
				buried, deleted = append(buried, string(key)), false
			}
		}
		return nil
	})
	for keys := range slices.Chunk(buried, sweepKeys/2) {
		err = errors.Join(err, s.Update(func(tx *Tx) error {
			for _, key := range keys {
				if !tx.load(key, new(Raw)) {
					tx.set(key, absent)
				}
			}
			return nil
		}))
	}
	return err
}
