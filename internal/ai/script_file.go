package ai

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxScriptBytes = 16 << 20

type scriptTurn struct {
	When    string        `toml:"when"`
	Replies []scriptReply `toml:"reply"`

	place string // file and line, for errors
}

type scriptReply struct {
	Text    string       `toml:"text"`
	DelayMs uint32       `toml:"delay_ms"`
	Calls   []scriptCall `toml:"calls"`
}

type scriptCall struct {
	Name      string         `toml:"name"`
	Arguments map[string]any `toml:"arguments"`

	encoded string // Arguments as JSON
}

func readScript(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxScriptBytes+1))
	if len(source) > maxScriptBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxScriptBytes>>20)
	}
	return bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), err
}

func parseScript(path string, source []byte) ([]scriptTurn, error) {
	var file struct {
		Turns []scriptTurn `toml:"turn"`
	}
	if err := toml.NewDecoder(bytes.NewReader(source)).DisallowUnknownFields().Decode(&file); err != nil {
		return nil, locate(path, err)
	}
	if len(file.Turns) == 0 {
		return nil, fmt.Errorf("%s: the script is empty; add a [[turn]] with a [[turn.reply]]", path)
	}
	lines := turnLines(source)
	for i := range file.Turns {
		turn := &file.Turns[i]
		turn.place = path
		if i < len(lines) {
			turn.place = fmt.Sprintf("%s:%d", path, lines[i])
		}
		if err := turn.prepare(); err != nil {
			return nil, fmt.Errorf("%s: %w", turn.place, err)
		}
	}
	return file.Turns, nil
}

func locate(path string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := &unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("%s:%d: unknown key %q; a [[turn]] has when, a [[turn.reply]] has text, delay_ms and calls, and a call has name and arguments",
			path, line, strings.Join(first.Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		path = fmt.Sprintf("%s:%d", path, line)
		if form := formOf(syntax); form != "" {
			return fmt.Errorf("%s: %s", path, form)
		}
	}
	return fmt.Errorf("%s: %w", path, err)
}

// formOf says what a value of the wrong type should be, as the decoder says it
// in Go's terms. It returns "" for any other error.
func formOf(err *toml.DecodeError) string {
	for _, form := range []struct{ goName, words string }{
		{"uint32", "delay_ms must be a whole number of milliseconds, such as 200"},
		{".When ", "when must be text in quotes"},
		{".Text ", "text must be in quotes"},
		{".Name ", "a call's name must be text in quotes"},
		{".Arguments ", `arguments must be a table, such as { command = "ls" }`},
		{"ai.scriptCall", `calls must be a list of tables, such as [{ name = "ls" }]`},
		{"ai.scriptReply", "a reply must be a table; begin it with [[turn.reply]]"},
		{"ai.scriptTurn", "a turn must be a table; begin it with [[turn]]"},
	} {
		if strings.Contains(err.Error(), form.goName) {
			return form.words
		}
	}
	return ""
}

// turnLines returns the line of each [[turn]] header.
func turnLines(source []byte) []int {
	var lines []int
	var parser unstable.Parser
	parser.Reset(source)
	line, counted := 1, uint32(0)
	for parser.NextExpression() {
		if parser.Expression().Kind != unstable.ArrayTable {
			continue
		}
		if key := parser.Expression().Key(); key.Next() && key.IsLast() {
			offset := key.Node().Raw.Offset
			line, counted = line+bytes.Count(source[counted:offset], []byte("\n")), offset
			lines = append(lines, line)
		}
	}
	return lines
}

// prepare checks the turn and encodes its calls' arguments.
func (t *scriptTurn) prepare() error {
	if len(t.Replies) == 0 {
		return errors.New("this turn has no reply; add a [[turn.reply]]")
	}
	for i, reply := range t.Replies {
		if reply.Text == "" && len(reply.Calls) == 0 {
			return fmt.Errorf("reply %d of this turn is empty; give it text or calls", i+1)
		}
		for j := range reply.Calls {
			if err := reply.Calls[j].prepare(); err != nil {
				return fmt.Errorf("call %d of reply %d of this turn %w", j+1, i+1, err)
			}
		}
	}
	return nil
}

func (c *scriptCall) prepare() error {
	if c.Name == "" {
		return errors.New("has no name; give it the name of a tool")
	}
	if c.Arguments == nil {
		c.Arguments = map[string]any{}
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(c.Arguments); err != nil {
		return fmt.Errorf("has arguments that JSON cannot hold: %w", err)
	}
	c.encoded = strings.TrimSpace(encoded.String())
	return nil
}
