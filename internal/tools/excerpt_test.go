package tools

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var omissionNote = regexp.MustCompile(`\[(\d+) bytes left out; [^\]]* in (\S+)\]\n`)

func TestExcerptAccountsForEveryByte(t *testing.T) {
	var numbered strings.Builder
	for i := range 40_000 {
		fmt.Fprintln(&numbered, i, strings.Repeat("-", i%90))
	}
	for name, c := range map[string]struct {
		output string
		cut    bool
	}{
		"as many bytes as fit": {strings.Repeat("x", 50_000), false},
		"one byte more":        {strings.Repeat("x", 50_001), true},
		"as many lines as fit": {strings.Repeat("x\n", 2_000), false},
		"one line more":        {strings.Repeat("x\n", 2_001), true},
		"long":                 {numbered.String(), true},
	} {
		for _, chunk := range []int{7, 4096, 1 << 20} {
			e := excerpt{dir: t.TempDir()}
			for part := range slices.Chunk([]byte(c.output), chunk) {
				e.add(part)
			}
			text := e.take(false)
			if !c.cut {
				if files, _ := os.ReadDir(e.dir); text != c.output || len(files) > 0 {
					t.Errorf("%s: the output was changed or saved", name)
				}
				continue
			}
			note := omissionNote.FindStringSubmatch(text)
			if note == nil {
				t.Fatalf("%s: nothing says what was left out", name)
			}
			head, tail, _ := strings.Cut(text, note[0])
			if !strings.HasPrefix(c.output, head) {
				head = strings.TrimSuffix(head, "\n")
			}
			omitted, _ := strconv.Atoi(note[1])
			if head == "" || tail == "" || head+c.output[len(head):len(head)+omitted]+tail != c.output {
				t.Errorf("%s: %d bytes, %d left out and %d more are not the output", name, len(head), omitted, len(tail))
			}
			if shown := head + tail; len(shown) > 50_000 || strings.Count(shown, "\n") > 2_000 {
				t.Errorf("%s: too much is shown", name)
			}
			if saved, err := os.ReadFile(note[2]); string(saved) != c.output {
				t.Errorf("%s: the file has %d of %d bytes: %v", name, len(saved), len(c.output), err)
			}
		}
	}
}

func TestExcerptDoesNotSplitACharacterBetweenTakes(t *testing.T) {
	const want = "aé€🍋"
	var e excerpt
	var got strings.Builder
	for _, b := range []byte(want) {
		e.add([]byte{b})
		got.WriteString(e.take(true))
	}
	if got.String() != want {
		t.Errorf("got %q", got.String())
	}
}

func TestExcerptSaysWhenItCannotSave(t *testing.T) {
	for _, dir := range []string{"", filepath.Join(os.DevNull, "output")} {
		e := excerpt{dir: dir}
		e.add(bytes.Repeat([]byte("x"), 60_000))
		if text := e.take(false); !strings.Contains(text, "\n[10000 bytes left out; the whole output could not be saved: ") {
			t.Errorf("in %q: got %q", dir, strings.Trim(text, "x"))
		}
	}
}

func TestSavedOutputIsBoundedAndPrivate(t *testing.T) {
	r := newShellRig(t)
	text := r.run("echo first; yes | head -c 20000000; echo last")
	note := omissionNote.FindStringSubmatch(text)
	if note == nil || !strings.Contains(note[0], "first 16 MiB") || !strings.HasPrefix(text, "first\n") || !strings.HasSuffix(text, "last\n[exit status 0]") {
		t.Fatalf("got %q", strings.ReplaceAll(text, "y\n", ""))
	}
	info, err := os.Stat(note[2])
	if err != nil || info.Size() != maxSpillBytes || info.Mode().Perm() != 0o600 || filepath.Dir(note[2]) != r.outputDir {
		t.Errorf("%s is %+v, %v", note[2], info, err)
	}
}

func TestPruneOutputDeletesOnlyOldOutput(t *testing.T) {
	r := newShellRig(t)
	if err := PruneOutput(r.outputDir, time.Hour); err != nil {
		t.Errorf("with no folder: %v", err)
	}
	save := func() string { return omissionNote.FindStringSubmatch(r.run("seq 3000"))[2] }
	old, fresh, foreign := save(), save(), filepath.Join(r.outputDir, "notes.txt")
	r.run("touch -t 200001010000 '" + old + "' '" + foreign + "'")
	if err := PruneOutput(r.outputDir, time.Hour); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(filepath.Join(r.outputDir, "*")); !slices.Equal(left, []string{fresh, foreign}) {
		t.Errorf("left %v", left)
	}
}
