package memory

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lemon/internal/fence"
)

const (
	notesDir      = "memory"
	maxNoteFiles  = 200
	maxNoteVisits = 5000
	noteFileBytes = 64 << 10
	excerptBytes  = 300
)

// Note is a line of a file in a workspace's memory folder.
type Note struct {
	// Path starts from the workspace.
	Path  string  `json:"path"`
	Line  int     `json:"line"`
	Text  string  `json:"text"`
	Score float64 `json:"score"`
}

// noteFile is a file as it was indexed. Each line is a document.
type noteFile struct {
	size     int64
	modified time.Time
	lines    []string
	parts    []part
}

func (f *noteFile) bytes() int { return 4*int(min(f.size, noteFileBytes)) + 20*len(f.lines) + 256 }

// searchNotes ranks the lines of a workspace's notes, but for those with a secret.
func (m *Memory) searchNotes(ctx context.Context, workspace string, s search, keys []string) ([]Note, error) {
	type origin struct {
		path  string
		file  *noteFile
		first int // line
	}
	var parts []part
	var origins []origin
	files, _ := m.listings.Since(s.since, workspace, func() ([]foundFile, error) { return noteFiles(filepath.Join(workspace, notesDir)), nil })
	for _, found := range files {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		file, err := m.noteFile(found)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue
		} else if err != nil {
			return nil, err
		}
		for i, p := range file.parts {
			parts, origins = append(parts, p), append(origins, origin{found.path, file, i * segmentDocs})
		}
	}
	notes := []Note{}
	for _, match := range s.rank(parts) {
		o := origins[match.part]
		if line := o.file.lines[o.first+match.doc]; !holdsSecret(line, keys) {
			path, _ := filepath.Rel(workspace, o.path)
			notes = append(notes, Note{Path: path, Line: o.first + match.doc + 1, Text: excerpt(line, s.terms, excerptBytes), Score: match.score})
		}
	}
	return notes, nil
}

type foundFile struct {
	path string
	fs.FileInfo
}

// noteFiles returns the newest Markdown files under dir, oldest first. It follows
// no link inside dir.
func noteFiles(dir string) (files []foundFile) {
	visits := 0
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if visits++; visits > maxNoteVisits {
			return fs.SkipAll
		}
		if err == nil && entry.Type().IsRegular() && strings.EqualFold(filepath.Ext(path), ".md") {
			if info, err := entry.Info(); err == nil {
				files = append(files, foundFile{path, info})
			}
		}
		return nil
	})
	slices.SortStableFunc(files, func(a, b foundFile) int { return a.ModTime().Compare(b.ModTime()) })
	return files[max(0, len(files)-maxNoteFiles):]
}

func (m *Memory) noteFile(found foundFile) (*noteFile, error) {
	if file, known := m.notes.get(found.path); known && file.size == found.Size() && file.modified.Equal(found.ModTime()) {
		return file, nil
	}
	text, err := readStart(found.path, noteFileBytes)
	if err != nil {
		return nil, err
	}
	file := &noteFile{size: found.Size(), modified: found.ModTime(), lines: strings.Split(text, "\n")}
	for lines := range slices.Chunk(file.lines, segmentDocs) {
		var b builder
		for _, line := range lines {
			b.add(termsOf(line))
		}
		file.parts = append(file.parts, newPart(b.segment()))
	}
	m.notes.put(found.path, file)
	return file, nil
}

// readStart returns at most limit bytes of a regular file.
func readStart(path string, limit int64) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errors.New(path + " is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return string(data), err
}

// excerpt returns text as one line of at most limit bytes, from where it has the
// most of terms.
func excerpt(text string, terms []term, limit int) string {
	if text = fence.OneLine(text); len(text) <= limit {
		return text
	}
	best, most := "", -1
	for start := 0; start+limit/2 < len(text); start += limit / 2 {
		window := text
		if start > 0 {
			window = "…" + strings.ToValidUTF8(text[start:min(len(text), start+limit)], "")
		}
		window = clip(window, limit)
		has, count := termsOf(window), 0
		for _, t := range terms {
			if slices.Contains(has, t) {
				count++
			}
		}
		if count > most {
			best, most = window, count
		}
	}
	return best
}
