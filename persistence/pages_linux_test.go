package persistence

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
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
