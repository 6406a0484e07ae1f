package main

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// installed has a measurement use new copies of both programs. The way that a file was
// written decides the size of its pages in the system's cache, and so a tenth of a
// start and a third of RSS.
func installed(take func(*lab) (figures, error)) func(*lab) (figures, error) {
	return func(l *lab) (figures, error) {
		for _, program := range []*string{&l.lemon, &l.peer} {
			copied := filepath.Join(l.scratch, rand.Text())
			l.cleanup(func() { _ = os.Remove(copied) })
			if err := install(*program, copied); err != nil {
				return nil, err
			}
			*program = copied
		}
		return take(l)
	}
}

// install writes in pieces of 32 KiB, as unpacking an archive would.
func install(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o700)
	if err != nil {
		return err
	}
	// The wrappers keep the system from making the copy in its own way.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, struct{ io.Reader }{source}, make([]byte, 32<<10))
	return errors.Join(err, file.Sync(), file.Close())
}
