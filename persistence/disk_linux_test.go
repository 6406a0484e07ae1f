package persistence

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFullDiskIsAnErrorAndLosesNothing(t *testing.T) {
	disk := t.TempDir()
	if err := unix.Mount("tmpfs", disk, "tmpfs", 0, "size=64m"); err != nil {
		t.Skipf("needs the right to mount a small tmpfs: %v", err)
	}
	t.Cleanup(func() { must(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	dir, filler := filepath.Join(disk, "data"), filepath.Join(disk, "filler")
	store := open(t, dir, Options{})
	if err := os.WriteFile(filler, make([]byte, 64<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}

	stored := 0
	var err error
	for ; err == nil; stored++ {
		err = store.Update(put(Ordinal(stored), strings.Repeat("x", 200<<10)))
	}
	if stored--; stored == 0 || !errors.Is(err, ErrDiskFull) {
		t.Fatalf("the ballast made room for %d writes, then: %v", stored, err)
	}
	must(t, store.Close())
	must(t, os.Remove(filler))
	if got := len(dump(t, open(t, dir, Options{}))); got != stored {
		t.Errorf("%d of %d writes are left", got, stored)
	}
}
