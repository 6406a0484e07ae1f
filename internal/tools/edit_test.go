package tools

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEditReplacesOnlyTheMatch(t *testing.T) {
	for name, test := range map[string]struct{ text, old, new, want string }{
		"deletion":        {"a\nb\nc\n", "b\n", "", "a\nc\n"},
		"BOM and CRLF":    {"\ufeffa\r\nb\r\nc\r\n", "a\nb", "1\n2\n3", "\ufeff1\r\n2\r\n3\r\nc\r\n"},
		"mixed endings":   {"a\r\nb\nc\nd\n", "c", "x\r\ny", "a\r\nb\nx\ny\nd\n"},
		"trailing spaces": {"z \na  \n\tb\t\nc ", "a\n\tb", "x", "z \nx\t\nc "},
		"inner spaces":    {"a   =\u00a01;", "a = 1", "b", "b;"},
		"typography":      {"“keep” it’s — “so”.", `it's - "so"`, "x", "“keep” x."},
		"exact wins":      {"it’s it's", "it's", "x", "it’s x"},
		"not UTF-8":       {"caf\xe9 a  b", "a b", "c", "caf\xe9 c"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFileRig(t, fileTree{"a": test.text})
			result := r.call(editTool, fileArgs{"path": "a", "old_text": test.old, "new_text": test.new})
			if !result.Untrusted || !strings.Contains(result.Text, "@@") {
				t.Errorf("got %+v", result)
			}
			r.holds(fileTree{"a": test.want})
		})
	}
}

func TestEditSaysHowToMendAMistake(t *testing.T) {
	files := fileTree{"a": "x\n\tif y {\n\t\tzzz\nx\n"}
	r := newFileRig(t, files)
	for old, want := range map[string]string{
		"x":                       "at lines 1, 4; add surrounding text",
		"zz":                      "more than once",
		"    if y {\n        zzz": "line 2, but indented differently",
		"absent":                  "not in the file",
		"":                        "use write",
		"new":                     "are the same",
	} {
		r.refuses(editTool, fileArgs{"path": "a", "old_text": old, "new_text": "new"}, want)
	}
	r.holds(files)
}

func FuzzSearchFindsWhatIsThere(f *testing.F) {
	f.Add("a \r\n\t“b”  c\n", "\t\"b\" c")
	f.Add("aaa\r\n", "a\n")
	f.Fuzz(func(t *testing.T, text, part string) {
		for _, tolerance := range tolerances {
			for _, match := range tolerance.search(text, part, 3) {
				got := text[match.start:match.end]
				if strings.TrimSpace(unindented.fold(got)) != strings.TrimSpace(unindented.fold(part)) && utf8.ValidString(part) && !strings.Contains(text+part, "\r\r") {
					t.Errorf("tolerance %d takes %q for %q", tolerance, got, part)
				}
			}
		}
	})
}
