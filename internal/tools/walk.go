package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxDirectoryEntries  = 200_000
	defaultSearchResults = 100
)

// A walker visits what is under a directory, by name and depth first. It follows
// no link, and passes over whatever the guard hides.
type walker struct {
	guard    *guard
	maxDepth int  // 0 for any
	hidden   bool // visit names that start with a dot
	// ignored has it visit .git and what git ignores, though it never enters them.
	ignored bool
	visit   func(walkEntry) error

	unread int // files and directories that could not be read in full
}

type walkEntry struct {
	fs.DirEntry
	location
	// relative is the path from where the walk began.
	relative string
}

// walk ends at the first error of visit, and notes in out what it could not read,
// or that there was nothing.
func (w *walker) walk(ctx context.Context, root location, out *listing, nothing string) error {
	entries, err := w.list(root.real)
	if errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("%s is not a directory; give the one that holds it", root.name)
	} else if err != nil {
		return root.explain(err)
	}
	err = w.descend(ctx, walkEntry{location: root}, entries, inheritedRules(w.guard.realCwd, root.real), 1)
	if err == nil && out.count == 0 {
		out.note("%s", nothing)
	}
	if w.unread > 0 {
		out.note("Files or directories that could not be read in full: %d.", w.unread)
	}
	return err
}

func (w *walker) descend(ctx context.Context, dir walkEntry, entries []fs.DirEntry, rules ignoreRules, depth int) error {
	rules = rules.enter(dir.real)
	for _, entry := range entries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		name := entry.Name()
		e := walkEntry{entry, location{name: filepath.Join(dir.name, name), real: filepath.Join(dir.real, name)}, filepath.Join(dir.relative, name)}
		ignored := name == ".git" || rules.ignore(e.real, e.IsDir())
		if name[0] == '.' && !w.hidden || ignored && !w.ignored || w.guarded(e) {
			continue
		}
		if err := w.visit(e); err != nil {
			return err
		}
		if !e.IsDir() || ignored || depth == w.maxDepth {
			continue
		}
		if children, err := w.list(e.real); err != nil {
			w.unread++
		} else if err := w.descend(ctx, e, children, rules, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) guarded(e walkEntry) bool {
	if e.Type() == fs.ModeSymlink {
		if target, err := followLinks(e.real); err == nil && w.guard.hides(target) {
			return true
		}
	}
	return w.guard.hides(e.real)
}

func (w *walker) list(path string) ([]fs.DirEntry, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(maxDirectoryEntries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(entries) > maxDirectoryEntries {
		w.unread++
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// label marks a directory with a slash, and quotes a path that could pass for
// several lines.
func (e walkEntry) label(path string) string {
	if e.IsDir() {
		path += "/"
	}
	if strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

// compileGlob matches by name, or by path if the pattern has a slash: from where
// the walk began, or as the path is shown.
func compileGlob(pattern string) (func(walkEntry) bool, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf(`%q is not a valid glob; close each [ and {, or escape it with \`, pattern)
	}
	if !strings.Contains(pattern, "/") {
		return func(e walkEntry) bool { return doublestar.MatchUnvalidated(pattern, e.Name()) }, nil
	}
	pattern = strings.TrimPrefix(pattern, "./")
	return func(e walkEntry) bool {
		return doublestar.MatchUnvalidated(pattern, e.relative) || doublestar.MatchUnvalidated(pattern, e.name)
	}, nil
}
