package doctest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lemon/internal/doctest"
)

// recorder keeps a failure from failing the test that expects it.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Error(args ...any) { r.failure = fmt.Sprint(args...) }

func TestSection(t *testing.T) {
	const (
		begin   = "# Page\n<!-- begin generated: keys -->\n"
		end     = "<!-- end generated: keys -->\nProse.\n"
		current = begin + "\nnew\n\n" + end
		stale   = begin + "\nold\n\n" + end
	)
	for _, test := range []struct{ name, page, update, wantPage, wantFailure string }{
		{"a current section passes", current, "", current, ""},
		{"a stale section fails and is left alone", stale, "", stale, "LEMON_UPDATE_DOCS=1"},
		{"a failure shows the difference", stale, "0", stale, "-old\n+new"},
		{"an update rewrites only the section", stale, "1", current, ""},
		{"an update fills an empty section", begin + end, "1", current, ""},
		{"no beginning", end, "1", end, "<!-- begin generated: keys -->"},
		{"no end", begin, "1", begin, "<!-- end generated: keys -->"},
		{"two sections of one name", stale + stale, "1", stale + stale, "once"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("LEMON_UPDATE_DOCS", test.update)
			path := filepath.Join(t.TempDir(), "page.md")
			if err := os.WriteFile(path, []byte(test.page), 0o600); err != nil {
				t.Fatal(err)
			}
			r := &recorder{TB: t}
			doctest.Section(r, path, "keys", "new\n")
			if !strings.Contains(r.failure, test.wantFailure) || test.wantFailure == "" && r.failure != "" {
				t.Errorf("failure is %q, want %q", r.failure, test.wantFailure)
			}
			if page, err := os.ReadFile(path); err != nil || string(page) != test.wantPage {
				t.Errorf("page is %q (%v), want %q", page, err, test.wantPage)
			}
		})
	}
}
