package persistence

import (
	"math"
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
