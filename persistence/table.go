package persistence

import (
	"fmt"
	"iter"
)

// Table is a set of values of one type under string keys, kept in key order.
// Values are stored as JSON, so a field may be added without a migration.
type Table[T any] struct{ prefix string }

// Raw is a value that is stored as it is, and not as JSON.
type Raw []byte

// NewTable names a table. The name is part of the store's format, and holds no "/".
func NewTable[T any](name string) Table[T] { return Table[T]{prefix: name + "/"} }

// Get returns the value of key, and whether there is one.
func (t Table[T]) Get(tx *Tx, key string) (value T, found bool) {
	found = tx.load(t.prefix+key, &value)
	return value, found
}

// Put sets the value of key.
func (t Table[T]) Put(tx *Tx, key string, value T) { tx.store(t.prefix+key, &value) }

// Delete removes key, if it is there.
func (t Table[T]) Delete(tx *Tx, key string) { tx.set(t.prefix+key, absent) }

// Range selects keys. The zero value is the whole table, in ascending order.
type Range struct {
	Prefix  string
	After   string // start past this key, in the direction of the scan
	Reverse bool
}

// Keys yields the keys in r, without reading their values.
func (t Table[T]) Keys(tx *Tx, r Range) iter.Seq[string] { return r.keys(tx, t.prefix) }

func (r Range) keys(tx *Tx, table string) iter.Seq[string] {
	return func(yield func(string) bool) {
		after := ""
		if r.After != "" {
			after = table + r.After
		}
		tx.keys(table+r.Prefix, after, r.Reverse, func(key string) bool {
			return tx.staged[key] == absent || yield(key[len(table):])
		})
	}
}

// Scan yields the keys in r and their values.
func (t Table[T]) Scan(tx *Tx, r Range) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for key := range t.Keys(tx, r) {
			if value, found := t.Get(tx, key); tx.err != nil || found && !yield(key, value) {
				return
			}
		}
	}
}

// Ordinal spells n so that keys sort as numbers do.
func Ordinal(n int) string { return fmt.Sprintf("%012d", n) }
