package node

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapStartPages gives up the pages of the program that initialising it has touched. Most
// are of parts that this node will never use. They stay in the
// system's cache, which may now drop them first, and come back when they are needed.
func unmapStartPages() {
	program, err := os.Executable()
	if err != nil {
		return
	}
	maps, _ := os.ReadFile("/proc/self/smaps") // it is only advice
	var start, end uintptr
	for line := range strings.Lines(string(maps)) {
		if strings.HasSuffix(line, " "+program+"\n") && (strings.Contains(line, " r-xp ") || strings.Contains(line, " r--p ")) {
			_, _ = fmt.Sscanf(line, "%x-%x", &start, &end)
		} else if own, is := strings.CutPrefix(line, "Anonymous:"); is {
			// A map that a loader or a debugger has written to cannot be read back from the file.
			if end > start && strings.TrimSpace(own) == "0 kB" {
				_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
			}
			start, end = 0, 0
		}
	}
}
