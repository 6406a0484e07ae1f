package persistence

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
)

const (
	maxKeyBytes   = 8 << 10
	maxValueBytes = valueLogBytes - 1<<20
)

// Tx is a transaction, read and written through a [Table]. It is valid only
// during the call that it was passed to.
//
// The first read or write that fails makes the whole transaction fail, so
// tables return no errors of their own.
type Tx struct {
	// A row is looked for in each of these, until one knows it.
	staged  map[string]*row // this update's writes; nil in a view
	batched map[string]*row // those of the updates before it in its commit
	recent  *recent
	txn     *badger.Txn

	moment uint64 // of txn
	err    error
}

func (tx *Tx) call(use func(*Tx) error) error {
	err := use(tx)
	if tx.err != nil {
		return tx.err
	}
	return err
}

func (tx *Tx) fail(key string, err error) {
	if tx.err == nil && err != nil {
		tx.err = fmt.Errorf("store key %.80q: %w", key, err)
	}
}

// load decodes the value of key into what pointer points to, if there is one.
func (tx *Tx) load(key string, pointer any) (found bool) {
	known := cmp.Or(tx.staged[key], tx.batched[key])
	if known == nil {
		known = tx.recent.get(key, tx.moment)
	}
	if known == nil {
		return tx.fetch(key, pointer)
	}
	if known != absent {
		tx.fail(key, known.decode(pointer))
	}
	return known != absent
}

// fetch is load from Badger.
func (tx *Tx) fetch(key string, pointer any) (found bool) {
	item, err := tx.txn.Get([]byte(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		tx.recent.offer(key, absent, tx.moment)
		return false
	}
	if err == nil {
		err = item.Value(func(value []byte) error {
			// An empty value may be one that Badger could not read.
			if 0 < len(value) && len(value) <= recentRowBytes {
				tx.recent.offer(key, &row{bytes: bytes.Clone(value)}, tx.moment)
			}
			return (&row{bytes: value}).decode(pointer)
		})
	}
	tx.fail(key, err)
	return err == nil
}

// store sets key to what pointer points to, which it keeps.
func (tx *Tx) store(key string, pointer any) {
	value, err := encode(pointer)
	if tx.fail(key, err); err == nil {
		tx.set(key, value)
	}
}

// set checks sizes itself, because Badger's errors quote the value.
func (tx *Tx) set(key string, value *row) {
	switch {
	case tx.staged == nil:
		tx.fail(key, errors.New("a view cannot write"))
	case len(key) > maxKeyBytes:
		tx.fail(key, fmt.Errorf("a key of %d bytes is %w; the limit is %d", len(key), ErrTooLarge, maxKeyBytes))
	case len(value.bytes) > maxValueBytes:
		tx.fail(key, fmt.Errorf("a value of %d bytes is %w; the limit is %d", len(value.bytes), ErrTooLarge, maxValueBytes))
	default:
		tx.staged[key] = value
	}
}

// keys yields the keys that start with prefix, beginning past the key after if
// that is set. It sees the writes made before it began.
func (tx *Tx) keys(prefix, after string, reverse bool, yield func(string) bool) {
	precedes := func(a, b string) bool { return a != b && (a < b) != reverse }
	wanted := func(key string) bool { return strings.HasPrefix(key, prefix) && (after == "" || precedes(after, key)) }
	staged := slices.DeleteFunc(slices.Sorted(maps.Keys(tx.staged)), func(key string) bool { return !wanted(key) })
	// Badger's iterator ends at once if it starts outside the prefix.
	start := max(after, prefix)
	if reverse {
		slices.Reverse(staged)
		if start = prefix + "\xff\xff\xff\xff"; after != "" {
			start = min(start, after)
		}
	}
	stored := tx.txn.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix), Reverse: reverse})
	defer stored.Close()
	for stored.Seek([]byte(start)); stored.Valid() || len(staged) > 0; {
		var key string
		if stored.Valid() {
			key = string(stored.Item().Key())
		}
		if len(staged) > 0 && (key == "" || !precedes(key, staged[0])) {
			if key == staged[0] {
				stored.Next()
			}
			key, staged = staged[0], staged[1:]
		} else {
			stored.Next()
		}
		if wanted(key) && !yield(key) {
			return
		}
	}
}
