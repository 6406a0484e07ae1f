package author

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"lemon/internal/skills"
	"lemon/internal/skills/audit"
)

const maxCharacters = 100_000

var supportFolders = []string{"references", "templates", "scripts", "assets"}

// A change writes or removes one file of one skill, which is what lets a single
// rename make it. Before or after is nil where there is no such file.
type change struct {
	scope         skills.Scope
	key, path     string
	before, after *string
}

func (c change) dir() string { return filepath.Join(c.scope.Root, c.key) }

func (c change) creates() bool { return c.path == skills.File && c.before == nil }

func (c change) diff() string {
	side := func(text *string) (string, string) {
		if text == nil {
			return os.DevNull, ""
		} else if !isText(*text) {
			return c.path, fmt.Sprintf("[%d bytes of binary data]\n", len(*text))
		}
		return c.path, *text
	}
	from, before := side(c.before)
	to, after := side(c.after)
	return udiff.Unified(from, to, before, after)
}

func isText(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

func checkSupportPath(path string) error {
	folder, rest, _ := strings.Cut(path, "/")
	if rest == "" || !slices.Contains(supportFolders, folder) {
		return fmt.Errorf("file_path %.200q is refused; it must be a relative path under one of %s/", path, strings.Join(supportFolders, "/, "))
	}
	if err := audit.CheckPath(path); err != nil {
		return err
	}
	// The audit passes over such files, so one would land unread.
	if bundle, _ := audit.NewBundle([]audit.File{{Path: path}}); len(bundle.Files) == 0 {
		return fmt.Errorf("file_path %q is a name that other programs use; choose another", path)
	}
	return nil
}

// read returns the skill's files, and the text of the one that is to change.
func (c change) read() (bundle audit.Bundle, text *string, err error) {
	if err = refuseLinks(c.scope, c.dir()); err != nil || !exists(c.dir()) {
		return bundle, nil, err
	}
	bundle, err = audit.Hash(c.dir())
	for _, file := range bundle.Files {
		if file.Path == c.path {
			text = new(string(file.Data))
		}
	}
	return bundle, text, err
}

// on returns the files as they are after the change.
func (c change) on(files []audit.File) []audit.File {
	changed := audit.File{Path: c.path}
	if i := slices.IndexFunc(files, func(f audit.File) bool { return f.Path == c.path }); i >= 0 {
		changed, files = files[i], slices.Delete(slices.Clone(files), i, i+1)
	}
	if c.after == nil {
		return files
	}
	changed.Data = []byte(*c.after)
	return append(files, changed)
}

var errMoved = errors.New("the skill has changed since this call was made, so nothing was written; read it and try again")

// apply makes a change unless its audit blocks it, and returns the audit's warnings.
func (w Workshop) apply(ctx context.Context, c change) (warnings []string, err error) {
	base, text, err := c.read()
	if err != nil {
		return nil, err
	}
	if (text == nil) != (c.before == nil) || text != nil && *text != *c.before {
		return nil, errMoved
	}
	stage, err := newStage(c.scope.Root)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	staged := filepath.Join(stage, c.key)
	report, err := w.audited(ctx, staged, c.on(base.Files))
	if err != nil {
		return nil, err
	}
	if report.Verdict == audit.Block {
		return nil, fmt.Errorf("the audit blocks this, so nothing was written:\n%s", strings.Join(report.Summaries(), "\n"))
	}
	if c.path == skills.File {
		if err := checkStrictly(staged); err != nil {
			return nil, err
		}
	}
	// The lock file's lock is the one that an install holds as it moves a folder.
	return report.Summaries(), skills.EditState(c.scope.LockFile(), func(lock *skills.Lock) error {
		if current, _, err := c.read(); err != nil || current.Hash != base.Hash {
			return errMoved
		}
		live := filepath.Join(c.dir(), c.path)
		switch {
		case c.creates():
			delete(lock.Skills, c.key) // left by a skill that was removed by hand
			return os.Rename(staged, c.dir())
		case c.after == nil:
			return os.Remove(live)
		}
		if err := os.MkdirAll(filepath.Dir(live), 0o755); err != nil {
			return err
		}
		return os.Rename(filepath.Join(staged, c.path), live)
	})
}

// checkStrictly holds a SKILL.md to the limits that loading forgives, so that
// what Lemon writes also loads in other assistants.
func checkStrictly(dir string) error {
	var faults []string
	for _, issue := range audit.Lint(dir, true) {
		if issue.Severity == audit.Error {
			faults = append(faults, issue.String())
		}
	}
	if faults != nil {
		return fmt.Errorf("the SKILL.md is not valid, so nothing was written:\n%s", strings.Join(faults, "\n"))
	}
	return nil
}

// remove deletes a skill that is not pinned, with all that is recorded of it.
func remove(scope skills.Scope, key string) error {
	return skills.EditState(scope.LockFile(), func(lock *skills.Lock) error {
		delete(lock.Skills, key)
		return skills.EditState(scope.UsageFile(), func(usage *skills.Usage) error {
			if usage.Skills[key].LifecycleState == pinned {
				return errPinned(key)
			}
			delete(usage.Skills, key)
			if err := discard(filepath.Join(scope.Root, key)); err != nil {
				return err
			}
			return scope.SetDisabled(key, false)
		})
	})
}
