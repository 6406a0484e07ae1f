package persistence

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// keepLogPagesSmall turns off read-ahead in the write-ahead logs that are mapped.
//
// As a mapped file is written in order, Linux caches it in ever larger pieces, of
// up to 2 MiB, and a sync writes the whole of each piece that it has touched.
// Badger does not expose its maps, so they are looked up. It is only advice: a
// failure, or a map that has gone meanwhile, does no harm.
func keepLogPagesSmall() {
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		if !strings.HasSuffix(line, ".mem\n") {
			continue
		}
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_RANDOM)
		}
	}
}
