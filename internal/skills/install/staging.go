package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"lemon/internal/durable"
	"lemon/internal/skills"
	"lemon/internal/skills/audit"
)

const stagingPrefix = ".staging-"

// staging is one command's dot-folder beside the skills, which keeps it on their
// file system and out of their list. The command holds a lock on it, so a folder
// that can be locked is a leftover.
type staging struct {
	dir  string
	held *os.File
}

func newStaging(scope skills.Scope) (*staging, error) {
	if err := os.MkdirAll(scope.Root, 0o700); err != nil {
		return nil, err
	}
	for {
		dir, err := os.MkdirTemp(scope.Root, stagingPrefix)
		if err != nil {
			return nil, err
		}
		// Until it is locked, another command may take it for a leftover.
		if st, err := claim(dir); !errors.Is(err, unix.EWOULDBLOCK) && !errors.Is(err, fs.ErrNotExist) {
			return st, err
		}
	}
}

func claim(dir string) (*staging, error) {
	held, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(held.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		_, err = os.Lstat(dir)
	}
	if err != nil {
		return nil, errors.Join(err, held.Close())
	}
	return &staging{dir, held}, nil
}

// stagings lists the staging folders of a scope, in use or not.
func stagings(scope skills.Scope) []string {
	var dirs []string
	entries, _ := os.ReadDir(scope.Root) // a root that cannot be read is reported by whatever needs it
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), stagingPrefix) {
			dirs = append(dirs, filepath.Join(scope.Root, entry.Name()))
		}
	}
	return dirs
}

// skill is the new skill until it is activated, and the old one afterwards.
func (st *staging) skill() string { return filepath.Join(st.dir, "skill") }

func (st *staging) intent() string { return filepath.Join(st.dir, "intent.json") }

func (st *staging) release() { _ = st.held.Close() }

// discard deletes the folder. What it cannot delete is tried again as a leftover.
func (st *staging) discard() {
	_ = os.Remove(st.intent())
	_ = os.RemoveAll(st.dir)
	st.release()
}

// write makes the staged copy, and syncs it.
func (st *staging) write(bundle audit.Bundle) error {
	for _, file := range bundle.Files {
		name, mode := filepath.Join(st.skill(), file.Path), fs.FileMode(0o644)
		if file.Executable {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := create(name, file.Data, mode); err != nil {
			return err
		}
	}
	return filepath.WalkDir(st.skill(), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = durable.SyncDir(name)
		}
		return err
	})
}

func create(name string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
