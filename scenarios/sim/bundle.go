package sim

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"

	"lemon/messages"
)

const (
	// DefaultLimit is the usual bound on a bundle's unpacked bytes.
	DefaultLimit = 2 << 30
	maxFiles     = 10_000
	maxPathBytes = 1024
	// keptBytes is how much of a bundle stays in memory.
	keptBytes = 16 << 20
)

// Bundle is a bundle's files. Those that do not fit in 16 MiB are read again from the
// disk at each use, and hashed again, so that what is hashed is what is read.
type Bundle struct {
	files map[string]file
}

func invalidf(format string, args ...any) error { return messages.Errorf(CodeInvalid, format, args...) }

func mismatchf(format string, args ...any) error {
	return messages.Errorf(CodeMismatch, format, args...)
}

// Open reads a folder or a .tar.gz of up to limit bytes. It checks nothing of
// what the files say, and unpacks nothing to disk. The bundle must stay there while
// it is in use.
func Open(location string, limit int64) (*Bundle, error) {
	info, err := os.Stat(location)
	if err != nil {
		return nil, messages.Errorf(messages.CodeNotFound, "%v; name a bundle's folder, or its .tar.gz", err)
	}
	from := source{location, walkArchive, limit}
	if info.IsDir() {
		// A folder can be refused by its sizes, before any of it is read.
		from.walker = walkFolder
		err = from.walk(func(member) error { return nil })
	} else if !info.Mode().IsRegular() {
		return nil, invalidf("%s is neither a folder nor a .tar.gz", location)
	}
	files, room := map[string]file{}, int64(keptBytes)
	if err == nil {
		err = from.walk(func(e member) (err error) {
			files[e.name], err = from.load(e, e.size <= room)
			room -= int64(len(files[e.name].data))
			return err
		})
	}
	if err != nil {
		return nil, invalidf("%s: %v", location, err)
	}
	return &Bundle{files: unwrap(files)}, nil
}

// unwrap drops the folder that holds all of an archive's files, if one does.
func unwrap(files map[string]file) map[string]file {
	inner, top := map[string]file{}, ""
	for name, f := range files {
		folder, rest, nested := strings.Cut(name, "/")
		if !nested || top != "" && folder != top {
			return files
		}
		top, inner[rest] = folder, f
	}
	return inner
}

func (b *Bundle) need(name string) (file, error) {
	f, found := b.files[name]
	if !found {
		return f, invalidf("the bundle has no %s", name)
	}
	return f, nil
}

// File returns a file, which the caller must not change.
func (b *Bundle) File(name string) ([]byte, error) {
	f, err := b.need(name)
	if err != nil {
		return nil, err
	}
	return f.whole()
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
func (b *Bundle) Lines(name string) (all []json.RawMessage, err error) {
	data, err := b.File(name)
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			all = append(all, line)
		}
	}
	return all, err
}
