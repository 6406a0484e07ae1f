//go:build !linux

package persistence

import "os"

func allocate(file *os.File, bytes int64) error {
	_, err := file.Write(make([]byte, bytes))
	return err
}
