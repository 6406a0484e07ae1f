package persistence

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var (
	words   = NewTable[string]("word")
	errOops = errors.New("oops")
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string, options Options) *Store {
	t.Helper()
	store, err := Open(dir, options)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func put(key, value string) func(*Tx) error {
	return func(tx *Tx) error {
		words.Put(tx, key, value)
		return nil
	}
}

func dump(t testing.TB, store *Store) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, store.View(func(tx *Tx) error {
		maps.Insert(all, words.Scan(tx, Range{}))
		return nil
	}))
	return all
}

// together runs changes so that they all wait behind one commit.
func together(t *testing.T, store *Store, changes ...func(*Tx) error) []error {
	errs := make([]error, len(changes))
	var group sync.WaitGroup
	must(t, store.Update(func(*Tx) error {
		for i, change := range changes {
			group.Go(func() {
				defer func() {
					if value := recover(); value != nil {
						errs[i] = fmt.Errorf("panic: %v", value)
					}
				}()
				errs[i] = store.Update(change)
			})
			for queued := 0; queued <= i; runtime.Gosched() {
				store.writer.mu.Lock()
				queued = len(store.writer.queue)
				store.writer.mu.Unlock()
			}
		}
		return nil
	}))
	group.Wait()
	return errs
}

func TestUpdatesShareACommitAndFailAlone(t *testing.T) {
	commits := 0
	store := open(t, t.TempDir(), Options{AroundCommit: func(_ int, commit func() error) error {
		commits++
		return commit()
	}})
	errs := together(t, store,
		put("a", "1"),
		func(tx *Tx) error { words.Put(tx, "a", "failed"); return errOops },
		func(tx *Tx) error { words.Put(tx, "a", "panicked"); panic(errOops) },
		func(tx *Tx) error { a, _ := words.Get(tx, "a"); words.Put(tx, "b", a+"2"); return nil },
	)
	if errs[0] != nil || !errors.Is(errs[1], errOops) || !strings.HasPrefix(errs[2].Error(), "panic: oops") || errs[3] != nil {
		t.Errorf("errors: %v", errs)
	}
	if got := dump(t, store); commits != 1 || !maps.Equal(got, map[string]string{"a": "1", "b": "12"}) {
		t.Errorf("%d commits stored %v", commits, got)
	}
}

func TestAFailedCommitFailsThoseWhoReadFromIt(t *testing.T) {
	store := open(t, t.TempDir(), Options{AroundCommit: func(int, func() error) error { return errOops }})
	for _, err := range together(t, store, put("a", "1"), func(tx *Tx) error { words.Get(tx, "a"); return nil }) {
		if !errors.Is(err, ErrCommit) {
			t.Errorf("got %v", err)
		}
	}
}

func TestABatchTooLargeForOneCommitIsSplit(t *testing.T) {
	store := open(t, t.TempDir(), Options{})
	var changes []func(*Tx) error
	for i := range 100 {
		changes = append(changes, put(Ordinal(i), strings.Repeat("x", 60<<10)))
	}
	must(t, errors.Join(together(t, store, changes...)...))
	if got := len(dump(t, store)); got != 100 {
		t.Errorf("stored %d of 100", got)
	}
}

func TestOversizedUpdatesAreRefusedWithoutQuotingThem(t *testing.T) {
	store := open(t, t.TempDir(), Options{})
	for name, change := range map[string]func(*Tx) error{
		"key": put(strings.Repeat("k", maxKeyBytes), "secret"),
		"value": func(tx *Tx) error {
			tx.set("k", &row{bytes: append([]byte("secret"), make([]byte, maxValueBytes)...)})
			return nil
		},
		"sum": func(tx *Tx) error {
			for i := range 50 {
				words.Put(tx, Ordinal(i), strings.Repeat("secret", 10<<10))
			}
			return nil
		},
	} {
		if err := store.Update(change); !errors.Is(err, ErrTooLarge) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %.200v", name, err)
		}
	}
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	store := open(t, t.TempDir(), Options{})
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			for range 20 {
				err := store.Update(func(tx *Tx) error {
					tally, _ := words.Get(tx, "tally")
					return put("tally", tally+"|")(tx)
				})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if got := len(dump(t, store)["tally"]); got != 320 {
		t.Errorf("counted %d of 320", got)
	}
}

func TestScansAgreeWithASortedMap(t *testing.T) {
	store, tables := open(t, t.TempDir(), Options{}), 0
	key := rapid.StringMatching(`[ab]{1,3}`)
	rapid.Check(t, func(rt *rapid.T) {
		tables++
		table, model := NewTable[int](fmt.Sprint("t", tables)), map[string]int{}
		for range 2 {
			writes := rapid.MapOf(key, rapid.IntRange(0, 2)).Draw(rt, "writes")
			r := Range{Prefix: rapid.StringMatching(`[ab]?`).Draw(rt, "prefix"), Reverse: rapid.Bool().Draw(rt, "reverse")}
			if rapid.Bool().Draw(rt, "paged") {
				r.After = key.Draw(rt, "after")
			}
			var got []string
			must(t, store.Update(func(tx *Tx) error {
				for key, value := range writes {
					if model[key] = value; value == 0 {
						delete(model, key)
						table.Delete(tx, key)
					} else {
						table.Put(tx, key, value)
					}
				}
				got = slices.Collect(table.Keys(tx, r))
				return nil
			}))
			want := slices.DeleteFunc(slices.Sorted(maps.Keys(model)), func(key string) bool {
				return !strings.HasPrefix(key, r.Prefix) || r.After != "" && (key == r.After || key < r.After != r.Reverse)
			})
			if r.Reverse {
				slices.Reverse(want)
			}
			if !slices.Equal(got, want) {
				rt.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestAnUnreadableValueFailsTheTransaction(t *testing.T) {
	store := open(t, t.TempDir(), Options{})
	must(t, store.Update(put("a", "text")))
	err := store.Update(func(tx *Tx) error {
		NewTable[int]("word").Get(tx, "a")
		return put("b", "2")(tx)
	})
	if err == nil || len(dump(t, store)) != 1 {
		t.Errorf("got %v and %v", err, dump(t, store))
	}
}

func TestASweepCoversALargeTable(t *testing.T) {
	store := open(t, t.TempDir(), Options{})
	must(t, store.Update(func(tx *Tx) error {
		for i := range 1000 {
			words.Put(tx, Ordinal(i), "old")
		}
		return nil
	}))
	must(t, words.Sweep(t.Context(), store, Range{}, func(tx *Tx, key, _ string) Verdict {
		if key == Ordinal(990) {
			return Finish
		}
		words.Delete(tx, key)
		return Continue
	}))
	must(t, store.Collect())
	if got := len(dump(t, store)); got != 10 {
		t.Errorf("%d keys are left, want 10", got)
	}
}

func TestOneProcessAtATime(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir, Options{})
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrLocked) {
		t.Fatalf("got %v", err)
	}
	must(t, first.Close())
	if err := first.Update(put("a", "1")); !errors.Is(err, ErrClosed) {
		t.Fatalf("got %v", err)
	}
	open(t, dir, Options{})
}

func TestEmptyFilesLeftByAKillAreSurvived(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir, Options{})
	must(t, store.Update(put("a", "1")))
	must(t, store.Close())
	for _, name := range []string{"00007.mem", "000009.vlog"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	if got := dump(t, open(t, dir, Options{})); got["a"] != "1" {
		t.Errorf("got %v", got)
	}
}

func TestBelowTheFloorUpdatesStillCommit(t *testing.T) {
	store := open(t, t.TempDir(), Options{MinFree: math.MaxInt64})
	if err := store.CheckRoom(); !errors.Is(err, ErrDiskFull) {
		t.Errorf("got %v", err)
	}
	must(t, store.Update(put("receipt", "kept")))
}
