package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A hunk changes one place in a file.
type hunk struct {
	// anchors are parts of lines that come before the place, in order.
	anchors []string
	// lines each start with a space, - or +.
	lines []string
	atEnd bool
}

// applyHunks keeps every line that it does not remove byte for byte, and whether
// the text ends in a newline.
func applyHunks(text string, hunks []*hunk) (string, error) {
	ending := lineEnding(text)
	unended := text != "" && !strings.HasSuffix(text, "\n")
	if unended {
		text += ending
	}
	file := foldedLines{lines: slices.Collect(strings.Lines(text))}
	var out []string
	at := 0
	for i, h := range hunks {
		start, err := h.place(&file, at)
		if err != nil {
			return "", fmt.Errorf("hunk %d: %w", i+1, err)
		}
		out, at = append(out, file.lines[at:start]...), start
		for _, line := range h.lines {
			switch line[0] {
			case '+':
				out = append(out, line[1:]+ending)
			case ' ':
				out = append(out, file.lines[at])
				at++
			default:
				at++
			}
		}
	}
	text = strings.Join(append(out, file.lines[at:]...), "")
	if unended {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	}
	return text, nil
}

// foldedLines is a file's lines, folded when a tolerance is first needed.
type foldedLines struct {
	lines []string
	folds [len(tolerances)][]string
}

func (f *foldedLines) under(t tolerance) []string {
	if f.folds[t] == nil {
		for _, line := range f.lines {
			f.folds[t] = append(f.folds[t], t.fold(line))
		}
	}
	return f.folds[t]
}

// place returns the line at which the hunk starts, which is from or a later one.
// After an anchor the first match counts; without one there must be only one.
func (h *hunk) place(file *foldedLines, from int) (int, error) {
	from, err := h.passAnchors(file.lines, from)
	if err != nil {
		return 0, err
	}
	var old foldedLines
	for _, line := range h.lines {
		if line[0] != '+' {
			old.lines = append(old.lines, line[1:]+"\n")
		}
	}
	last := len(file.lines) - len(old.lines)
	switch {
	case old.lines == nil && h.anchors != nil && !h.atEnd:
		return from + 1, nil
	case old.lines == nil, h.atEnd:
		from = max(from, last)
	}
	for _, t := range tolerances {
		var found []int
		for at := from; at <= last && len(found) < 2; at++ {
			if slices.Equal(file.under(t)[at:at+len(old.lines)], old.under(t)) {
				found = append(found, at)
			}
		}
		switch {
		case found == nil:
		case t == unindented:
			return 0, fmt.Errorf("its lines are at line %d, but indented differently; after the space, - or +, copy the file's own tabs and spaces", found[0]+1)
		case len(found) > 1 && h.anchors == nil:
			return 0, fmt.Errorf("it fits at line %d and at line %d; add context, or an earlier line after @@", found[0]+1, found[1]+1)
		default:
			return found[0], nil
		}
	}
	return 0, errors.New("its context and - lines are not in the file; read the file, copy them exactly, and keep hunks in the file's order")
}

// passAnchors returns the line of the last anchor, or from if there is none.
func (h *hunk) passAnchors(lines []string, from int) (int, error) {
	next := from
	for _, anchor := range h.anchors {
		i := slices.IndexFunc(lines[next:], func(line string) bool { return strings.TrimSpace(line) == anchor })
		if i < 0 {
			i = slices.IndexFunc(lines[next:], func(line string) bool { return strings.Contains(line, anchor) })
		}
		if i < 0 {
			return 0, fmt.Errorf("no line from %d on has %q; after @@ put a line that comes before the change, or nothing", next+1, anchor)
		}
		from, next = next+i, next+i+1
	}
	return from, nil
}
