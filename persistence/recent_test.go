package persistence

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A view that is held while others write, read and crowd rows out sees its own moment,
// and leaves nothing behind that would show that moment to a later one.
func TestEachViewSeesItsOwnMoment(t *testing.T) {
	store, round := open(t, t.TempDir(), Options{}), 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		key := rapid.Custom(func(t *rapid.T) string { return fmt.Sprint(round, "-", rapid.IntRange(0, 3).Draw(t, "key")) })
		now, written := map[string]string{}, 0
		type held struct {
			*snapshot
			want map[string]string
		}
		var views []held
		defer func() {
			for _, view := range views {
				view.release()
			}
		}()
		update := func(change func(*Tx)) {
			if err := store.Update(func(tx *Tx) error { change(tx); return nil }); err != nil {
				t.Fatal(err)
			}
		}
		check := func(tx *Tx, key string, want map[string]string) {
			if got, found := words.Get(tx, key); got != want[key] || found != (got != "") {
				t.Errorf("%s is %.20q, not %.20q", key, got, want[key])
			}
		}
		for range 24 {
			switch key := key.Draw(t, "key"); rapid.IntRange(0, 9).Draw(t, "step") {
			case 0, 1:
				written++
				now[key] = fmt.Sprint(written, strings.Repeat(" ", rapid.SampledFrom([]int{0, 0, recentRowBytes}).Draw(t, "size")))
				update(func(tx *Tx) { words.Put(tx, key, now[key]) })
			case 2:
				delete(now, key)
				update(func(tx *Tx) { words.Delete(tx, key) })
			case 3:
				views = append(views, held{store.latest.hold(), maps.Clone(now)})
			case 4:
				for i := range 3 {
					store.recent.offer(fmt.Sprint("crowd", key, written, i), &row{bytes: make([]byte, recentBytes/6)}, store.latest.moment())
				}
			case 5:
				update(func(tx *Tx) { check(tx, key, now) })
			default:
				for _, view := range views {
					check(view.begin(store), key, view.want)
				}
				_ = store.View(func(tx *Tx) error { check(tx, key, now); return nil })
			}
		}
	})
}

func TestRecentRowsAreBounded(t *testing.T) {
	var r recent
	r.advance(anyRows)
	for i := range 10_000 {
		r.advance(map[string]*row{Ordinal(i): {bytes: make([]byte, i%1000)}, "hot": {bytes: make([]byte, i%77)}})
		r.get(Ordinal(i/2), r.now)
	}
	for _, generation := range []map[string]dated{r.young, r.old} {
		total := 0
		for key, d := range generation {
			total += weight(key, d.row)
		}
		if total == 0 || total > recentBytes {
			t.Errorf("a generation weighs %d bytes", total)
		}
	}
}
