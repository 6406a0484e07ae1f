package terminal

import (
	"fmt"
	"strings"
	"time"

	"lemon/messages"
)

// Trace prints a line for each thing that happens to an actor, until traces is
// closed or nobody reads.
func (c *Console) Trace(address string, traces <-chan messages.Trace) {
	for trace := range traces {
		switch {
		case trace.Event == "listening":
			c.Note("tracing " + address + "; Ctrl-C stops")
		case c.JSON:
			c.encode(trace, "")
		default:
			c.write(c.out.fit(c.out.traceLine(trace)) + "\n")
		}
		if c.Err() != nil {
			return
		}
	}
}

func (s screen) traceLine(trace messages.Trace) string {
	parts := []string{s.dim(time.UnixMilli(trace.AtMs).Format("15:04:05.000")), oneLine(trace.Address)}
	switch trace.Event {
	case "handled":
		parts = append(parts, "← "+s.bold(oneLine(trace.Type)), s.dim(micros(trace.TookUs)), oneLine(string(trace.Message)))
		if len(trace.Reply) > 0 {
			parts = append(parts, s.dim("→ "+oneLine(string(trace.Reply))))
		}
	case "restarted":
		parts = append(parts, s.yellow("↻ restarted"))
	case "dropped":
		parts = append(parts, s.red("some events were missed"))
	default:
		parts = append(parts, s.cyan(oneLine(trace.Event)))
	}
	if trace.Error != "" {
		parts = append(parts, s.red("("+firstLine(trace.Error)+")"))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func micros(us int64) string {
	if us < 1000 {
		return fmt.Sprintf("%dµs", us)
	}
	return span(time.Duration(us) * time.Microsecond)
}

// Catalog prints value with JSON set, and otherwise each type of message with its fields.
func (c *Console) Catalog(value any, types ...messages.Type) {
	s := c.out
	var lines []string
	for i, message := range types {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, s.bold(message.Name)+s.dim(" → "+strings.Join(message.To, ", ")))
		lines = append(lines, s.wrap("  ", message.Doc)...)
		var rows [][]string
		for _, field := range message.Fields {
			rows = append(rows, []string{s.cyan(field.Name), s.dim(field.Type), "|"})
		}
		for n, row := range table(rows) {
			lines = append(lines, s.wrap("    "+strings.TrimSuffix(row, "|"), message.Fields[n].Doc)...)
		}
	}
	c.show(value, lines)
}

// wrap puts text after lead, and on a terminal breaks it into lines that align.
func (s screen) wrap(lead, text string) []string {
	if !s.isTerminal() {
		return []string{lead + text}
	}
	limit, _ := s.size()
	margin := columns(lead)
	lines := []string{lead}
	for i, word := range strings.Fields(text) {
		switch last := &lines[len(lines)-1]; {
		case i == 0:
			*last += word
		case columns(*last)+1+columns(word) < limit:
			*last += " " + word
		default:
			lines = append(lines, strings.Repeat(" ", margin)+word)
		}
	}
	return lines
}
