package persistence

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// adviseLogs makes syncs of the write-ahead logs cheaper. Badger does not expose its
// maps, so they are looked up. It is only advice, which changes no byte: a failure, or
// a map that has gone meanwhile, does no harm.
func adviseLogs(dir *os.File) {
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if !strings.HasSuffix(line, ".mem\n") {
			continue
		} else if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err != nil {
			continue
		}
		// As a mapped file is written in order, Linux caches it in ever larger pieces, of
		// up to 2 MiB, and a sync writes the whole of each piece that it has touched.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_RANDOM)
		// A log is sparse, and a sync that fills a hole has the file's layout to write too.
		// So the next sync fills in all that those up to the next advice will need.
		_, path, _ := strings.Cut(strings.TrimSpace(line), " /")
		if at, found := firstHole(dir, "/"+path); found && start+at+adviseEveryBytes <= end {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start+at, adviseEveryBytes, unix.MADV_POPULATE_WRITE)
		}
	}
}

// firstHole finds none in a log of another store than that in dir.
func firstHole(dir *os.File, path string) (at uintptr, found bool) {
	own, _ := dir.Stat()
	if its, err := os.Stat(filepath.Dir(path)); err != nil || !os.SameFile(own, its) {
		return 0, false
	}
	log, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer log.Close()
	hole, err := log.Seek(0, unix.SEEK_HOLE)
	return uintptr(hole), err == nil
}
