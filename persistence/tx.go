package persistence

import (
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
	txn    *badger.Txn
	staged map[string][]byte // this update's writes, nil for a deletion; nil in a view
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

// get passes the value of key to read, which must not keep it.
func (tx *Tx) get(key string, read func([]byte) error) (found bool) {
	if value, staged := tx.staged[key]; staged {
		if value != nil {
			tx.fail(key, read(value))
		}
		return value != nil
	}
	item, err := tx.txn.Get([]byte(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return false
	}
	if err == nil {
		err = item.Value(read)
	}
	tx.fail(key, err)
	return err == nil
}

// set checks sizes itself, because Badger's errors quote the value.
func (tx *Tx) set(key string, value []byte) {
	switch {
	case tx.staged == nil:
		tx.fail(key, errors.New("a view cannot write"))
	case len(key) > maxKeyBytes:
		tx.fail(key, fmt.Errorf("a key of %d bytes is %w; the limit is %d", len(key), ErrTooLarge, maxKeyBytes))
	case len(value) > maxValueBytes:
		tx.fail(key, fmt.Errorf("a value of %d bytes is %w; the limit is %d", len(value), ErrTooLarge, maxValueBytes))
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
