package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	instructionBytes = 64 << 10
	// allInstructionBytes bounds them together.
	allInstructionBytes = 128 << 10
	importHops          = 5
)

var instructionFiles = []string{"AGENTS.md", "CLAUDE.md"}

// reader gathers instruction files. Each is read within a root, which no link or
// import can leave: a repository must not put the user's other files in a prompt.
type reader struct {
	notice func(string)
	parts  []string
	seen   map[string]bool // texts, since CLAUDE.md is often a link to AGENTS.md
	bytes  int
}

// instructions returns the user's own, and then the project's, from its root
// down to the run's directory.
func (w reading) instructions(notice func(string)) []string {
	r := &reader{notice: notice, seen: map[string]bool{}}
	if w.main {
		for _, name := range instructionFiles {
			// These are the user's, and may be links into a folder of dotfiles.
			if path, err := evalIfThere(filepath.Join(w.agentDir, name)); err == nil {
				r.read(filepath.Dir(path), filepath.Base(path), "The user's instructions", 0)
			}
		}
	}
	dirs := projectDirs(w.cwd)
	for _, dir := range dirs {
		for _, name := range instructionFiles {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				path, _ := filepath.Rel(dirs[0], filepath.Join(dir, name))
				r.read(dirs[0], path, "The project's instructions", 0)
			}
		}
	}
	return r.parts
}

func evalIfThere(path string) (string, error) {
	if _, err := os.Lstat(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// projectDirs returns the folders from the repository's root down to cwd, or cwd
// alone outside a repository.
func projectDirs(cwd string) []string {
	var dirs []string
	for dir := cwd; ; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			slices.Reverse(dirs)
			return dirs
		}
		if dir == filepath.Dir(dir) {
			return dirs[:1]
		}
	}
}

// within opens files by their paths in root, which no link can leave.
func within(root string) opener {
	return func(name string, flag int, perm os.FileMode) (*os.File, error) {
		dir, err := os.OpenRoot(root)
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		return dir.OpenFile(name, flag, perm)
	}
}

func (r *reader) read(root, path, heading string, hops int) {
	text, err := readText(within(root), path, instructionBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist) && hops > 0: // a word that only looks like an import
	case err != nil:
		r.notice(fmt.Sprintf("the instructions in %s are left out (%v); keep them in a file under %s", path, err, root))
	case text == "" || r.seen[text]:
	case r.bytes+len(text) > allInstructionBytes:
		r.notice(fmt.Sprintf("the instructions in %s are left out, as there are over %d KiB in all; shorten some", path, allInstructionBytes>>10))
	default:
		r.seen[text], r.bytes = true, r.bytes+len(text)
		r.parts = append(r.parts, fmt.Sprintf("# %s: %q\n%s", heading, filepath.ToSlash(path), text))
		for _, target := range imports(text) {
			if hops < importHops {
				r.read(root, filepath.Join(filepath.Dir(path), target), heading, hops+1)
			}
		}
	}
}

// imports returns the Markdown and text files that words like @docs/style.md
// name, outside code.
func imports(text string) (paths []string) {
	const most = 32
	fenced := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		for i, prose := range strings.Split(line, "`") {
			for word := range strings.FieldsSeq(prose) {
				path, isImport := strings.CutPrefix(strings.TrimRight(word, ".,;:)"), "@")
				if isImport && !fenced && i%2 == 0 && len(paths) < most && slices.Contains([]string{".md", ".txt"}, strings.ToLower(filepath.Ext(path))) {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}
