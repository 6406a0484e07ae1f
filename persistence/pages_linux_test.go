package persistence

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestEachLogIsMappedWithoutReadAhead(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	store := open(t, dir, Options{})
	write := func(bytes int) {
		for range bytes / (inlineValueBytes / 2) {
			must(t, store.Update(put("a", strings.Repeat("x", inlineValueBytes/2))))
		}
	}
	for _, log := range []string{"00001.mem", "00002.mem"} {
		path := filepath.Join(dir, log)
		for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
			write(adviseEveryBytes)
		}
		write(adviseEveryBytes)
		maps, err := os.ReadFile("/proc/self/smaps")
		flags := regexp.MustCompile(`(?s)` + regexp.QuoteMeta(path) + `\n.*?VmFlags:([^\n]*)`).FindSubmatch(maps)
		if err != nil {
			t.Skipf("the system does not describe its maps: %v", err)
		}
		if flags == nil || !strings.Contains(string(flags[1]), " rr") {
			t.Errorf("%s is not mapped for random reads: %.80q", log, flags)
		}
	}
}

func TestTheLogHasNoHoleJustAheadOfItsEnd(t *testing.T) {
	dir := t.TempDir()
	store, path := open(t, dir, Options{}), filepath.Join(dir, "00001.mem")
	if at, _ := firstHole(store.lock, path); at >= memTableBytes {
		t.Skip("the file system does not tell of holes")
	}
	if _, _, refused := unix.Syscall(unix.SYS_MADVISE, 0, 0, unix.MADV_POPULATE_WRITE); refused != 0 {
		t.Skip("filling in a map needs Linux 5.14")
	}
	const rows, rowBytes = 5, adviseEveryBytes / 4
	for range rows {
		must(t, store.Update(put("a", strings.Repeat("x", rowBytes))))
	}
	if at, found := firstHole(store.lock, path); !found || at < (rows+1)*rowBytes {
		t.Errorf("the first hole is at %d, after %d bytes were written", at, rows*rowBytes)
	}
	if _, found := firstHole(open(t, t.TempDir(), Options{}).lock, path); found {
		t.Error("another store takes the log for its own")
	}
}
