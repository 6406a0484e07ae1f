package tools

import (
	"strings"
	"testing"
)

func TestPatchAddsUpdatesMovesAndDeletes(t *testing.T) {
	r := newFileRig(t, fileTree{"a": "1\n2\n", "b": "old\n", "c": "gone\n"})
	args := patchOf(
		"*** Update File: a", "-1", "+one", "",
		"*** Update File: ./a", "-2", "+two",
		"*** Update File: b", "*** Move to: sub/b", "@@", "-old", "+new",
		"*** Delete File: c",
		"*** Add File: d", "+x", "", "+y", "")
	if plan := r.plan(patchTool, args); plan.Summary != "a, b, sub/b, c, d" || !strings.Contains(plan.Preview, "-gone\n") {
		t.Errorf("planned %q, %q", plan.Summary, plan.Preview)
	}
	r.call(patchTool, args)
	r.holds(fileTree{"a": "one\ntwo\n", "sub/b": "new\n", "d": "x\n\ny\n"})
}

func TestHunksFindTheirPlace(t *testing.T) {
	for name, test := range map[string]struct{ text, hunks, want string }{
		"BOM and CRLF":     {"\ufeffa\r\nb\r\n", " a\n-b\n+c\n+d", "\ufeffa\r\nc\r\nd\r\n"},
		"no final newline": {"a\nb", "-b\n+c", "a\nc"},
		"anchor":           {"f() {\nx\ng() {\nx\nx\n", "@@ g()\n-x\n+y", "f() {\nx\ng() {\ny\nx\n"},
		"nested anchors":   {"A\nf\nx\nB\nf\nx\n", "@@ B\n@@ f\n-x\n+y", "A\nf\nx\nB\nf\ny\n"},
		"anchor repeated":  {"f\nx\n", "@@ f\n f\n-x", "f\n"},
		"after an anchor":  {"f\nx\n", "@@ f\n+y", "f\ny\nx\n"},
		"line numbers":     {"a\nb\n", "@@ -7,1 +7,1 @@\n-b\n+c", "a\nc\n"},
		"end of file":      {"x\nx\n", "-x\n+y\n*** End of File", "x\ny\n"},
		"append":           {"a\n", "+b", "a\nb\n"},
		"empty file":       {"", "+b", "b\n"},
		"bare empty line":  {"a\n\nb\n", " a\n\n-b", "a\n\n"},
		"loose context":    {"“a”  \nb\n", " \"a\"\n-b", "“a”  \n"},
		"in order":         {"x\na\nx\n", "-a\n@@\n-x\n+y", "x\ny\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFileRig(t, fileTree{"a": test.text})
			r.call(patchTool, patchOf("*** Update File: a", test.hunks))
			r.holds(fileTree{"a": test.want})
		})
	}
}

func TestPatchWithAMistakeChangesNothing(t *testing.T) {
	files := fileTree{"a": "1\n", "b": "x\n\ty\nx\n", "link": "-> b"}
	r := newFileRig(t, files)
	for mistake, want := range map[string]string{
		"*** Update File: b\n-z":                     "b: hunk 1: its context and - lines are not in the file",
		"*** Update File: b\n-x":                     "at line 1 and at line 3",
		"*** Update File: b\n-  y":                   "indented differently",
		"*** Update File: b\n@@ z\n-x":               `has "z"`,
		"*** Update File: b\nx":                      "line 5 of the patch",
		"*** Update File: b":                         "has no lines",
		"*** Update File: b\n*** Move to: a":         "which exists",
		"*** Add File: b\n+x":                        "exists already",
		"*** Add File: c\nx":                         "starts with +",
		"*** Add File: c\n+x\n*** Add File: c/d":     "inside the other",
		"*** Delete File: c":                         "does not exist",
		"*** Delete File: b\n-x":                     "takes no lines",
		"*** Delete File: link":                      "symbolic link",
		strings.Repeat("*** Add File: c\n", 100):     "the limit is 100",
		"*** Update File: b\n*** Move to: home/.env": "Lemon's own",
	} {
		r.refuses(patchTool, patchOf("*** Update File: a", "-1", mistake), want)
	}
	r.refuses(patchTool, fileArgs{"patch_text": "--- a\n+++ a\n"}, "starts with")
	r.refuses(patchTool, fileArgs{"patch_text": beginPatch + "\n*** Delete File: a"}, "cut short")
	r.refuses(patchTool, patchOf(), "names no file")
	r.holds(files)
}

func FuzzPatchDoesNotPanic(f *testing.F) {
	f.Add("a\nb", "@@ a\n+c\n@@\n-b\n*** End of File")
	f.Fuzz(func(t *testing.T, text, hunks string) {
		sections, err := parsePatch(beginPatch + "\n*** Update File: a\n" + hunks + "\n" + endPatch)
		if err != nil {
			return
		}
		if got, err := applyHunks(text, sections[0].hunks); err == nil && !strings.ContainsAny(hunks, "+-") && got != text && !strings.Contains(text, "\r") {
			t.Errorf("context alone made %q of %q", got, text)
		}
	})
}
