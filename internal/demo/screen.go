package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
)

const (
	// measure is the widest that narration gets, for ease of reading.
	measure = 78
	margin  = "  "
	gutter  = "│ "

	keystroke = 2 * time.Millisecond
	perWord   = 19 * time.Millisecond
	beat      = 250 * time.Millisecond
	// pacedFor is when pauses stop, so that a slow machine finishes in time too.
	pacedFor = 17 * time.Second
)

// The styles, as terminals number them.
const (
	bold   = "1"
	dim    = "2"
	green  = "32"
	yellow = "1;33"
)

// screen is how the tour looks. Only a terminal gets colour and pauses.
type screen struct {
	out       io.Writer
	columns   int // or 0 if out is not a terminal
	coloured  bool
	began     time.Time
	interrupt <-chan struct{}
	muted     bool
	last      block
}

// block is a kind of text. A blank line comes between blocks of different kinds.
type block int

const (
	prose block = iota
	transcript
	ticks
)

func newScreen(ctx context.Context, out io.Writer) *screen {
	s := &screen{out: out, began: time.Now(), interrupt: ctx.Done()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		if s.columns, _, _ = term.GetSize(int(file.Fd())); s.columns < 20 {
			s.columns = 80
		}
		s.coloured = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return s
}

func (s *screen) width() int {
	if s.columns == 0 {
		return measure
	}
	return min(measure, s.columns-1)
}

// outputColumns is the room for a command's output, or 0 if there is no limit.
func (s *screen) outputColumns() int {
	return max(0, s.columns-utf8.RuneCountInString(margin+gutter))
}

func (s *screen) print(text ...string) {
	if !s.muted {
		_, _ = io.WriteString(s.out, strings.Join(text, "")) // a reader may leave early
	}
}

func (s *screen) paint(style, text string) string {
	if !s.coloured {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s *screen) pause(span time.Duration) {
	if s.columns > 0 && !s.muted && time.Since(s.began) < pacedFor {
		select {
		case <-time.After(span):
		case <-s.interrupt:
		}
	}
}

func (s *screen) begin(next block) {
	if next != s.last || next == prose {
		s.print("\n")
	}
	s.last = next
}

func (s *screen) title(name, remark string) {
	s.print("\n")
	s.paragraph(s.paint(yellow, "● "+name)+"  ", len(name)+4, remark)
}

func (s *screen) heading(number, of int, title string) {
	count := fmt.Sprintf("%d/%d", number, of)
	rule := strings.Repeat("─", max(0, s.width()-len(count)-len(title)-2))
	s.pause(beat)
	s.print("\n", s.paint(yellow, count), " ", s.paint(bold, title), " ", s.paint(dim, rule), "\n")
}

// paragraph wraps text after a lead that is indent columns wide.
func (s *screen) paragraph(lead string, indent int, text string) {
	used := indent
	s.print(lead)
	for i, word := range strings.Fields(text) {
		if i > 0 && used+1+len(word) > s.width() {
			s.print("\n", strings.Repeat(" ", indent))
			used = indent
		} else if i > 0 {
			word = " " + word
		}
		s.print(word)
		used += len(word)
	}
	s.print("\n")
}

func (s *screen) say(text string) {
	s.begin(prose)
	s.paragraph(margin, len(margin), text)
	s.pause(time.Duration(len(strings.Fields(text))) * perWord)
}

// prompt types a command.
func (s *screen) prompt(line string) {
	s.begin(transcript)
	s.print(margin, s.paint(yellow, "$"), " ")
	for _, key := range s.paint(bold, line) {
		s.print(string(key))
		s.pause(keystroke)
	}
	s.print("\n")
}

// output shows what a command left on its screen, so not a line that it redrew.
func (s *screen) output(text string) {
	for line := range strings.Lines(text) {
		line = strings.ReplaceAll(line[strings.LastIndex(line, "\r")+1:], "\x1b[K", "")
		if line != "" {
			s.print(margin, s.paint(dim, gutter), strings.TrimSuffix(line, "\n"), "\n")
		}
	}
	s.pause(beat)
}

func (s *screen) tick(claim string) {
	s.begin(ticks)
	s.paragraph(margin+s.paint(green, "✓ "), len(margin)+2, claim)
	s.pause(beat)
}

// suggest shows commands with no prompt before them, ready to be pasted.
func (s *screen) suggest(purpose string, commands ...string) {
	s.begin(prose)
	s.paragraph(margin, len(margin), purpose)
	for _, command := range commands {
		s.print(margin, margin, s.paint(bold, command), "\n")
	}
}
