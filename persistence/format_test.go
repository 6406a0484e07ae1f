package persistence

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

func appending(suffix string, result error) Migration {
	return func(s *Store) error {
		return errors.Join(result, words.Sweep(context.Background(), s, Range{}, func(tx *Tx, key, value string) Verdict {
			words.Put(tx, key, value+suffix)
			return Continue
		}))
	}
}

func firstFormat(t *testing.T) string {
	dir := t.TempDir()
	store := open(t, dir, Options{})
	must(t, store.Update(put("a", "1")))
	must(t, store.Close())
	return dir
}

func fingerprint(t *testing.T, dir string) map[string][32]byte {
	files, err := os.ReadDir(dir)
	must(t, err)
	sums := map[string][32]byte{}
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(dir, file.Name()))
		must(t, err)
		sums[file.Name()] = sha256.Sum256(content)
	}
	return sums
}

func TestMigrationsRunOnceAndInOrderAfterABackup(t *testing.T) {
	dir := firstFormat(t)
	options := Options{Migrations: []Migration{appending("2", nil), appending("3", nil)}}
	for range 2 {
		store := open(t, dir, options)
		if got := dump(t, store)["a"]; got != "123" {
			t.Errorf("got %q", got)
		}
		must(t, store.Close())
	}
	if info, err := os.Stat(filepath.Join(dir, "format-1.backup")); err != nil || info.Size() == 0 {
		t.Errorf("no backup: %v", err)
	}
}

func TestAnUnfinishedMigrationStartsAgainFromTheBackup(t *testing.T) {
	dir := firstFormat(t)
	if _, err := Open(dir, Options{Migrations: []Migration{appending("half", errOops)}}); !errors.Is(err, errOops) {
		t.Fatalf("got %v", err)
	}
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrTooNew) {
		t.Fatalf("the older release got %v", err)
	}
	store := open(t, dir, Options{Migrations: []Migration{appending("2", nil)}})
	if got := dump(t, store)["a"]; got != "12" {
		t.Errorf("got %q", got)
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	dir := firstFormat(t)
	must(t, open(t, dir, Options{Migrations: []Migration{appending("2", nil)}}).Close())
	before := fingerprint(t, dir)
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrTooNew) {
		t.Fatalf("got %v", err)
	}
	if !maps.Equal(before, fingerprint(t, dir)) {
		t.Error("the store's files changed")
	}
}

func TestAStoreOfUnknownFormatIsRefused(t *testing.T) {
	dir := firstFormat(t)
	must(t, os.WriteFile(filepath.Join(dir, "FORMAT"), []byte("lemonade"), 0o600))
	if _, err := Open(dir, Options{}); err == nil {
		t.Error("a damaged FORMAT was accepted")
	}
	must(t, os.Remove(filepath.Join(dir, "FORMAT")))
	if _, err := Open(dir, Options{}); err == nil {
		t.Error("a missing FORMAT was accepted")
	}
}
