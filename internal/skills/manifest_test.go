package skills

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestNamesAndDescriptionsSurviveHowPeopleWriteThem(t *testing.T) {
	const plain = "---\nname: n\ndescription: é d\n---\nbody\n"
	wide := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, bom).NewEncoder().String(plain)
		return text
	}
	for about, c := range map[string]struct{ text, name, description string }{
		"no front matter":       {"# Title\n", "key", ""},
		"empty front matter":    {"---\n---\n", "key", ""},
		"BOM and CRLF":          {"\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"), "n", "é d"},
		"UTF-16":                {wide(unicode.LittleEndian, unicode.UseBOM), "n", "é d"},
		"UTF-16, big, unmarked": {wide(unicode.BigEndian, unicode.IgnoreBOM), "n", "é d"},
		"space around fences":   {"\n\n--- \nname: n\n---\t", "n", ""},
		"a colon":               {"---\nname: 'n'\ndescription: Use when: asked\n  twice\n# aside\n---\n", "n", "Use when: asked twice"},
		"a broken neighbour":    {"---\nargument-hint: [a] or b\ndescription: \"a \\\"b\\\"\"\n---\n", "key", `a "b"`},
		"a backtick":            {"---\ndescription: `go` tips\n---\n", "key", "`go` tips"},
		"a block with a rule":   {"---\ndescription: |\n  a\n  ---\n  b\n---\n", "key", "a --- b"},
		"tabs":                  {"---\nname:\tn\ndescription: >\n\ta\n\tb\n---\n", "n", "a b"},
		"an unindented wrap":    {"---\ndescription: see\nhttps://example.com\nname: n\n---\n", "n", "see https://example.com"},
		"no space after colons": {"---\nname:n\ndescription:d\n---\n", "n", "d"},
		"no-break spaces":       {"---\nname:\u00A0n\ndescription:\u00A0'd'\n---\n", "n", "d"},
		"a repeated key":        {"---\nname: a\nname: b\n---\n", "b", ""},
		"a number and a date":   {"---\nname: 1.10\ndescription: 2024-01-02\n---\n", "1.10", "2024-01-02"},
		"brackets":              {"---\nname:\ndescription: [TODO: say]\n---\n", "key", "[TODO: say]"},
		"an alias":              {"---\nx: &x d\ndescription: *x\n---\n", "key", "d"},
		"TOML":                  {"+++\nname = 1.10\ndescription = \"a\\tb\"\n[requires]\nname = 'x'\n+++\n", "1.10", "a b"},
		"broken TOML":           {"+++\nname = 'n'\ndescription = no quotes\n+++\n", "n", "no quotes"},
	} {
		m, _, err := Parse("key", []byte(c.text))
		if err != nil || m.Name != c.name || m.Description != c.description {
			t.Errorf("%s: got %q, %q, %v; want %q, %q", about, m.Name, m.Description, err, c.name, c.description)
		}
	}
}

func TestWhatCannotLoadIsRefusedByLine(t *testing.T) {
	laughs := "---\na0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for text, want := range map[string]string{
		"\n---\nname: n\n":                                   "SKILL.md:2: the front matter is not closed",
		"---\nname: n\ndescription: a\x1b[0m\n---\n":         "SKILL.md:3: the front matter holds the control character U+001B",
		"---\nname: a\u202Eb\n---\n":                         "SKILL.md:2: the front matter holds the bidirectional mark U+202E",
		"---\nname: n\ntags: [\"\\u202E\"]\n---\n":           `SKILL.md:3: "tags" holds the bidirectional mark`,
		"---\nname: caf\xe9\n---\n":                          "SKILL.md:2: the front matter holds a byte that is not UTF-8",
		"\x7fELF\x00":                                        "SKILL.md:1: the file holds the control character U+0000",
		laughs + "---\n":                                     "SKILL.md:6: the front matter has over 10000 values",
		"---\na: &a [*a]\n---\n":                             "SKILL.md:2: the front matter nests over 100",
		"---\na: " + strings.Repeat("[", 20_000) + "\n---\n": "SKILL.md:2: the front matter nests over 100",
		"+++\na = " + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "\n+++\n": "SKILL.md:2: the front matter nests over 100",
		strings.Repeat("x", MaxFileBytes+1):                                           "SKILL.md:1: the file is over the limit",
	} {
		if _, _, err := Parse("key", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestDialectsBecomeOne(t *testing.T) {
	for front, want := range map[string]Manifest{
		"platforms: [macos, Windows]\nprerequisites: {commands: [a], env_vars: [B]}\nmetadata: {hermes: {tags: [t]}}": {
			Platforms: []string{"darwin", "win32"}, Keywords: []string{"t"}, Requires: Requirements{Bins: []string{"a"}, Env: []string{"B"}},
		},
		`metadata: '{"clawdbot": {"os": ["linux"], "requires": {"anyBins": ["a", "b"], "env": ["C"]}}}'`: {
			Platforms: []string{"linux"}, Requires: Requirements{AnyBins: []string{"a", "b"}, Env: []string{"C"}},
		},
		"keywords: a, b\nrequires: {bins: [x], config: [A]}\nprerequisites: {commands: [y]}\nrequired_environment_variables: [{name: B}, {name: C, optional: true}]": {
			Keywords: []string{"a", "b"}, Requires: Requirements{Bins: []string{"x"}, Env: []string{"A", "B"}},
		},
	} {
		m, _, err := Parse("key", []byte("---\n"+front+"\n---\n"))
		if got := (Manifest{Platforms: m.Platforms, Keywords: m.Keywords, Requires: m.Requires}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", front, got, err)
		}
	}
}

func TestPublicSkillsLoad(t *testing.T) {
	dir := os.Getenv("LEMON_PUBLIC_SKILLS")
	if dir == "" {
		t.Skip("LEMON_PUBLIC_SKILLS names no folder of skills with an expected.json")
	}
	var expected map[string]struct{ Name, Description string }
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	must(t, errors.Join(err, json.Unmarshal(data, &expected)))
	for key, want := range expected {
		if e, _ := load(filepath.Join(dir, key), nil, func(string) {}); e.Name != want.Name || e.Description != want.Description {
			t.Errorf("%s: got %q, %q %s", key, e.Name, e.Description, e.Reason)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\nname: &n a\ndescription: b: c\n<<: {d: *n}\nmetadata: '{\"lemon\": {\"category\": \"e\"}}'\n---\n## f")
	f.Add("+++\nname = 1\ndescription = \"\\u0041\"\n[requires]\nbins = ['a']\n+++\n")
	f.Fuzz(func(t *testing.T, text string) {
		m, _, err := Parse("key", []byte(text))
		if fault, ok := errors.AsType[Diagnostic](err); err != nil && (!ok || fault.Line < 1) {
			t.Fatalf("%v has no line", err)
		}
		shown := m.Name + m.Description + m.Category + strings.Join(m.Requires.List(), "")
		if line, _ := findUnsafe(shown); line > 0 || m.Name == "" || strings.ContainsAny(shown, "\r\n") {
			t.Fatalf("%q is not safe text", shown)
		}
	})
}
