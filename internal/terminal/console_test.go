package terminal

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lemon/messages"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still choose another
	m.Run()
}

// fixture is a console whose streams are buffers and whose clock is set by hand.
type fixture struct {
	*Console
	stdout, stderr bytes.Buffer
	clock          time.Time
}

func onPipes() *fixture {
	f := &fixture{clock: time.UnixMilli(1_000_000)}
	f.Console = New(&f.stdout, &f.stderr, nil)
	f.now = func() time.Time { return f.clock }
	return f
}

// onTerminal has 60 columns and 10 rows, and no colour.
func onTerminal() *fixture {
	f := onPipes()
	f.out.size = func() (int, int) { return 60, 10 }
	f.err.size, f.out.redraws, f.err.redraws = f.out.size, true, true
	return f
}

func want(t *testing.T, what string, got *bytes.Buffer, text string) {
	t.Helper()
	if got.String() != text {
		t.Errorf("%s is\n%s\n(%[2]q), want\n%s\n(%[3]q)", what, got.String(), text)
	}
}

func TestASecondFailureDoesNotMakeASecondDocument(t *testing.T) {
	f := onPipes()
	f.JSON = true
	f.Fail(messages.Errorf("first", "a <b>"))
	f.Fail(messages.Errorf("second", "later"))
	want(t, "stdout", &f.stdout, "{\n  \"error\": {\n    \"code\": \"first\",\n    \"message\": \"a <b>\"\n  }\n}\n")
	want(t, "stderr", &f.stderr, "lemon: later\n")
}

func TestAnEmptyListIsAnArrayOrARemark(t *testing.T) {
	f := onPipes()
	f.Runs(nil)
	f.JSON = true
	f.Runs(nil)
	want(t, "stdout", &f.stdout, "[]\n")
	want(t, "stderr", &f.stderr, "no runs\n")
}

func TestAFailedWriteIsRemembered(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	c := New(writer, io.Discard, nil)
	if c.Result(nil, "text"); !errors.Is(c.Err(), io.ErrClosedPipe) {
		t.Errorf("Err is %v", c.Err())
	}
}

func TestClipKeepsWithinItsLimit(t *testing.T) {
	words := rapid.SliceOf(rapid.SampledFrom([]string{"a", "檸檬", "🍋", "e\u0301", " ", palette(true).red("red")}))
	rapid.Check(t, func(t *rapid.T) {
		line, limit := strings.Join(words.Draw(t, "words"), ""), rapid.IntRange(1, 20).Draw(t, "limit")
		clipped := clip(line, limit)
		if columns(clipped) > limit || columns(line) <= limit && clipped != line {
			t.Fatalf("clipped to %q", clipped)
		}
		if strings.LastIndex(clipped, "\x1b[31m") > strings.LastIndex(clipped, reset) {
			t.Fatalf("%q leaves its colour on", clipped)
		}
	})
}

func TestShellWordsCanBePasted(t *testing.T) {
	for word, quoted := range map[string]string{"agent:a/b": "agent:a/b", "my work": "'my work'", "it's $x": `'it'\''s $x'`} {
		if got := shellWord(word); got != quoted {
			t.Errorf("%q is quoted as %s, want %s", word, got, quoted)
		}
	}
}

func TestReadInput(t *testing.T) {
	for name, c := range map[string]struct{ input, text, code string }{
		"at the limit":   {input: "12345", text: "12345"},
		"over the limit": {input: "123456", code: messages.CodePromptTooLarge},
		"a UTF-8 mark":   {input: "\xef\xbb\xbfhi", text: "hi"},
		"UTF-16":         {input: "\xff\xfeh\x00i\x00", text: "hi"},
		"binary":         {input: "a\x00b", code: messages.CodeUsage},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := onPipes().ReadInput(t.Context(), strings.NewReader(c.input), 5)
			if text != c.text || (err == nil) != (c.code == "") || err != nil && messages.AsError(err).Code != c.code {
				t.Errorf("got %q, %v", text, err)
			}
		})
	}
}

func TestReadInputCanBeInterrupted(t *testing.T) {
	reader, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := onPipes().ReadInput(ctx, reader, 5); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnErrorWrapsOnATerminalButNotInsideACommand(t *testing.T) {
	f := onTerminal()
	f.Fail(messages.Errorf("code", "no node is running on this home; start one with `lemon node start` and try again\nsecond"))
	want(t, "stderr", &f.stderr, "lemon: no node is running on this home; start one with\n       `lemon node start` and try again\n       second\n")
}

func TestAListFoldsOnANarrowTerminal(t *testing.T) {
	runs := []messages.Run{{RunID: "run_" + strings.Repeat("1", 30), Status: messages.Queued, SessionKey: "work", Title: "say\nhi", AcceptedAtMs: 999_000}}
	narrow, wide := onTerminal(), onPipes()
	narrow.Runs(runs)
	wide.Runs(runs)
	want(t, "the folded list", &narrow.stdout, runs[0].RunID+"  queued  1s\n  work  say hi\n")
	want(t, "the table", &wide.stdout, "RUN"+strings.Repeat(" ", 33)+"STATUS  AGE  SESSION  PROMPT\n"+runs[0].RunID+"  queued  1s   work     say hi\n")
}

func TestCtrlCDoesNotWaitForAStuckWrite(t *testing.T) {
	reader, writer := io.Pipe()
	c := New(writer, io.Discard, nil)
	var writing sync.WaitGroup
	writing.Go(func() { c.Result(nil, "text") })
	if _, err := reader.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	c.Interrupted()
	reader.Close()
	if writing.Wait(); c.Err() == nil {
		t.Error("the write was not stuck")
	}
}
