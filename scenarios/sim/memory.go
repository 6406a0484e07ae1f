package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	maxMemoryFiles = 64
	maxMemoryChars = 16_000
)

// memory is a player's files. They are all that it carries from one decision to
// the next. Since they follow from its recorded calls, they are stored nowhere.
type memory map[string]string

func (m memory) names() []string { return slices.Sorted(maps.Keys(m)) }

func (m memory) tools() []Tool {
	path := Param{Name: "path", Type: String, Max: 200}
	text := func(name string) Param { return Param{Name: name, Type: String, Max: maxMemoryChars} }
	existing := func(do func(name string, args Args) string) func(Args, *Log) (string, error) {
		return func(args Args, _ *Log) (string, error) {
			if _, exists := m[args.String("path")]; !exists {
				return "There is no such file.", nil
			}
			return do(args.String("path"), args), nil
		}
	}
	// A slip here is no illegal move, so it is an answer and not a rejection.
	return []Tool{
		{Name: "memory_read_file", Doc: "Read one of your private notes.", Params: []Param{path},
			Do: existing(func(name string, _ Args) string { return m[name] })},
		{Name: "memory_write_file", Doc: "Write a private note. Notes are all that you remember between turns.", Params: []Param{path, text("content")},
			Do: func(args Args, _ *Log) (string, error) {
				return m.write(args.String("path"), args.String("content")), nil
			}},
		{Name: "memory_patch_file", Doc: "Replace the first occurrence of a text in a note.", Params: []Param{path, text("target"), text("replacement")},
			Do: existing(func(name string, args Args) string {
				if !strings.Contains(m[name], args.String("target")) {
					return "The file does not hold that text."
				}
				return m.write(name, strings.Replace(m[name], args.String("target"), args.String("replacement"), 1))
			})},
		{Name: "memory_list_files", Doc: "List your notes.",
			Do: func(Args, *Log) (string, error) {
				return cmp.Or(strings.Join(m.names(), "\n"), "You have no notes."), nil
			}},
		{Name: "memory_delete_file", Doc: "Delete a note.", Params: []Param{path},
			Do: existing(func(name string, _ Args) string { delete(m, name); return "Deleted." })},
	}
}

func (m memory) write(name, content string) string {
	if _, exists := m[name]; !exists && len(m) == maxMemoryFiles || len([]rune(content)) > maxMemoryChars {
		return fmt.Sprintf("Not saved: you may keep %d files of %d characters.", maxMemoryFiles, maxMemoryChars)
	}
	m[name] = content
	return "Saved."
}

// section shows the index, and names the other files.
func (m memory) section() Section {
	text := "You have no notes. The note index.md, if you write it, is shown here on every turn."
	if len(m) > 0 {
		text = "Files: " + strings.Join(m.names(), ", ")
	}
	if index, exists := m["index.md"]; exists {
		text += "\n\nindex.md:\n" + index
	}
	return Section{ID: "memory", Title: "Memory", Text: text}
}
