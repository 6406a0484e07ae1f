package persistence

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

var large = string(make([]byte, 2*inlineValueBytes))

// graveyard is a store whose first file of the value log is mostly dead. It holds the
// rows "kept" and "again", and its tables still list "late" beneath a deletion.
type graveyard struct {
	*Store
	t *testing.T
}

func newGraveyard(t *testing.T) *graveyard {
	g := &graveyard{open(t, t.TempDir(), Options{}), t}
	for _, key := range []string{"a", "b", "c", "d", "e", "late", "again", "kept"} {
		must(t, g.Update(put(key, large)))
	}
	g.reopen(Options{})
	for _, key := range []string{"a", "b", "c", "d", "e"} { // enough tables to be compacted
		g.drop(key)
		g.reopen(Options{})
	}
	must(t, g.db.Flatten(1))
	g.drop("late")
	g.drop("again")
	must(t, g.Update(put("again", "anew")))
	g.reopen(Options{})
	return g
}

// reopen ends the value log's file, and flushes the memtable.
func (g *graveyard) reopen(options Options) {
	must(g.t, g.Close())
	g.Store = open(g.t, g.dir, options)
}

func (g *graveyard) drop(key string) {
	must(g.t, g.Update(func(tx *Tx) error { words.Delete(tx, key); return nil }))
}

func (g *graveyard) collected() bool {
	_, err := os.Stat(filepath.Join(g.dir, "000001.vlog"))
	return err != nil
}

func (g *graveyard) staysDead() {
	g.t.Helper()
	if !g.collected() {
		g.t.Fatal("the first file was not collected")
	}
	must(g.t, g.db.Flatten(1))
	g.reopen(Options{})
	left := dump(g.t, g.Store)
	if delete(left, "z"); len(left) != 2 || left["again"] != "anew" || left["kept"] != large {
		g.t.Errorf("%d rows are left, and the one that was deleted last has %d bytes", len(left), len(left["late"]))
	}
	if g.rewriting() {
		g.t.Error("every later open would look for an unfinished rewrite")
	}
}

func TestCollectingBringsNoDeletedValueBack(t *testing.T) {
	g := newGraveyard(t)
	must(t, g.Collect())
	must(t, g.Update(put("again", "anew")))
	g.staysDead()
}

func TestACollectionThatIsCutShortBringsNoDeletedValueBack(t *testing.T) {
	g, cut := newGraveyard(t), errors.New("cut short")
	must(t, g.Update(put("z", ""))) // a table between the deletion and what is moved
	g.reopen(Options{AroundCommit: func(int, func() error) error {
		if g.collected() {
			return cut
		}
		return nil // the deletion stays in its older table, as if a flush had come between
	}})
	if err := g.Collect(); !errors.Is(err, cut) {
		t.Fatalf("collecting gives %v", err)
	}
	g.reopen(Options{})
	g.staysDead()
}

func TestAnIdleStoreIsNotRewrittenAgainAndAgain(t *testing.T) {
	g, commits := newGraveyard(t), 0
	must(t, g.Update(put("z", large))) // a second file, which stays
	g.reopen(Options{AroundCommit: func(_ int, commit func() error) error { commits++; return commit() }})
	// The moved value stays buried in the memtable, so each rewrite deletes it again.
	// A compaction in the background may give cause for one more.
	for round, before := 0, -1; commits != before; round++ {
		if round == 10 {
			t.Fatalf("ten rounds have made %d commits", commits)
		}
		before = commits
		must(t, g.Collect())
	}
	g.staysDead()
}
