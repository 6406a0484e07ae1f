package fresh

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestALookIsSharedOnlyWithThoseWhoWereReadyBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // on whose clock the sleeps are
		var cache Cache[string, int]
		looks := 0
		expect := func(what string, moment time.Time, key string, want int) {
			t.Helper()
			got, _ := cache.Since(moment, key, func() (int, error) {
				looks++
				time.Sleep(time.Second)
				return looks, nil
			})
			if got != want {
				t.Errorf("%s got look %d, not %d", what, got, want)
			}
		}
		before := time.Now()
		time.Sleep(time.Second)
		during := time.Now().Add(time.Second / 2)
		expect("the first", before, "a", 1)
		expect("one as early", before, "a", 1)
		expect("another key", before, "b", 2)
		expect("one that was ready in mid-look", during, "a", 3)
		expect("one with no moment", time.Time{}, "a", 4)

		if _, err := cache.Since(before, "c", func() (int, error) { return 0, errors.New("cancelled") }); err == nil {
			t.Error("a failure was lost")
		}
		expect("one after a failure", before, "c", 5)
	})
}

func TestKeysAreBounded(t *testing.T) {
	var cache Cache[int, int]
	for key := range 3 * maxKeys {
		if cache.Within(time.Hour, key, func() int { return key }) != key || len(cache.looks) > maxKeys {
			t.Fatalf("at key %d, %d are kept", key, len(cache.looks))
		}
	}
}
