package memory

import (
	"context"
	"slices"
	"time"

	"lemon/persistence"
)

// writer commits a change: at once, or along with another's.
type writer func(change func(*persistence.Tx) error) error

// retention is what a shelf may keep.
type retention struct {
	most    int
	sinceMs int64
}

func (m *Memory) retention() retention {
	table := m.settings().Memory
	keep := retention{most: table.MaxDocuments}
	if table.KeepDocuments > 0 {
		keep.sinceMs = m.now().Add(-time.Duration(table.KeepDocuments)).UnixMilli()
	}
	return keep
}

// allows reports whether a shelf may keep its oldest document.
func (r retention) allows(s shelf, oldest Document) bool {
	return s.Count <= r.most && oldest.IngestedAtMs >= r.sinceMs
}

// tidy applies retention, and completes each index. It writes only if it must.
func (m *Memory) tidy(ctx context.Context, write writer) error {
	keep := m.retention()
	untidy := func(tx *persistence.Tx, key string, s shelf) bool {
		oldest, _ := documentsTable.Get(tx, placeOf(key, s.First))
		return s.Count > 0 && (s.stale() || oldest.ID == "" || !keep.allows(s, oldest))
	}
	var keys []string
	err := m.store.View(func(tx *persistence.Tx) error {
		for key, s := range shelvesTable.Scan(tx, persistence.Range{}) {
			if untidy(tx, key, s) {
				keys = append(keys, key)
			}
		}
		return nil
	})
	// Only the first commit waits for company, or a long rebuild would take hours.
	for ; len(keys) > 0 && err == nil && ctx.Err() == nil; write = m.store.Update {
		err = write(func(tx *persistence.Tx) error {
			e := m.edit(tx, keys[0])
			e.trim(keep, 512)
			e.indexSome()
			if e.save(); !untidy(tx, e.key, e.shelf) {
				keys = keys[1:]
			}
			return nil
		})
	}
	if err == nil && len(keys) > 0 {
		return context.Cause(ctx)
	}
	return err
}

// Reindexed is the answer to [Memory.Reindex].
type Reindexed struct {
	Documents int `json:"documents"`
}

// Reindex builds the index again from the documents. If it is cut short, the next
// use of memory finishes it.
func (m *Memory) Reindex(ctx context.Context) (done Reindexed, err error) {
	var keys []string
	err = m.store.View(func(tx *persistence.Tx) error {
		keys = slices.Collect(shelvesTable.Keys(tx, persistence.Range{}))
		return nil
	})
	for ; len(keys) > 0 && err == nil; keys = keys[1:] {
		err = m.store.Update(func(tx *persistence.Tx) error {
			e := m.edit(tx, keys[0])
			e.dropIndex()
			e.save()
			return nil
		})
	}
	if err == nil {
		err = m.ready(ctx, "")
	}
	if err != nil {
		return done, err
	}
	err = m.store.View(func(tx *persistence.Tx) error {
		for _, s := range shelvesTable.Scan(tx, persistence.Range{}) {
			done.Documents += s.Count
		}
		return nil
	})
	return done, err
}
