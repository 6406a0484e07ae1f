package sim

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// source is where a bundle is stored.
type source struct {
	location string
	walker   func(location string, visit func(member) error) error
	limit    int64
}

// A member of a folder or an archive can be read only while it is visited.
type member struct {
	name string
	mode fs.FileMode
	size int64
	open func() (io.ReadCloser, error)
}

// walk visits the files, by their clean names, and refuses what no bundle may hold.
func (s source) walk(visit func(member) error) error {
	seen, entries, room := map[string]bool{}, 0, s.limit
	return s.walker(s.location, func(e member) error {
		clean := path.Clean(e.name)
		switch entries++; {
		case !fs.ValidPath(clean) || strings.Contains(e.name, `\`):
			return invalidf("the path %.200q leaves the bundle", e.name)
		case len(e.name) > maxPathBytes:
			return invalidf("the path %.200q has over %d bytes", e.name, maxPathBytes)
		case entries > maxFiles:
			return invalidf("it has over %d files", maxFiles)
		case e.size > room:
			return invalidf("it unpacks to over %d bytes; if you trust it, raise [limits] bundle_bytes", s.limit)
		}
		switch room -= e.size; {
		case e.mode.IsDir() || litter(clean):
			return nil
		case !e.mode.IsRegular():
			return invalidf("%.200q is a link or a device, and may lead out of the bundle", e.name)
		case seen[clean]:
			return invalidf("it holds %.200q twice", e.name)
		}
		seen[clean], e.name = true, clean
		return visit(e)
	})
}

// read passes a member to use, and returns the SHA-256 of what use read.
func (e member) read(use func(io.Reader) error) (string, error) {
	stream, err := e.open()
	if err != nil {
		return "", err
	}
	defer stream.Close()
	sum := sha256.New()
	if err := use(io.TeeReader(io.LimitReader(stream, e.size), sum)); err != nil {
		return "", invalidf("%.200q is cut short (%v)", e.name, err)
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func (s source) load(e member, keep bool) (f file, err error) {
	f.size = e.size
	f.sum, err = e.read(func(stream io.Reader) (err error) {
		if keep {
			f.data = make([]byte, e.size)
			_, err = io.ReadFull(stream, f.data)
		} else {
			_, err = io.CopyN(io.Discard, stream, e.size)
		}
		return err
	})
	if name, sum := e.name, f.sum; !keep {
		f.again = func(use func(io.Reader) error) error { return s.reread(name, sum, use) }
	}
	return f, err
}

func (s source) reread(name, sum string, use func(io.Reader) error) error {
	var found string
	err := s.walk(func(e member) (err error) {
		if e.name == name {
			found, err = e.read(use)
			return cmp.Or(err, fs.SkipAll)
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.SkipAll) {
		return invalidf("%s: %v", s.location, err)
	} else if found != sum {
		return invalidf("%s: %.200q changed while it was read; try again", s.location, name)
	}
	return nil
}

// litter is what file managers add to any folder that they show or pack.
func litter(name string) bool {
	base := path.Base(name)
	return base == ".DS_Store" || base == "Thumbs.db" || strings.HasPrefix(base, "._") || strings.HasPrefix(name, partial+"/")
}

func walkFolder(dir string, visit func(member) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(manifestName); err != nil {
		return errors.New("it has no " + manifestName + ", so it is no bundle, or an unfinished one")
	}
	return fs.WalkDir(root.FS(), ".", func(name string, found fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = found.Info()
		}
		if err != nil || info.IsDir() {
			return err
		}
		return visit(member{name, info.Mode(), info.Size(), func() (io.ReadCloser, error) { return root.Open(name) }})
	})
}

func walkArchive(location string, visit func(member) error) error {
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
		if err := visit(member{header.Name, mode, header.Size, func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }}); err != nil {
			return err
		}
	}
}
