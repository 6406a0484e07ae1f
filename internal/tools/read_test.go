package tools

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
)

func TestReadPagesThroughAFile(t *testing.T) {
	wide := strings.Repeat("x", 1023) + "\n"
	r := newFileRig(t, fileTree{"a": "\ufeffone\ntwo\nthree", "empty": "", "tall": strings.Repeat("x\n", 2001), "wide": strings.Repeat(wide, 51)})
	r.gives(readTool, fileArgs{"path": "a"}, "one\ntwo\nthree")
	r.gives(readTool, fileArgs{"path": r.path("a"), "offset": 2, "limit": 1}, "two\n[Lines 2-2. The file goes on at offset 3.]")
	r.gives(readTool, fileArgs{"path": "a", "offset": 3, "limit": 1}, "three")
	r.gives(readTool, fileArgs{"path": "empty"}, "[The file is empty.]")
	r.gives(readTool, fileArgs{"path": "tall", "limit": 5000}, strings.Repeat("x\n", 2000)+"[Lines 1-2000. The file goes on at offset 2001.]")
	r.gives(readTool, fileArgs{"path": "wide"}, strings.Repeat(wide, 50)+"[Lines 1-50. The file goes on at offset 51.]")
	t.Setenv("HOME", r.Cwd)
	r.gives(readTool, fileArgs{"path": "~/a", "offset": 3}, "three")
}

func TestReadCutsALongLineBetweenCharacters(t *testing.T) {
	r := newFileRig(t, fileTree{"a": "first\n" + strings.Repeat("語", 100_000) + "\nlast\n"})
	r.gives(readTool, fileArgs{"path": "a"}, "first\n[Lines 1-1. The file goes on at offset 2.]")
	r.gives(readTool, fileArgs{"path": "a", "offset": 2}, strings.Repeat("語", maxInspectBytes/3)+
		"\n[Line 2 is cut at 50 KiB; bash can show the rest. Any later lines are at offset 3.]")
	r.gives(readTool, fileArgs{"path": "a", "offset": 3}, "last\n")
}

func TestFileToolsRefuseWhatIsNotATextFile(t *testing.T) {
	r := newFileRig(t, fileTree{"dir/a": "one\n", "binary": "a\x00b", "loop": "-> loop"})
	r.must(syscall.Mkfifo(r.path("pipe"), 0o600))
	for path, want := range map[string]string{
		"dir": "is a directory", "binary": "is binary", "pipe": "not a regular file", "loop": "links",
		"missing": "look for it", "dir/a/b": "not a directory", "": "empty", "a\x00": "NUL",
	} {
		r.refuses(readTool, fileArgs{"path": path}, want)
		r.refuses(editTool, fileArgs{"path": path, "old_text": "a", "new_text": "b"}, want)
	}
	r.refuses(writeTool, fileArgs{"path": "pipe", "content": "a"}, "not a regular file")
	r.refuses(grepTool, fileArgs{"path": "pipe", "pattern": "a"}, "not a regular file")
	r.refuses(lsTool, fileArgs{"path": "pipe"}, "not a directory")
	r.gives(grepTool, fileArgs{"pattern": "a|one"}, "dir/a:1:one\n")
	r.refuses(readTool, fileArgs{"path": "dir/a", "offset": 2}, "past the last line, which is 1")
	r.refuses(readTool, fileArgs{"path": "dir/a", "limit": -1}, "limit cannot be -1")
}

func TestLookingIsUntrustedAndStopsWithItsContext(t *testing.T) {
	r := newFileRig(t, fileTree{"a": "a"})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for tool, args := range map[Tool]fileArgs{readTool: {"path": "a"}, grepTool: {"pattern": "a"}, findTool: {"pattern": "a"}, lsTool: {}} {
		if !r.call(tool, args).Untrusted {
			t.Errorf("%s is trusted", tool.Spec().Name)
		}
		if _, err := r.plan(tool, args).Run(cancelled); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", tool.Spec().Name, err)
		}
	}
}

func TestReadingAnEndlessLineStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := readPage(ctx, &endlessLine{after: 100, then: cancel}, 2, &listing{limit: 1})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// endlessLine calls then after some reads.
type endlessLine struct {
	after int
	then  func()
}

func (e *endlessLine) Read(p []byte) (int, error) {
	if e.after--; e.after == 0 {
		e.then()
	}
	return copy(p, strings.Repeat("x", len(p))), nil
}
