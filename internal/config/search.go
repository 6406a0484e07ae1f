package config

import (
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Resolving a directory and finding its repository takes some fifteen system
// calls, on every turn. So where to look is remembered briefly. What is there
// never is.
const searchLifetime = time.Second

// projectFiles returns where the project file of a directory could be, nearest first.
func (u *User) projectFiles(cwd string) []string {
	return u.searches.Within(searchLifetime, cwd, func() []string { return possibleProjectFiles(realPath(cwd)) })
}

// possibleProjectFiles goes from dir up to the root of its repository. Outside
// a repository only dir itself counts.
func possibleProjectFiles(dir string) []string {
	var files []string
	for {
		files = append(files, filepath.Join(dir, dirName, fileName))
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return files
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return files[:1]
		}
		dir = parent
	}
}

// findProject returns the nearest project file, or "". It also returns one that
// it cannot examine, so that a run fails rather than go without the project's
// restrictions.
func (u *User) findProject(cwd string) string {
	if cwd == "" {
		return ""
	}
	for _, file := range u.projectFiles(cwd) {
		if !absent(syscall.Access(file, syscall.F_OK)) && !u.owns(file) {
			return file
		}
	}
	return ""
}

// owns reports whether file is the user's. The one in ~/.lemon is, even when
// LEMON_HOME points elsewhere.
func (u *User) owns(file string) bool {
	if file == u.userFile {
		return true
	}
	info, err := os.Stat(file)
	if err != nil {
		return false
	}
	for _, own := range []string{u.userFile, filepath.Join(u.env["HOME"], dirName, fileName)} {
		if ownInfo, err := os.Stat(own); err == nil && filepath.IsAbs(own) && os.SameFile(info, ownInfo) {
			return true
		}
	}
	return false
}

// realPath resolves dir as far as it can.
func realPath(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return dir
}
