package workspace

import (
	"os"
	"path/filepath"
	"strings"
)

// head returns the branch and commit of the repository that holds dir. Either is
// "" if there is none, or if the repository keeps its refs in a reftable.
func head(dir string) (branch, commit string) {
	git := gitDir(dir)
	if git == "" {
		return "", ""
	}
	ref, onBranch := strings.CutPrefix(text(git, "HEAD"), "ref: ")
	if !onBranch {
		return "", hash(ref)
	}
	if !filepath.IsLocal(ref) || strings.HasSuffix(ref, "/.invalid") {
		return "", ""
	}
	// A worktree has its own HEAD, and shares the refs.
	shared := resolve(git, text(git, "commondir"))
	if commit = text(shared, ref); commit == "" {
		for line := range strings.Lines(text(shared, "packed-refs")) {
			if packed, found := strings.CutSuffix(strings.TrimSpace(line), " "+ref); found {
				commit = packed
			}
		}
	}
	return strings.TrimPrefix(ref, "refs/heads/"), hash(commit)
}

func gitDir(dir string) string {
	// A link's parents are not those of the directory that it leads to.
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	for ; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil && info.IsDir() {
			return filepath.Join(dir, ".git")
		} else if err == nil {
			return resolve(dir, strings.TrimPrefix(text(dir, ".git"), "gitdir: "))
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func resolve(from, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(from, path)
}

// text returns a regular file of modest size, trimmed, or "".
func text(dir, name string) string {
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 32<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// hash returns text only if it is an object's name.
func hash(text string) string {
	if len(text) != 40 && len(text) != 64 || strings.Trim(text, "0123456789abcdef") != "" {
		return ""
	}
	return text
}
