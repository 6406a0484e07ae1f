package persistence

import (
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAnIdleStoreBelowTheFloorGivesBackWhatWasDeleted(t *testing.T) {
	store := open(t, t.TempDir(), Options{MinFree: math.MaxInt64})
	const count, size = 48, 4 << 20
	blobs := NewTable[Raw]("blob")
	must(t, store.Update(put("kept", "small")))
	for i := range count {
		must(t, store.Update(func(tx *Tx) error { blobs.Put(tx, Ordinal(i), make(Raw, size)); return nil }))
	}
	if store.bloated() {
		t.Error("a store of live values is called bloated")
	}
	for i := 1; i < count; i++ {
		must(t, store.Update(func(tx *Tx) error { blobs.Delete(tx, Ordinal(i)); return nil }))
	}

	// A memtable is flushed in the background, so one round may not do.
	for round := 0; store.filed() > 2*size+slackBytes; round++ {
		if round == 100 {
			t.Fatalf("the files still take %d MiB", store.filed()>>20)
		}
		store.collector.nextCount = time.Time{}
		must(t, store.Collect())
	}
	must(t, store.View(func(tx *Tx) error {
		blob, _ := blobs.Get(tx, Ordinal(0))
		word, _ := words.Get(tx, "kept")
		if _, padded := paddingTable.Get(tx, Ordinal(0)); len(blob) != size || word != "small" || padded {
			t.Errorf("left %d bytes of the blob, the word %q, and padding: %v", len(blob), word, padded)
		}
		return nil
	}))
}

func TestCollectingBringsNoDeletedValueBack(t *testing.T) {
	dir, large := t.TempDir(), string(make([]byte, 2*inlineValueBytes))
	store := open(t, dir, Options{})
	reopen := func() { // which ends the value log's file, and flushes the memtable
		must(t, store.Close())
		store = open(t, dir, Options{})
	}
	drop := func(keys ...string) {
		must(t, store.Update(func(tx *Tx) error {
			for _, key := range keys {
				words.Delete(tx, key)
			}
			return nil
		}))
	}
	for _, key := range []string{"a", "b", "c", "d", "e", "late", "again", "kept"} {
		must(t, store.Update(put(key, large)))
	}
	reopen()
	for _, key := range []string{"a", "b", "c", "d", "e"} { // enough tables to be compacted
		drop(key)
		reopen()
	}
	must(t, store.db.Flatten(1))
	drop("late", "again")
	must(t, store.Update(put("again", "anew")))
	reopen()
	must(t, store.Collect())
	if _, err := os.Stat(filepath.Join(dir, "000001.vlog")); err == nil {
		t.Fatal("the first file was not collected")
	}
	must(t, store.Update(put("again", "anew")))
	must(t, store.db.Flatten(1))
	reopen()
	if left := dump(t, store); len(left) != 2 || left["again"] != "anew" || left["kept"] != large {
		t.Errorf("%d rows are left, and the one that was deleted last has %d bytes", len(left), len(left["late"]))
	}
}
