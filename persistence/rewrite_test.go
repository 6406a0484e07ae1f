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
// It has no compactors, so its tables stay as a test lays them out.
type graveyard struct {
	*Store
	t *testing.T
}

func newGraveyard(t *testing.T) *graveyard {
	g := &graveyard{t: t}
	g.open(t.TempDir(), Options{})
	t.Cleanup(func() { must(t, g.Close()) })
	for _, key := range []string{"a", "b", "c", "d", "e", "late", "again", "kept"} {
		must(t, g.Update(put(key, large)))
	}
	g.reopen(Options{})
	// It takes a few tables to start a compaction, and one just after an open may drop nothing.
	for dropped := false; !dropped; {
		g.drop("a", "b", "c", "d", "e")
		g.reopen(Options{})
		must(t, g.db.Flatten(1))
		must(t, g.View(func(tx *Tx) error { dropped = len(buried(tx.txn)) == 0; return nil }))
	}
	g.drop("late", "again")
	must(t, g.Update(put("again", "anew")))
	g.reopen(Options{})
	return g
}

func (g *graveyard) open(dir string, options Options) {
	g.Store = &Store{dir: dir, options: options}
	must(g.t, g.start())
}

// reopen ends the value log's file, and flushes the memtable.
func (g *graveyard) reopen(options Options) {
	must(g.t, g.Close())
	g.open(g.dir, options)
}

func (g *graveyard) drop(keys ...string) {
	must(g.t, g.Update(func(tx *Tx) error {
		for _, key := range keys {
			words.Delete(tx, key)
		}
		return nil
	}))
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
	must(t, g.Collect())
	must(t, g.Collect()) // which finds that nothing more can be freed
	before := commits
	if must(t, g.Collect()); before == 0 || commits != before {
		t.Errorf("two rounds made %d commits, and a third %d", before, commits-before)
	}
	g.staysDead()
}
