package persistence

import (
	"maps"
	"strconv"
	"sync"
	"testing"
)

func TestAViewSeesACommitOnlyOnceItIsSynced(t *testing.T) {
	var store *Store
	var before, after map[string]string
	store = open(t, t.TempDir(), Options{AroundCommit: func(_ int, commit func() error) error {
		before = dump(t, store)
		defer func() { after = dump(t, store) }()
		return commit()
	}})
	must(t, store.Update(put("a", "1")))
	if len(before) != 0 || !maps.Equal(after, map[string]string{"a": "1"}) {
		t.Errorf("saw %v before the commit and %v after it", before, after)
	}
}

func TestAViewKeepsItsMomentWhileUpdatesGoOn(t *testing.T) {
	store := open(t, t.TempDir(), Options{})
	must(t, store.Update(put("a", "old")))
	must(t, store.View(func(tx *Tx) error {
		updated := make(chan error)
		go func() { updated <- store.Update(put("a", "new")) }()
		err := <-updated
		if got, _ := words.Get(tx, "a"); got != "old" {
			t.Errorf("the view now has %q", got)
		}
		return err
	}))
}

func TestEachCallerViewsItsOwnUpdate(t *testing.T) {
	store := open(t, t.TempDir(), Options{})
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			for round := range 20 {
				key, value := strconv.Itoa(caller), strconv.Itoa(round)
				if err := store.Update(put(key, value)); err != nil {
					t.Error(err)
				} else if got := dump(t, store)[key]; got != value {
					t.Errorf("caller %s stored %s and saw %q", key, value, got)
				}
			}
		})
	}
	callers.Wait()
}
