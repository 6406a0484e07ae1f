package memory

import (
	"fmt"
	"slices"
	"strings"

	"lemon/internal/fence"
)

// entry is a bullet with its indented lines, or any other line but a heading.
type entry struct {
	start, end int // in the file, with the bullet and the last line's end
	textStart  int
	text       string
}

func unbulleted(line string) string {
	for _, bullet := range []string{"- ", "* "} {
		if rest, found := strings.CutPrefix(line, bullet); found {
			return strings.TrimLeft(rest, " ")
		}
	}
	return line
}

func entriesOf(file string) (entries []entry) {
	end, inBullet := 0, false
	for line := range strings.Lines(file) {
		start, bare := end, strings.TrimLeft(line, " \t")
		end += len(line)
		switch text := unbulleted(bare); {
		case strings.TrimSpace(line) == "" || line[0] == '#':
			inBullet = false
		case inBullet && bare != line && text == bare:
			last := &entries[len(entries)-1]
			last.end, last.text = end, strings.TrimSpace(file[last.textStart:end])
		default:
			inBullet = text != bare
			entries = append(entries, entry{start, end, end - len(text), strings.TrimRight(text, " \t\r\n")})
		}
	}
	return entries
}

// revise adds text to a file, or puts it in place of what selector picks, or with no
// text deletes the entry picked. It also returns the start of a sentence that says so.
func revise(file, heading, text, selector string) (revised, verb string, err error) {
	entries := entriesOf(file)
	if selector == "" {
		if slices.ContainsFunc(entries, func(e entry) bool { return fence.OneLine(e.text) == text }) {
			return file, "Already in", nil
		}
		return addEntry(file, heading, text), "Added to", nil
	}
	e, at, length, err := pick(entries, selector)
	switch {
	case err != nil:
		return "", "", err
	case text == "":
		return file[:e.start] + file[e.end:], "Deleted from", nil
	}
	patched := e.text[:at] + text + e.text[at+length:]
	if slices.ContainsFunc(entries, func(other entry) bool { return other != e && fence.OneLine(other.text) == fence.OneLine(patched) }) {
		return file[:e.start] + file[e.end:], "Merged with an equal entry in", nil
	}
	// Two harmless halves must not add up to what neither may be.
	if checkText(e.text, nil) == nil {
		err = checkText(patched, nil)
	}
	return file[:e.textStart+at] + text + file[e.textStart+at+length:], "Changed", err
}

// pick returns the entry that is selector, or else the one place that holds it.
func pick(entries []entry, selector string) (e entry, at, length int, err error) {
	whole := fence.OneLine(unbulleted(selector))
	if i := slices.IndexFunc(entries, func(e entry) bool { return fence.OneLine(e.text) == whole }); i >= 0 {
		return entries[i], 0, len(entries[i].text), nil
	}
	var holders []string
	places := 0
	for _, other := range entries {
		if first := strings.Index(other.text, selector); first >= 0 {
			e, at, holders = other, first, append(holders, clip(other.text, 80))
			places += 1 + strings.Count(other.text[first+1:], selector)
		}
	}
	switch {
	case places == 0:
		err = fmt.Errorf("no entry holds %.80q; copy its words exactly, or choose another target", selector)
	case places > 1:
		err = fmt.Errorf("%.80q is in %d places, in %q; give more of the entry, or all of it", selector, places, holders[:min(len(holders), 5)])
	}
	return e, at, len(selector), err
}

// addEntry puts a bullet at the end of a section, which it begins if need be.
func addEntry(file, heading, text string) string {
	if file != "" && !strings.HasSuffix(file, "\n") {
		file += "\n"
	}
	end, at, gap := 0, -1, ""
	for line := range strings.Lines(file) {
		end += len(line)
		if line[0] == '#' && at >= 0 {
			break
		}
		if line[0] == '#' && strings.EqualFold(strings.Trim(line, "# \t\r\n"), heading) {
			at, gap = end, "\n"
		} else if at >= 0 && strings.TrimSpace(line) != "" {
			at, gap = end, ""
		}
	}
	if at < 0 {
		return strings.TrimLeft(file+"\n", "\n") + "## " + heading + "\n\n- " + text + "\n"
	}
	return file[:at] + gap + "- " + text + "\n" + file[at:]
}
