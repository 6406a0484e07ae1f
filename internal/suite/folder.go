package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"lemon/internal/durable"
)

// scratchName is where each file is written before it takes its own name.
const scratchName = ".writing"

// folder is an output folder, which only this process writes until it is closed.
type folder struct {
	path  string
	lock  *os.File
	made  bool
	empty bool
}

type file struct {
	name string
	data []byte
}

func openFolder(path string) (*folder, error) {
	_, err := os.Lstat(path)
	f := &folder{path: path, made: errors.Is(err, fs.ErrNotExist)}
	if err = os.MkdirAll(path, 0o777); err == nil {
		f.lock, err = os.Open(path)
	}
	if err != nil {
		return nil, usagef("%v; choose another --out", err)
	}
	if syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		_ = f.lock.Close()
		return nil, usagef("another process is writing %s; wait for it, or choose another --out", path)
	}
	names, err := f.lock.Readdirnames(0)
	f.empty = err == nil && !slices.ContainsFunc(names, func(name string) bool { return name != scratchName && name != ".DS_Store" })
	return f, nil
}

// close removes a new folder that nothing was written to.
func (f *folder) close() {
	if f.made {
		_ = syscall.Rmdir(f.path)
	}
	_ = f.lock.Close()
}

// write replaces each file in one step, in order.
func (f *folder) write(files []file) error {
	scratch := filepath.Join(f.path, scratchName)
	for _, file := range files {
		target := filepath.Join(f.path, filepath.FromSlash(file.name))
		err := os.MkdirAll(filepath.Dir(target), 0o777)
		if err == nil {
			err = durable.Replace(target, scratch, file.data, 0o666)
		}
		if err != nil {
			return fmt.Errorf("write %s: %w", target, err)
		}
	}
	return f.lock.Sync()
}

// readFile refuses pipes and devices, which may never end.
func readFile(path string, limit int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return os.ReadFile(path)
}
