// Package doctest keeps the generated parts of the manual current. Only tests
// import it.
//
// A generated section lies between two marker lines, which a page's author writes:
//
//	<!-- begin generated: NAME -->
//	<!-- end generated: NAME -->
package doctest

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

const updateVariable = "LEMON_UPDATE_DOCS"

// Section fails the test unless the section called name, in the Markdown page
// at path, holds content. With LEMON_UPDATE_DOCS=1 it rewrites the section
// instead, so tests that share a page must not run at the same time.
func Section(t testing.TB, path, name, content string) {
	t.Helper()
	if err := reconcile(path, name, content, os.Getenv(updateVariable) == "1"); err != nil {
		t.Error(err)
	}
}

func reconcile(path, name, content string, update bool) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	page := strings.ReplaceAll(string(text), "\r\n", "\n")
	begin, end := "<!-- begin generated: "+name+" -->", "<!-- end generated: "+name+" -->"
	before, rest, _ := strings.Cut(page, begin)
	_, after, closed := strings.Cut(rest, end)
	if !closed || strings.Count(page, begin) > 1 {
		return fmt.Errorf("%s must hold the line %s once, and later %s", path, begin, end)
	}
	// Without the blank lines, some renderers take a marker for a row of a table.
	current := before + begin + "\n\n" + strings.Trim(content, "\n") + "\n\n" + end + after
	switch {
	case current == page:
		return nil
	case update:
		return os.WriteFile(path, []byte(current), 0o600)
	}
	return fmt.Errorf("section %q of %s is stale; run this test with %s=1\n%s",
		name, path, updateVariable, udiff.Unified(path, "generated", page, current))
}
