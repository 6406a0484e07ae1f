// Package durable writes files so that a kill leaves the old content or the new.
package durable

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
)

// Replace writes data to draft, syncs it, and renames it to path. The caller
// holds a lock, so the draft can have a fixed name that kills cannot multiply.
func Replace(path, draft string, data []byte, mode fs.FileMode) error {
	_ = os.Remove(draft) // a kill may have left it
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// SyncDir makes the renames in a folder outlast a loss of power.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
