package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

const (
	maxContextLines = 20
	maxSearchedLine = 1 << 20
	maxShownLine    = 500
	noGrepMatches   = "No matches."
)

type grepParams struct {
	Pattern       string `json:"pattern" doc:"RE2 regular expression"`
	Path          string `json:"path,omitempty"`
	Glob          string `json:"glob,omitempty" doc:"Only such files, as *.go"`
	CaseSensitive *bool  `json:"case_sensitive,omitempty" doc:"Default true"`
	Literal       bool   `json:"literal,omitempty"`
	ContextLines  int    `json:"context_lines,omitempty"`
	MaxResults    int    `json:"max_results,omitempty"`
}

var grepTool = Define("grep", Reads, "Search the lines of files. Obeys .gitignore.", func(env Env, p grepParams) (Plan, error) {
	if err := notNegative(map[string]int{"context_lines": p.ContextLines, "max_results": p.MaxResults}); err != nil {
		return Plan{}, err
	}
	pattern, err := p.compile()
	if err != nil {
		return Plan{}, err
	}
	wanted, err := compileGlob(cmp.Or(p.Glob, "*"))
	if err != nil {
		return Plan{}, err
	}
	return planInspection(env, cmp.Or(p.Path, "."), cmp.Or(p.MaxResults, defaultSearchResults), func(ctx context.Context, g *guard, root location, out *listing) error {
		s := grepSearch{pattern: pattern, around: min(p.ContextLines, maxContextLines), lines: newLineReader(maxSearchedLine), out: out}
		defer s.noteLongLines()
		if info, err := os.Stat(root.real); err == nil && !info.IsDir() {
			err := s.file(ctx, walkEntry{DirEntry: fs.FileInfoToDirEntry(info), location: root})
			if err == nil && out.count == 0 {
				out.note(noGrepMatches)
			}
			return err
		}
		w := walker{guard: g, hidden: true}
		w.visit = func(e walkEntry) error {
			if !e.Type().IsRegular() || !wanted(e) {
				return nil
			}
			err := s.file(ctx, e)
			if errors.Is(err, errListingFull) || ctx.Err() != nil {
				return err
			}
			if err != nil && !errors.Is(err, errBinary) {
				w.unread++
			}
			return nil
		}
		return w.walk(ctx, root, out, noGrepMatches)
	})
})

func (p grepParams) compile() (*regexp.Regexp, error) {
	expression := p.Pattern
	if expression == "" || strings.Contains(expression, "\n") {
		return nil, errors.New("the pattern must be one line and not empty, since lines are searched one at a time")
	}
	if p.Literal {
		expression = regexp.QuoteMeta(expression)
	}
	if p.CaseSensitive != nil && !*p.CaseSensitive {
		expression = "(?i)" + expression
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("%w; escape special characters, or set literal", err)
	}
	return pattern, nil
}

// A grepSearch writes path:line:text for a match, and path-line-text for context.
type grepSearch struct {
	pattern   *regexp.Regexp
	around    int // lines of context on each side
	lines     *lineReader
	out       *listing
	longLines int
}

func (s *grepSearch) file(ctx context.Context, e walkEntry) error {
	file, _, err := e.open()
	if err != nil {
		return err
	}
	defer file.Close()
	// Some of the kernel's files look regular and yet wait for news.
	defer context.AfterFunc(ctx, func() { file.Close() })()
	if err = s.lines.start(file); err == nil {
		err = s.scan(ctx, e.label(e.name))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return e.explain(cmp.Or(context.Cause(ctx), err))
}

// scan returns io.EOF when it has seen the whole file.
func (s *grepSearch) scan(ctx context.Context, name string) error {
	var before []string // the last lines, if they were not shown
	shownUntil := 0
	for {
		line, err := s.lines.next(ctx)
		if err != nil {
			return err
		}
		if s.lines.cut {
			s.longLines++
		}
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		number := s.lines.number
		switch {
		case s.pattern.Match(line):
			match := fmt.Sprintf("%s:%d:%s\n", name, number, lineAround(line, s.pattern.FindIndex(line)[0]))
			if err := s.out.add(strings.Join(before, "") + match); err != nil {
				return err
			}
			before, shownUntil = nil, number+s.around
		case s.around > 0:
			text := fmt.Sprintf("%s-%d-%s\n", name, number, lineAround(line, 0))
			if number > shownUntil {
				before = append(before[max(0, len(before)+1-s.around):], text)
			} else if !s.out.extend(text) {
				return errListingFull
			}
		}
	}
}

func (s *grepSearch) noteLongLines() {
	if s.longLines > 0 {
		s.out.note("Lines searched only in their first MiB: %d.", s.longLines)
	}
}

// lineAround shortens a long line to the part near the byte at.
func lineAround(line []byte, at int) string {
	start := max(0, min(at-maxShownLine/4, len(line)-maxShownLine))
	end := min(len(line), start+maxShownLine)
	text := strings.ToValidUTF8(string(line[start:end]), "\ufffd")
	if start > 0 {
		text = "…" + strings.TrimPrefix(text, "\ufffd")
	}
	if end < len(line) {
		text = strings.TrimSuffix(text, "\ufffd") + "…"
	}
	return text
}
