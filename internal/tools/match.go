package tools

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// A tolerance says which differences between two texts do not count.
type tolerance int

const (
	// exactly overlooks only whether lines end in CRLF.
	exactly tolerance = iota
	// loosely also overlooks typographic quotes and dashes, and the width of
	// spaces after a line's indentation.
	loosely
	// unindented also overlooks indentation. That can carry meaning, so such a
	// match is pointed out and never used.
	unindented
)

// tolerances is the order in which a match is sought.
var tolerances = [...]tolerance{exactly, loosely, unindented}

const blanks = " \t\u00a0\u2002\u2003\u2009\u202f\u3000"

// An extent is a range of bytes in a text.
type extent struct{ start, end int }

// folded yields the bytes of text that count, each with the part it stands for.
func (t tolerance) folded(text string) iter.Seq2[byte, extent] {
	return func(yield func(byte, extent) bool) {
		for at, verbatim := 0, 0; at < len(text); {
			c, size, counts := text[at], 1, true
			switch rest := text[at:]; {
			case strings.HasPrefix(rest, "\r\n"):
				c, size = '\n', 2
			case t == exactly, at < verbatim, ' ' < c && c < utf8.RuneSelf:
			default:
				after := strings.TrimLeft(rest, blanks)
				run, indents := len(rest)-len(after), at == 0 || text[at-1] == '\n'
				switch {
				case run == 0:
					c, size = plainPunctuation(rest)
				case strings.HasPrefix(after, "\n"), strings.HasPrefix(after, "\r\n"), indents && t == unindented:
					size, counts = run, false
				case indents:
					verbatim = at + run
				default:
					c, size = ' ', run
				}
			}
			if counts && !yield(c, extent{at, at + size}) {
				return
			}
			at += size
		}
	}
}

func plainPunctuation(text string) (c byte, size int) {
	switch r, size := utf8.DecodeRuneInString(text); {
	case '‘' <= r && r <= '‛':
		return '\'', size
	case '“' <= r && r <= '‟':
		return '"', size
	case '‐' <= r && r <= '―', r == '−':
		return '-', size
	default:
		return text[0], 1
	}
}

func (t tolerance) fold(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for c := range t.folded(text) {
		out.WriteByte(c)
	}
	return out.String()
}

// search returns the first places, up to limit, where text has part. They may overlap.
func (t tolerance) search(text, part string, limit int) []extent {
	within, wanted := t.fold(text), t.fold(part)
	var starts []int
	for from := 0; wanted != "" && len(starts) < limit; {
		i := strings.Index(within[from:], wanted)
		if i < 0 {
			break
		}
		starts, from = append(starts, from+i), from+i+1
	}
	found := make([]extent, len(starts))
	at := 0
	for _, source := range t.folded(text) {
		if len(starts) == 0 || at == starts[len(starts)-1]+len(wanted) {
			break
		}
		for i, start := range starts {
			if at == start {
				found[i].start = source.start
			}
			if at == start+len(wanted)-1 {
				found[i].end = source.end
			}
		}
		at++
	}
	return found
}

// lineEnding returns the ending that most of the lines of text have.
func lineEnding(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}
