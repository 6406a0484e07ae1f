package terminal

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"lemon/internal/fence"
)

// lastColumn is how far beyond its heading the last column of a listing must reach.
const lastColumn = 14

// oneLine makes outside text fit for a cell or a line of progress.
func oneLine(text string) string { return fence.OneLine(fence.Printable(text)) }

func runeColumns(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// columns measures a line, which may be coloured.
func columns(line string) int {
	n := 0
	for _, r := range fence.Printable(line) {
		n += runeColumns(r)
	}
	return n
}

// clip cuts a line, which may be coloured, to at most limit columns.
func clip(line string, limit int) string {
	if columns(line) <= limit {
		return line
	}
	end, used, ending := 0, 0, "…"
	for end < len(line) {
		r, size := utf8.DecodeRuneInString(line[end:])
		if r == '\x1b' {
			size, ending = max(1, strings.IndexByte(line[end:], 'm')+1), "…"+reset
		} else if used += runeColumns(r); used >= limit {
			break
		}
		end += size
	}
	return line[:end] + ending
}

// table aligns rows in columns.
func table(rows [][]string) []string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], columns(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(cell + strings.Repeat(" ", widths[i]-columns(cell)+2))
			}
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

// listing is a table under headings, cut to the width of a terminal. If that
// would leave too little of the last column, each row takes two lines, of which
// the first has the first fold cells.
func (s screen) listing(headings []string, fold int, rows [][]string) []string {
	if len(rows) == 0 {
		return nil
	}
	lines := table(append([][]string{headings}, rows...))
	if needed := lines[0] + strings.Repeat(" ", lastColumn); s.fit(needed) == needed {
		lines[0] = s.dim(lines[0])
	} else {
		var heads [][]string
		for _, row := range rows {
			heads = append(heads, row[:fold])
		}
		lines = nil
		for i, head := range table(heads) {
			last := len(rows[i]) - 1
			lines = append(lines, head, "  "+s.dim(strings.Join(rows[i][fold:last], "  "))+"  "+rows[i][last])
		}
	}
	for i, line := range lines {
		lines[i] = s.fit(line)
	}
	return lines
}

// facts aligns pairs of a label and a value, leaving out those with no value.
func (s screen) facts(pairs ...string) []string {
	var rows [][]string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			rows = append(rows, []string{s.dim(pairs[i]), pairs[i+1]})
		}
	}
	return table(rows)
}

// wrap puts text after lead. On a terminal it breaks long lines between words,
// but not within a `command`, and aligns them after the lead.
func (s screen) wrap(lead, text string) []string {
	if !s.isTerminal() {
		return []string{lead + text}
	}
	limit, _ := s.size()
	margin := strings.Repeat(" ", columns(lead))
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		line := lead
		for i, word := range words(paragraph) {
			switch {
			case i == 0:
				line += word
			case columns(line)+1+columns(word) < limit:
				line += " " + word
			default:
				lines, line = append(lines, line), margin+word
			}
		}
		lines, lead = append(lines, line), margin
	}
	return lines
}

func words(line string) []string {
	var found []string
	for word := range strings.SplitSeq(line, " ") {
		if last := len(found) - 1; last >= 0 && strings.Count(found[last], "`")%2 == 1 {
			found[last] += " " + word
		} else {
			found = append(found, word)
		}
	}
	return found
}

func indent(prefix string, lines []string) []string {
	for i, line := range lines {
		lines[i] = prefix + line
	}
	return lines
}

// span spells a duration in the one unit that suits it.
func span(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

func spanMs(ms int64) string { return span(time.Duration(ms) * time.Millisecond) }

// age is how long ago a time was, in whole seconds at least.
func (c *Console) age(ms int64) string {
	d := max(0, c.now().Sub(time.UnixMilli(ms)))
	if d < 10*time.Second {
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return span(d)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// shellWord quotes a word, if need be, for a command that the user may paste.
func shellWord(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_@%+=:,./-", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(fence.Printable(word), "'", `'\''`) + "'"
}
