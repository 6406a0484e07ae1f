package skills

import (
	"slices"
	"strings"
)

// heading is a Markdown heading of level 2 or deeper.
type heading struct {
	title        string
	level, start int
}

// headingsOf leaves out what only looks like a heading, being in fenced code.
func headingsOf(body string) (headings []heading) {
	at, fence := 0, ""
	for line := range strings.Lines(body) {
		text := strings.TrimSpace(line)
		title := strings.TrimLeft(text, "#")
		switch level := len(text) - len(title); {
		case fence != "":
			if strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(text, "```"), strings.HasPrefix(text, "~~~"):
			fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
		case level >= 2 && level <= 6 && strings.TrimLeft(title, " \t") != title:
			headings = append(headings, heading{titleOf(title), level, at})
		}
		at += len(line)
	}
	return headings
}

func titleOf(text string) string { return flatten(strings.Trim(text, "# \t")) }

// sectionOf returns a heading and what is under it, with its subsections.
func sectionOf(body, title string) (text string, found bool) {
	headings := headingsOf(body)
	at := slices.IndexFunc(headings, func(h heading) bool { return strings.EqualFold(h.title, titleOf(title)) })
	if at < 0 {
		return "", false
	}
	if next := slices.IndexFunc(headings[at+1:], func(h heading) bool { return h.level <= headings[at].level }); next >= 0 {
		body = body[:headings[at+1+next].start]
	}
	return strings.TrimSpace(body[headings[at].start:]), true
}
