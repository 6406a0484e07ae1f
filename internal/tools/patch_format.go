package tools

import (
	"errors"
	"fmt"
	"strings"
)

const (
	beginPatch   = "*** Begin Patch"
	endPatch     = "*** End Patch"
	addHeader    = "*** Add File:"
	updateHeader = "*** Update File:"
	deleteHeader = "*** Delete File:"
	moveHeader   = "*** Move to:"
	endOfFile    = "*** End of File"
)

// A patchSection is what a patch does to one file.
type patchSection struct {
	header, path string
	content      strings.Builder // of an added file
	moveTo       string
	hunks        []*hunk
}

func parsePatch(text string) ([]*patchSection, error) {
	lines := strings.Split(strings.TrimSpace(exactly.fold(text)), "\n")
	if strings.TrimSpace(lines[0]) != beginPatch {
		return nil, fmt.Errorf("a patch starts with the line %q; a unified diff is not accepted", beginPatch)
	}
	if lines[len(lines)-1] != endPatch {
		return nil, fmt.Errorf("the patch does not end with the line %q, so it may be cut short; send all of it", endPatch)
	}
	var sections []*patchSection
	blank := 0 // empty lines count only if more of the same hunk or file follows
	for i, line := range lines[1 : len(lines)-1] {
		var err error
		switch next := startSection(line); {
		case line == "":
			blank++
			continue
		case next != nil:
			sections = append(sections, next)
		case sections == nil:
			err = fmt.Errorf("expected %q, %q or %q", updateHeader, addHeader, deleteHeader)
		default:
			err = sections[len(sections)-1].take(blank, line)
		}
		if blank = 0; err != nil {
			return nil, fmt.Errorf("line %d of the patch: %w", i+2, err)
		}
	}
	if sections == nil {
		return nil, errors.New("the patch names no file")
	}
	for _, s := range sections {
		if s.header == updateHeader && s.hunks == nil && s.moveTo == "" {
			return nil, fmt.Errorf("the update of %s has no lines; add some that start with - or +", s.path)
		}
	}
	return sections, nil
}

func startSection(line string) *patchSection {
	for _, header := range []string{addHeader, updateHeader, deleteHeader} {
		if path, ok := strings.CutPrefix(line, header); ok {
			return &patchSection{header: header, path: strings.TrimSpace(path)}
		}
	}
	return nil
}

// take adds a line that came after some empty ones.
func (s *patchSection) take(blank int, line string) error {
	switch {
	case s.header == deleteHeader:
		return fmt.Errorf("%q takes no lines", deleteHeader)
	case s.header == addHeader && line[0] != '+':
		return errors.New("each line of an added file starts with +")
	case s.header == addHeader:
		s.content.WriteString(strings.Repeat("\n", blank) + line[1:] + "\n")
	case strings.HasPrefix(line, moveHeader):
		if s.moveTo = strings.TrimSpace(line[len(moveHeader):]); s.moveTo == "" {
			return fmt.Errorf("%q needs a path", moveHeader)
		}
	case strings.HasPrefix(line, "@@"):
		if len(s.hunks) == 0 || s.lastHunk().lines != nil {
			s.hunks = append(s.hunks, &hunk{})
		}
		// Line numbers, as in a unified diff, are too often wrong to be used.
		anchor := strings.TrimSpace(strings.TrimSuffix(line[2:], "@@"))
		if numbered := strings.HasPrefix(anchor, "-") && strings.Contains(anchor, " +"); anchor != "" && !numbered {
			s.lastHunk().anchors = append(s.lastHunk().anchors, anchor)
		}
	case line == endOfFile:
		s.lastHunk().atEnd = true
	case strings.ContainsAny(line[:1], " -+"):
		h := s.lastHunk()
		for ; blank > 0 && h.lines != nil; blank-- {
			h.lines = append(h.lines, " ")
		}
		h.lines = append(h.lines, line)
	default:
		return errors.New("each line of an update starts with a space (context), - or +")
	}
	return nil
}

func (s *patchSection) lastHunk() *hunk {
	if s.hunks == nil {
		s.hunks = []*hunk{{}}
	}
	return s.hunks[len(s.hunks)-1]
}
