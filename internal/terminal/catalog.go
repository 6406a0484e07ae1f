package terminal

import (
	"strings"

	"lemon/messages"
)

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
