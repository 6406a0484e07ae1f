package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"lemon/internal/skills"
)

// The bounds on a skill's folder.
const (
	MaxFiles = 5000
	MaxBytes = 64 << 20
)

// Bundle is a skill's files as they were at one reading, so that what is hashed,
// audited and copied is the same bytes.
type Bundle struct {
	Hash        string // of every file's path and content
	ContentHash string // of SKILL.md alone, or "" without one
	Files       []File // sorted by path
}

// File is one file of a [Bundle].
type File struct {
	Path       string // relative, with slashes
	Data       []byte
	Executable bool
}

func (f File) isText() bool { return utf8.Valid(f.Data) && !bytes.Contains(f.Data, []byte{0}) }

// Hash reads the skill in dir. It refuses a symbolic link, a special file, an
// odd path, and a folder beyond [MaxFiles] or [MaxBytes].
func Hash(dir string) (Bundle, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Bundle{}, err
	}
	defer root.Close()

	var files []File
	room := int64(MaxBytes)
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, name == ".":
			return err
		case incidental(name) && entry.IsDir():
			return fs.SkipDir
		case incidental(name):
			return nil
		case entry.IsDir():
			return CheckPath(name)
		case entry.Type()&fs.ModeSymlink != 0:
			return LinkError(name)
		case !entry.Type().IsRegular():
			return specialError(name)
		case len(files) == MaxFiles:
			return ErrTooLarge
		}
		file, err := readFile(root, name, room)
		files, room = append(files, file), room-int64(len(file.Data))
		return err
	})
	if err != nil {
		return Bundle{}, err
	}
	return NewBundle(files)
}

// ErrTooLarge refuses a skill beyond [MaxFiles] or [MaxBytes].
var ErrTooLarge = fmt.Errorf("a skill may have at most %d files and %d MiB; name the skill's own folder, or take out what it does not need", MaxFiles, MaxBytes>>20)

// LinkError refuses the symbolic link at name.
func LinkError(name string) error {
	return fmt.Errorf("%q is a symbolic link, which a skill may not hold; replace it with a copy of the file", name)
}

func specialError(name string) error {
	return fmt.Errorf("%q is not a regular file; take it out of the skill", name)
}

func readFile(root *os.Root, name string, room int64) (File, error) {
	// The file may have become a pipe since it was listed, and must not hold us.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return File{}, err
	}
	if !info.Mode().IsRegular() {
		return File{}, specialError(name)
	}
	data, err := io.ReadAll(io.LimitReader(file, room+1))
	if int64(len(data)) > room {
		return File{}, ErrTooLarge
	}
	return File{Path: name, Data: data, Executable: info.Mode()&0o100 != 0}, err
}

// NewBundle hashes files, by the same rules for paths as [Hash].
func NewBundle(files []File) (Bundle, error) {
	bundle := Bundle{Files: slices.DeleteFunc(slices.Clone(files), func(f File) bool { return incidental(f.Path) })}
	slices.SortFunc(bundle.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	lines := make([]string, len(bundle.Files))
	for i, file := range bundle.Files {
		if err := CheckPath(file.Path); err != nil {
			return Bundle{}, err
		}
		sum := digest(file.Data)
		if lines[i] = file.Path + "\t" + sum; file.Path == skills.File {
			bundle.ContentHash = sum
		}
	}
	bundle.Hash = digest([]byte(strings.Join(lines, "\n")))
	return bundle, nil
}

// incidental reports whether a path is one that other programs leave in a
// folder. It is neither hashed nor installed.
func incidental(name string) bool {
	folder, base := path.Split(name)
	return name == ".draft_meta.json" || base == ".DS_Store" ||
		path.Base(folder) == "__pycache__" && path.Ext(base) == ".pyc" ||
		strings.Contains(strings.ToLower("/"+name+"/"), "/.git/")
}

// CheckPath refuses a relative path that leaves its folder, or that a person
// could not read for what it is.
func CheckPath(name string) error {
	odd := func(r rune) bool { return r == '\\' || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }
	if !fs.ValidPath(name) || name == "." || len(name) > 512 || strings.ContainsFunc(name, odd) {
		return fmt.Errorf("the path %q is refused: it must stay inside the skill, in at most 512 bytes of UTF-8 with no backslash or invisible character", name)
	}
	return nil
}

func (b Bundle) file(name string) (File, bool) {
	i, found := slices.BinarySearchFunc(b.Files, name, func(f File, name string) int { return strings.Compare(f.Path, name) })
	if !found {
		return File{}, false
	}
	return b.Files[i], true
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
