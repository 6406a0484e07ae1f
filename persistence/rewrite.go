package persistence

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
)

// rewriteValueLog frees the files of the value log that are mostly dead.
//
// Badger moves each value that its tables still list, even beneath a deletion, and puts
// it in the newest memtable. A compaction that then drops the deletion would bring the
// value back. So such deletions are made again: before, under a snapshot that keeps
// them from being dropped, and after, so that they lie above what was moved. A file
// marks the time between, for [Store.finishRewrite].
func (s *Store) rewriteValueLog() error {
	state, several := s.valueLogState()
	if (!several || state == s.collector.triedLog) && !s.rewriting() {
		return nil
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
		err := errors.Join(os.WriteFile(s.rewritingPath(), nil, 0o600), s.lock.Sync())
		for err == nil && s.free() >= min(s.options.MinFree, slackBytes) {
			err = s.db.RunValueLogGC(0.5)
		}
		return s.explainFull(err)
	})
	exhausted := errors.Is(err, badger.ErrNoRewrite)
	if exhausted || errors.Is(err, badger.ErrRejected) {
		err = nil
	}
	if err := errors.Join(err, s.deleteAgain()); err != nil {
		return err
	}
	if exhausted {
		s.collector.triedLog = state
	}
	return s.use(func() error { return os.Remove(s.rewritingPath()) })
}

// valueLogState stands for all that Badger picks a file by: the files, and its count of
// the dead bytes in each. A rewrite reads every key, so it waits for this to change.
// The newest file is being written, so there is none to pick unless there are several.
func (s *Store) valueLogState() (state string, several bool) {
	files, _ := os.ReadDir(s.dir)
	logs := slices.DeleteFunc(files, func(file os.DirEntry) bool { return filepath.Ext(file.Name()) != ".vlog" })
	if len(logs) < 2 {
		return "", false
	}
	dead, _ := os.ReadFile(filepath.Join(s.dir, "DISCARD"))
	return fmt.Sprint(logs, crc32.ChecksumIEEE(dead)), true
}

func (s *Store) rewritingPath() string { return filepath.Join(s.dir, "REWRITING") }

func (s *Store) rewriting() bool {
	_, err := os.Stat(s.rewritingPath())
	return err == nil
}

// finishRewrite makes the deletions that a rewrite was stopped before. The snapshot that
// guarded the old ones is gone, so it opens Badger by itself, with no compactor.
func (s *Store) finishRewrite(settings badger.Options) error {
	db, err := openRepaired(settings.WithNumCompactors(0).WithNumLevelZeroTablesStall(math.MaxInt32))
	if err != nil {
		return err
	}
	deletions := db.NewWriteBatch()
	err = db.View(func(txn *badger.Txn) (err error) {
		for _, key := range buried(txn) {
			err = errors.Join(err, deletions.Delete([]byte(key)))
		}
		return err
	})
	if err := errors.Join(err, deletions.Flush(), db.Close()); err != nil {
		return err
	}
	return os.Remove(s.rewritingPath())
}

// deleteAgain renews each deletion that hides a value in the value log.
func (s *Store) deleteAgain() error {
	var all []string
	err := s.View(func(tx *Tx) error { all = buried(tx.txn); return nil })
	for keys := range slices.Chunk(all, sweepKeys/2) {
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

// buried lists the deleted keys for which a table still has a value in the value log.
func buried(txn *badger.Txn) (keys []string) {
	versions := txn.NewIterator(badger.IteratorOptions{AllVersions: true})
	defer versions.Close()
	var key []byte
	deleted := false
	for versions.Rewind(); versions.Valid(); versions.Next() {
		if item := versions.Item(); !bytes.Equal(item.Key(), key) { // its newest version
			key, deleted = item.KeyCopy(key), item.IsDeletedOrExpired()
		} else if deleted && item.EstimatedSize() >= inlineValueBytes {
			keys, deleted = append(keys, string(key)), false
		}
	}
	return keys
}
