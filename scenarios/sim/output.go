package sim

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const partial = ".partial"

// output is where a bundle will be. Until it is whole, all is in a work folder:
// beside it or, if the bundle's own folder was there first, inside that.
type output struct {
	path    string
	work    string
	lock    *os.File
	journal *os.File
	// published means that the journal is no longer needed.
	published bool
}

func isArchive(path string) bool {
	return strings.HasSuffix(path, ".tar.gz") || strings.HasSuffix(path, ".tgz")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isBundle(path string) bool {
	return isArchive(path) && exists(path) || exists(filepath.Join(path, manifestName))
}

func workFolders(path string) (beside, inside string) {
	return filepath.Clean(path) + partial, filepath.Join(path, partial)
}

// discardWork deletes what a kill left between publishing a bundle and tidying up.
func discardWork(path string) {
	beside, inside := workFolders(path)
	for _, work := range []string{beside, inside} {
		(&output{work: work}).tidy(true)
	}
}

func openOutput(path string, resume bool) (*output, error) {
	o := &output{path: filepath.Clean(path)}
	beside, inside := workFolders(o.path)
	held, err := os.ReadDir(o.path)
	switch o.work = beside; {
	case errors.Is(err, fs.ErrNotExist) && !exists(o.path):
	case isArchive(o.path) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrNotExist):
		return nil, usagef("%s is in the way; choose another --out", path)
	case err != nil:
		return nil, usagef("%v; choose another --out", err)
	case len(held) > 0 && !exists(inside), len(held) > 1 && !resume:
		return nil, usagef("%s is not empty; choose another --out, or empty it", path)
	case !exists(beside):
		o.work = inside
	}
	if err = os.MkdirAll(o.work, 0o777); err == nil {
		o.lock, err = os.Open(o.work)
	}
	switch {
	case err != nil:
		return nil, usagef("%v; choose another --out", err)
	case !o.locked():
		err = usagef("another process is writing %s; wait for it, or choose another --out", path)
	case exists(filepath.Join(o.work, journalName)) && !resume:
		err = usagef("an unfinished game is in %s; add --resume to carry on, or delete that folder to start again", o.work)
	default:
		return o, nil
	}
	_ = o.lock.Close()
	return nil, err
}

// locked takes the work folder. A lock on one that its last writer has just
// deleted would keep nobody out.
func (o *output) locked() bool {
	if syscall.Flock(int(o.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return false
	}
	held, _ := o.lock.Stat()
	named, _ := os.Stat(o.work)
	return os.SameFile(held, named) // false if either is nil
}

func (o *output) staging() string { return filepath.Join(o.work, "bundle.new") }

// tidy deletes only what is ours, and the folder if that empties it.
func (o *output) tidy(journalToo bool) {
	if _ = os.RemoveAll(o.staging()); journalToo {
		_ = os.Remove(filepath.Join(o.work, journalName))
	}
	_ = syscall.Rmdir(o.work)
}

func (o *output) close() {
	if o.journal != nil {
		_ = o.journal.Close()
	}
	o.tidy(o.published)
	_ = o.lock.Close()
}

// publish makes the bundle appear whole. In a folder that was there first, that
// means that the manifest comes last.
func (o *output) publish(id string, files map[string][]byte) error {
	staging := o.staging()
	err := os.RemoveAll(staging)
	switch {
	case err != nil:
	case isArchive(o.path):
		// A link, unlike a rename, replaces nothing that has appeared meanwhile.
		if err = writeArchive(staging, id, files); err == nil && os.Link(staging, o.path) != nil {
			if err = fs.ErrExist; !exists(o.path) {
				err = os.Rename(staging, o.path)
			}
		}
	case filepath.Dir(o.work) == o.path:
		if err = writeFolder(staging, files); err == nil {
			err = moveContents(staging, o.path, files)
		}
	default:
		if err = writeFolder(staging, files); err == nil {
			err = syscall.Rename(staging, o.path)
		}
	}
	if err == nil {
		err = syncDir(filepath.Dir(o.work))
	} else if filepath.Dir(o.work) != o.path && (errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR)) {
		err = inTheWay(o.path)
	}
	o.published = err == nil
	return err
}

func inTheWay(path string) error {
	return usagef("%s is in the way; move it, then repeat the command with --resume", path)
}

func writeFolder(dir string, files map[string][]byte) error {
	var writes errgroup.Group
	writes.SetLimit(8)
	folders := map[string]bool{}
	for name, data := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		folders[filepath.Dir(path)] = true
		writes.Go(func() error {
			return writeSynced(path, func(file *os.File) error {
				_, err := file.Write(data)
				return err
			})
		})
	}
	err := writes.Wait()
	for folder := range folders {
		err = errors.Join(err, syncDir(folder))
	}
	return err
}

// moveContents replaces nothing, but passes over what a killed attempt has moved.
func moveContents(from, to string, files map[string][]byte) error {
	folders := map[string]bool{}
	var due []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		target := filepath.Join(to, filepath.FromSlash(name))
		if folders[filepath.Dir(target)] = true; exists(target) {
			if there, err := os.ReadFile(target); err != nil || !bytes.Equal(there, files[name]) {
				return inTheWay(target)
			}
		} else if name != manifestName {
			due = append(due, filepath.FromSlash(name))
		}
	}
	var err error
	for _, name := range due {
		target := filepath.Join(to, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o777), os.Rename(filepath.Join(from, name), target))
	}
	for folder := range folders {
		err = errors.Join(err, syncDir(folder))
	}
	if err != nil {
		return err
	}
	return os.Rename(filepath.Join(from, manifestName), filepath.Join(to, manifestName))
}

func writeArchive(path, folder string, files map[string][]byte) error {
	if !fs.ValidPath(folder) || strings.ContainsAny(folder, `/\`) {
		folder = "bundle"
	}
	return writeSynced(path, func(file *os.File) (err error) {
		buffered := bufio.NewWriter(file)
		packed := gzip.NewWriter(buffered)
		archive := tar.NewWriter(packed)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if err := archive.WriteHeader(&tar.Header{Name: folder + "/" + name, Size: int64(len(files[name])), Mode: 0o644, ModTime: time.Unix(0, 0)}); err != nil {
				return err
			}
			if _, err := archive.Write(files[name]); err != nil {
				return err
			}
		}
		return errors.Join(archive.Close(), packed.Close(), buffered.Flush())
	})
}

func writeSynced(path string, write func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
