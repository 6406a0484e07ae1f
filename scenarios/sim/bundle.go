package sim

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"lemon/messages"
)

const (
	// DefaultLimit is the usual bound on a bundle's unpacked bytes.
	DefaultLimit = 2 << 30
	maxFiles     = 10_000
	maxPathBytes = 1024
	// trustedBytes is how much of an archive is kept before its whole size is known.
	trustedBytes = 128 << 20
)

// Bundle is a bundle's files, in memory, so that what is hashed is what is read.
type Bundle struct {
	files map[string][]byte
}

func invalidf(format string, args ...any) error { return messages.Errorf(CodeInvalid, format, args...) }

func mismatchf(format string, args ...any) error {
	return messages.Errorf(CodeMismatch, format, args...)
}

// Open reads a folder or a .tar.gz of up to limit bytes. It checks nothing of
// what the files say, and unpacks nothing to disk.
func Open(location string, limit int64) (*Bundle, error) {
	info, err := os.Stat(location)
	if err != nil {
		return nil, messages.Errorf(messages.CodeNotFound, "%v; name a bundle's folder, or its .tar.gz", err)
	}
	read := readArchive
	if info.IsDir() {
		read = readFolder
	} else if !info.Mode().IsRegular() {
		return nil, invalidf("%s is neither a folder nor a .tar.gz", location)
	}
	l := &loader{limit: limit, keep: trustedBytes, files: map[string][]byte{}}
	if err = read(location, l); err == nil && l.size > l.keep {
		l = &loader{limit: limit, keep: limit, files: map[string][]byte{}}
		err = read(location, l)
	}
	if err != nil {
		return nil, invalidf("%s: %v", location, err)
	}
	return &Bundle{files: unwrap(l.files)}, nil
}

type loader struct {
	limit, keep, size int64
	entries           int
	files             map[string][]byte
}

// add takes one entry. open is not called for one that is too large to keep.
func (l *loader) add(name string, mode fs.FileMode, size int64, open func() (io.ReadCloser, error)) error {
	clean := path.Clean(name)
	_, repeated := l.files[clean]
	switch l.entries++; {
	case !fs.ValidPath(clean) || strings.Contains(name, `\`):
		return invalidf("the path %.200q leaves the bundle", name)
	case len(name) > maxPathBytes:
		return invalidf("the path %.200q has over %d bytes", name, maxPathBytes)
	case l.entries > maxFiles:
		return invalidf("it has over %d files", maxFiles)
	case size > l.limit-l.size:
		return invalidf("it unpacks to over %d bytes; if you trust it, raise [limits] bundle_bytes", l.limit)
	}
	switch l.size += size; {
	case mode.IsDir() || litter(clean):
		return nil
	case !mode.IsRegular():
		return invalidf("%.200q is a link or a device, and may lead out of the bundle", name)
	case repeated:
		return invalidf("it holds %.200q twice", name)
	case l.size > l.keep:
		return nil
	}
	file, err := open()
	if err != nil {
		return err
	}
	defer file.Close()
	l.files[clean] = make([]byte, size)
	if _, err := io.ReadFull(file, l.files[clean]); err != nil {
		return invalidf("%.200q is cut short (%v)", name, err)
	}
	return nil
}

// litter is what file managers add to any folder that they show or pack.
func litter(name string) bool {
	base := path.Base(name)
	return base == ".DS_Store" || base == "Thumbs.db" || strings.HasPrefix(base, "._") || strings.HasPrefix(name, partial+"/")
}

func readFolder(dir string, l *loader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(manifestName); err != nil {
		return errors.New("it has no " + manifestName + ", so it is no bundle, or an unfinished one")
	}
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err != nil || info.IsDir() {
			return err
		}
		return l.add(name, info.Mode(), info.Size(), func() (io.ReadCloser, error) { return root.Open(name) })
	})
}

func readArchive(location string, l *loader) error {
	file, err := os.Open(location)
	if err != nil {
		return err
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return errors.New("it is neither a folder nor a .tar.gz")
	}
	for archive := tar.NewReader(unpacked); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes after the archive's end and its padding.
			if _, err = io.CopyN(io.Discard, unpacked, 1<<20); errors.Is(err, io.EOF) {
				return nil
			}
			err = cmp.Or(err, errors.New("more follows its end"))
		}
		if header == nil {
			return invalidf("the archive is cut or damaged (%v)", err)
		}
		mode := header.FileInfo().Mode()
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			mode = fs.ModeDir
		case tar.TypeLink:
			mode = fs.ModeSymlink
		}
		if err := l.add(header.Name, mode, header.Size, func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }); err != nil {
			return err
		}
	}
}

// unwrap drops the folder that holds all of an archive's files, if one does.
func unwrap(files map[string][]byte) map[string][]byte {
	inner, top := map[string][]byte{}, ""
	for name, data := range files {
		folder, rest, nested := strings.Cut(name, "/")
		if !nested || top != "" && folder != top {
			return files
		}
		top, inner[rest] = folder, data
	}
	return inner
}

// File returns a file, which the caller must not change.
func (b *Bundle) File(name string) ([]byte, error) {
	data, found := b.files[name]
	if !found {
		return nil, invalidf("the bundle has no %s", name)
	}
	return data, nil
}

// JSON decodes a file.
func (b *Bundle) JSON(name string, into any) error {
	data, err := b.File(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return invalidf("%s cannot be read: %v", name, err)
	}
	return nil
}

// Lines returns the lines of a .jsonl file.
func (b *Bundle) Lines(name string) ([]json.RawMessage, error) {
	data, err := b.File(name)
	return lines(data), err
}

func lines(data []byte) (all []json.RawMessage) {
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			all = append(all, line)
		}
	}
	return all
}
