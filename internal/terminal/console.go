// Package terminal is how Lemon's commands look: tables, trees, a run as it
// happens, and the questions that a run asks.
//
// Standard output carries only a command's result, and everything else goes to
// standard error. Text from a model, a tool or another node never reaches a
// terminal with its control characters.
package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"

	"lemon/internal/fence"
)

// Console is a command's standard output and standard error. Note, Warn, Log
// and Interrupted may be used from any goroutine, and the rest from one at a time.
type Console struct {
	// JSON makes results print as JSON documents.
	JSON bool
	// Node names the other node that the command asks, if it does. The IDs that
	// are printed are then that node's.
	Node string

	out, err screen
	now      func() time.Time

	mu        sync.Mutex
	midLine   bool // standard output has an unfinished line
	stray     bool // the cursor follows the echo of Ctrl-C
	transient bool // the cursor's line is one that the next write replaces
	printed   bool // a JSON document is out
	failure   error
}

// screen is one of the two streams.
type screen struct {
	io.Writer
	palette
	// size is nil unless the stream is a terminal.
	size func() (columns, rows int)
	// redraws is false for a terminal that cannot move its cursor.
	redraws bool
}

// New returns the console that writes to stdout and stderr. It uses colour on
// those that are terminals, unless NO_COLOR is set or TERM is dumb.
func New(stdout, stderr io.Writer, getenv func(string) string) *Console {
	return &Console{out: newScreen(stdout, getenv), err: newScreen(stderr, getenv), now: time.Now}
}

func newScreen(w io.Writer, getenv func(string) string) screen {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return screen{Writer: w}
	}
	capable := getenv("TERM") != "dumb"
	return screen{Writer: w, palette: palette(capable && getenv("NO_COLOR") == ""), redraws: capable, size: func() (int, int) {
		if columns, rows, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 && rows > 0 {
			return columns, rows
		}
		return 80, 24
	}}
}

func (s screen) isTerminal() bool { return s.size != nil }

// fit cuts a line to the width of a terminal, and leaves it whole for a pipe.
func (s screen) fit(line string) string {
	if !s.isTerminal() {
		return line
	}
	columns, _ := s.size()
	return clip(line, columns-1)
}

// Err returns the first failure to write to standard output.
func (c *Console) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure
}

// Result prints value with JSON set, and otherwise text, which it ends with a newline.
func (c *Console) Result(value any, text string) {
	switch {
	case c.JSON:
		c.Document(value)
	case text != "":
		c.write(c.safe(strings.TrimSuffix(text, "\n")) + "\n")
	}
}

// Document prints value as indented JSON.
func (c *Console) Document(value any) { c.encode(value, "  ") }

func (c *Console) encode(value any, indent string) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.failure = err
		return
	}
	c.write(c.safe(text.String()))
	c.printed = true
}

// Note prints a quiet remark on standard error.
func (c *Console) Note(text string) { c.remark(c.err.dim(c.paragraph("", text))) }

// Warn prints a warning on standard error.
func (c *Console) Warn(text string) { c.remark(c.paragraph(c.err.yellow("warning: "), text)) }

func (c *Console) paragraph(lead, text string) string {
	return strings.Join(c.err.wrap(lead, fence.Printable(text)), "\n")
}

// Log returns where a node writes its JSON log lines: standard error, spelt for
// people if it is a terminal.
func (c *Console) Log() io.Writer {
	if !c.err.isTerminal() {
		return c.err.Writer
	}
	return zerolog.ConsoleWriter{Out: c.err.Writer, NoColor: !bool(c.err.palette), TimeFormat: time.TimeOnly}
}

// safe leaves text as it is for a pipe, whose reader may need every byte.
func (c *Console) safe(text string) string {
	if c.out.isTerminal() {
		return fence.Printable(text)
	}
	return text
}

// show prints value with JSON set, and otherwise lines that are already safe.
func (c *Console) show(value any, lines []string) {
	if c.JSON {
		c.Document(value)
	} else if len(lines) > 0 {
		c.write(strings.Join(lines, "\n") + "\n")
	}
}

func (c *Console) write(text string) {
	if text == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	if _, err := io.WriteString(c.out, text); c.failure == nil {
		c.failure = err
	}
	c.midLine = !strings.HasSuffix(text, "\n")
	c.stray = c.stray && !c.out.isTerminal()
}

// endLine finishes the line on standard output, if one is begun.
func (c *Console) endLine() {
	c.mu.Lock()
	begun := c.midLine
	c.mu.Unlock()
	if begun {
		c.write("\n")
	}
}

func (c *Console) remark(line string) { c.say(line + "\n") }

// say writes to standard error, starting on a line of its own.
func (c *Console) say(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	shared := c.out.isTerminal() && c.err.isTerminal()
	if c.stray || c.midLine && shared {
		text, c.stray, c.midLine = "\n"+text, false, c.midLine && !shared
	}
	fmt.Fprint(c.err, text)
}

// Interrupted notes that the terminal has echoed a Ctrl-C, which nothing should
// run into. It never waits, not even for a write that is stuck on a full pipe.
func (c *Console) Interrupted() {
	if c.mu.TryLock() {
		defer c.mu.Unlock()
		c.stray = c.err.isTerminal() && !c.transient
	}
}

// Close leaves the cursor at the start of a line.
func (c *Console) Close() { c.say("") }

// animated reports whether the console has a screen to itself. With a pipe on
// standard output, another program may be drawing on it.
func (c *Console) animated() bool { return c.out.redraws && c.err.redraws }

// flash shows a line until the next write. The empty line only removes the last.
func (c *Console) flash(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if line == "" {
		c.erase()
	} else if c.animated() && !c.midLine && !c.stray {
		fmt.Fprint(c.err, "\r"+c.err.fit(line)+eraseRight)
		c.transient = true
	}
}

func (c *Console) erase() {
	if c.transient {
		fmt.Fprint(c.err, "\r"+eraseRight)
		c.transient = false
	}
}
