package skills

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// front is the front matter of a SKILL.md.
type front struct {
	fields      map[string]any
	lines       map[string]int // of each field, in the file
	diagnostics []Diagnostic
	// values and bytes count what has been read, with aliases expanded.
	values, bytes int
}

// entry is an unindented "key:" line, and the lines that continue it.
type entry struct {
	key, text, raw string // raw is what follows the colon
	line           int
}

var (
	errExpands = fmt.Errorf("the front matter has over %d values or 1 MiB once its aliases are expanded; write it out, and shorter", maxValues)
	errNested  = fmt.Errorf("the front matter nests over %d deep, or an alias holds itself; flatten it", maxNesting)
)

func (f *front) note(line int, format string, args ...any) {
	if len(f.diagnostics) < maxListItems {
		f.diagnostics = append(f.diagnostics, faultAt(line, format, args...))
	}
}

// read takes the front matter of a file, and returns the rest and its line.
func (f *front) read(text string) (body string, bodyLine int, err error) {
	rest := strings.TrimLeftFunc(text, unicode.IsSpace)
	first := 1 + strings.Count(text[:len(text)-len(rest)], "\n")
	opening, rest, _ := strings.Cut(rest, "\n")
	if opening = strings.TrimSpace(opening); opening != "---" && opening != "+++" {
		if before, _, binary := strings.Cut(text, "\x00"); binary {
			return "", 0, faultAt(1+strings.Count(before, "\n"), "the file holds the control character U+0000, so it is not text; save it as UTF-8")
		}
		return text, 1, nil
	}
	size, number := 0, first
	for line := range strings.Lines(rest) {
		if number++; strings.TrimRightFunc(line, unicode.IsSpace) == opening {
			return rest[size+len(line):], number + 1, f.parse(rest[:size], first+1, opening == "+++")
		}
		size += len(line)
	}
	return "", 0, faultAt(first, "the front matter is not closed; add a line of %s after its last field", opening)
}

// parse reads a block that starts on line first: whole if it can, and otherwise
// each entry alone, so that one mistake costs one field.
func (f *front) parse(block string, first int, isTOML bool) error {
	if len(block) > maxFrontBytes {
		return faultAt(first, "the front matter is over the limit of 128 KiB; move the details below it")
	}
	if line, what := findUnsafe(block); line > 0 {
		return faultAt(first+line-1, "the front matter holds %s; remove it", what)
	}
	format, separator, read := "YAML", ":", f.readYAML
	if isTOML {
		format, separator, read = "TOML", "=", f.readTOML
	}
	f.fields, f.lines = map[string]any{}, map[string]int{}
	entries := split(block, first, separator)
	err := read(block, first)
	if fault, fatal := errors.AsType[Diagnostic](err); fatal {
		return fault
	}
	for _, e := range entries {
		if earlier, repeated := f.lines[e.key]; repeated {
			f.note(e.line, "%s is also set on line %d; the later one counts", e.key, earlier)
		}
		f.lines[e.key] = e.line
	}
	if err != nil && len(entries) == 0 {
		f.note(first, "the front matter has no fields in %s, so it is ignored", format)
	} else if err != nil {
		if err := f.salvage(entries, format, read); err != nil {
			return err
		}
	}
	for _, e := range slices.Backward(entries) {
		f.keepText(e, isTOML)
	}
	for _, key := range slices.Sorted(maps.Keys(f.fields)) {
		if what := escapedUnsafe(f.fields[key]); what != "" {
			return faultAt(max(f.lines[key], first), "%q holds %s; remove it", key, what)
		}
	}
	return nil
}

func (f *front) salvage(entries []entry, format string, read func(string, int) error) error {
	for _, e := range entries {
		err := read(e.text, e.line)
		if _, fatal := errors.AsType[Diagnostic](err); err != nil && !fatal && strings.ContainsAny(e.text, "\t\u00A0") {
			err = read(strings.NewReplacer("\t", "  ", "\u00A0", " ").Replace(e.text), e.line)
		}
		switch fault, fatal := errors.AsType[Diagnostic](err); {
		case fatal:
			return fault
		case err == nil:
		case e.key == "name", e.key == "description":
			f.fields[e.key] = e.raw
			f.note(e.line, "%s is not valid %s, so it is taken as written; put it in quotes", e.key, format)
		default:
			f.note(e.line, "%s is not valid %s, so it is ignored; put its value in quotes", e.key, format)
		}
	}
	return nil
}

// keepText takes a name or description as written if it parsed as something
// else than text: "[TODO]" as a list, say, or TOML's 1.10 as a number.
func (f *front) keepText(e entry, isTOML bool) {
	if e.key != "name" && e.key != "description" || f.lines[e.key] != e.line || f.fields[e.key] == nil {
		return
	}
	raw := strings.TrimSpace(e.raw)
	if _, isText := f.fields[e.key].(string); !isText {
		f.fields[e.key] = raw
	} else if isTOML && raw != "" && raw[0] != '"' && raw[0] != '\'' {
		f.fields[e.key], _, _ = strings.Cut(raw, " #")
	}
}

// split cuts a block at its unindented keys. A TOML table is one entry.
func split(block string, line int, separator string) (entries []entry) {
	start, at, inTable := 0, 0, false
	for text := range strings.Lines(block) {
		key, _, found := strings.Cut(text, separator)
		key = strings.Trim(strings.TrimRight(key, " \t"), `"'`)
		if separator == "=" && text[0] == '[' {
			entries, start, inTable = append(entries, entry{key: strings.TrimSpace(text), line: line}), at, true
		} else if found && !inTable && isKey(key) && !strings.HasPrefix(text, key+"://") {
			entries, start = append(entries, entry{key: key, line: line}), at
		}
		at, line = at+len(text), line+1
		// A comment between entries is no part of the raw text before it.
		if n := len(entries); n > 0 && text[0] != '#' {
			entries[n-1].text = block[start:at]
			_, entries[n-1].raw, _ = strings.Cut(block[start:at], separator)
		}
	}
	return entries
}

func isKey(key string) bool {
	return key != "" && key[0] != '-' && !strings.ContainsFunc(key, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.$", r)
	})
}

// readYAML adds the fields of text. Only an error that is a [Diagnostic] is fatal.
func (f *front) readYAML(text string, line int) error {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		if strings.Contains(err.Error(), "exceeded max depth") {
			return faultAt(line, "%v", errNested)
		}
		return err
	}
	if len(document.Content) == 0 {
		return nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return errors.New("not a map")
	}
	for pair := range slices.Chunk(root.Content, 2) {
		if err := f.assign(f.fields, pair[0], pair[1], 1); err != nil {
			return faultAt(line+pair[0].Line-1, "%v", err)
		}
	}
	return nil
}

func (f *front) assign(fields map[string]any, key, node *yaml.Node, depth int) error {
	value, err := f.value(node, depth)
	if merged, isMap := value.(map[string]any); isMap && key.Tag == "!!merge" {
		maps.Copy(merged, fields)
		maps.Copy(fields, merged)
	} else {
		fields[key.Value] = value
	}
	return err
}

// value keeps each scalar's own text, so that 1.10 and 2024-01-01 stay as written.
func (f *front) value(node *yaml.Node, depth int) (_ any, err error) {
	f.values, f.bytes = f.values+1, f.bytes+len(node.Value)
	switch {
	case depth > maxNesting:
		return nil, errNested
	case f.values > maxValues, f.bytes > MaxFileBytes:
		return nil, errExpands
	case node.Kind == yaml.AliasNode:
		return f.value(node.Alias, depth+1)
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = f.value(node.Content[i], depth+1)
		}
		return items, err
	case node.Kind == yaml.MappingNode:
		fields := map[string]any{}
		for i := 0; i < len(node.Content) && err == nil; i += 2 {
			err = f.assign(fields, node.Content[i], node.Content[i+1], depth+1)
		}
		return fields, err
	case node.Tag == "!!null":
		return nil, nil
	}
	return node.Value, nil
}

func (f *front) readTOML(text string, line int) error {
	var fields map[string]any
	if err := toml.Unmarshal([]byte(text), &fields); err != nil {
		return err
	}
	if depthOf(fields) > maxNesting {
		return faultAt(line, "%v", errNested)
	}
	for key, value := range fields {
		f.fields[key] = asText(value)
	}
	return nil
}

func children(value any) []any {
	if fields, ok := value.(map[string]any); ok {
		return slices.Collect(maps.Values(fields))
	}
	items, _ := value.([]any)
	return items
}

func depthOf(value any) (depth int) {
	for _, child := range children(value) {
		depth = max(depth, 1+depthOf(child))
	}
	return depth
}

// escapedUnsafe describes an unsafe character that value spelt with an escape.
func escapedUnsafe(value any) (what string) {
	if text, ok := value.(string); ok {
		_, what = findUnsafe(text)
	}
	for _, child := range children(value) {
		what = max(what, escapedUnsafe(child))
	}
	return what
}

// asText turns the scalars of decoded TOML or JSON into strings, in place.
func asText(value any) any {
	switch value := value.(type) {
	case nil:
	case []any:
		for i := range value {
			value[i] = asText(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = asText(value[key])
		}
	default:
		return fmt.Sprint(value)
	}
	return value
}
