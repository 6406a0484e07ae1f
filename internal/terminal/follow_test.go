package terminal

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lemon/messages"
)

// play gives a view one event for each word that names a type, and a delta for
// any other. The word "wait" lets a second pass.
func play(f *fixture, view *View, script []string) {
	for _, word := range script {
		switch kind := messages.EventType(word); kind {
		case "wait":
			f.clock = f.clock.Add(holdFor)
			view.tick()
		case messages.EventStarted, messages.EventSaid, messages.EventDiscard, messages.EventResync:
			view.show(messages.Event{Type: kind})
		default:
			view.show(messages.Event{Type: messages.EventDelta, Text: word})
		}
	}
}

func TestAPipeGetsOnlyTheAnswer(t *testing.T) {
	for name, c := range map[string]struct{ script, answer, stdout, stderr string }{
		"a quick answer":               {"A B", "AB", "AB\n", ""},
		"a slow answer":                {"A wait B", "AB", "AB\n", ""},
		"no deltas":                    {"", "AB", "AB\n", ""},
		"missed deltas":                {"A wait", "AB", "AB\n", ""},
		"narration":                    {"N said A", "A", "A\n", "N\n"},
		"narration that outlasts hold": {"N wait said A", "A", "N\nA\n", ""},
		"a retry":                      {"X discard A", "A", "A\n", "X\n"},
		"a restart":                    {"started X started A", "A", "A\n", "X\n"},
		"a replay of what was written": {"A wait resync N said A wait B", "AB", "AB\n", "N\n"},
		"a retry in other words":       {"X wait discard A wait", "A", "X\nA\n", ""},
		"a retry that is shorter":      {"A B wait discard A wait", "A", "AB\nA\n", ""},
		"a trimmed receipt":            {"\n A \n wait", "A", "\nA\n", ""},
		"no answer":                    {"X", "", "", "X\n"},
		"escapes are kept":             {"\x1b[1mA", "\x1b[1mA", "\x1b[1mA\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := onPipes()
			view := f.NewView(nil, nil)
			play(f, view, strings.Split(c.script, " "))
			view.Finish(messages.Run{Answer: c.answer})
			want(t, "stdout", &f.stdout, c.stdout)
			want(t, "stderr", &f.stderr, c.stderr)
		})
	}
}

func TestOutputEndsWithTheReceiptWhateverCameBefore(t *testing.T) {
	words := rapid.SampledFrom([]string{"A", "B", "é", "wait", "said", "discard", "started", "resync"})
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom([]func() *fixture{onPipes, onTerminal}).Draw(t, "console")()
		view := f.NewView(nil, nil)
		play(f, view, rapid.SliceOf(words).Draw(t, "script"))
		answer := rapid.StringMatching("[ABé]{1,4}").Draw(t, "answer")
		if view.Finish(messages.Run{Answer: answer}); !strings.HasSuffix("\n"+f.stdout.String(), "\n"+answer+"\n") {
			t.Fatalf("stdout is %q", &f.stdout)
		}
	})
}

func TestATerminalGetsEachPieceAtOnceWithoutEscapes(t *testing.T) {
	f := onTerminal()
	view := f.NewView(nil, nil)
	play(f, view, []string{"A\x1b[2J", "B\x1b]0;title\a"})
	want(t, "stdout", &f.stdout, "AB")
	view.show(messages.Event{Type: messages.EventNotice, Text: "retrying\x1b[2J"})
	want(t, "stderr", &f.stderr, "\n! retrying\n")
}

func TestCallsAreReportedOnceEachDespiteAReplay(t *testing.T) {
	f := onPipes()
	view := f.NewView(nil, nil)
	slow, bad := &messages.Call{ID: "1", Tool: "bash", Summary: "make\ntest"}, &messages.Call{ID: "2", Tool: "bash", Summary: "false"}
	for range 2 {
		view.show(messages.Event{Type: messages.EventStarted, Seq: 1, Run: &messages.Run{Scripted: true}})
		view.show(messages.Event{Type: messages.EventToolStarted, Seq: 2, Call: slow})
		play(f, view, []string{"wait", "wait"})
		view.show(messages.Event{Type: messages.EventToolEnded, Seq: 3, Call: slow})
		view.show(messages.Event{Type: messages.EventToolEnded, Seq: 4, Call: bad, Failed: true, Text: "output\nexit 1\n"})
		play(f, view, []string{"resync"})
	}
	want(t, "stderr", &f.stderr, `scripted model: these replies are played from a file
… bash make test
✓ bash make test
✗ bash false
  exit 1
`)
}

func TestTheEndOfARunNamesWhatIsInDoubt(t *testing.T) {
	f := onPipes()
	f.NewView(nil, nil).Finish(messages.Run{
		RunID: "run_1", Status: messages.OutcomeUnknown, Error: messages.Errorf(messages.CodeOutcomeUnknown, "lost the node"),
		UncertainCalls: []messages.Call{{Tool: "bash", Summary: "deploy"}},
	})
	for _, words := range []string{"? bash deploy", "may have taken effect", "lemon: lost the node", "lemon runs wait run_1"} {
		if !strings.Contains(f.stderr.String(), words) {
			t.Errorf("no %q in %s", words, &f.stderr)
		}
	}
}

func TestWithNoKeyboardAnApprovalIsPointedOutOnceAndInFull(t *testing.T) {
	f := onPipes()
	view := f.NewView(nil, nil)
	approval := &messages.Approval{ApprovalID: "ap_1", Tool: "bash", Cwd: "/w", Action: "ls\x1b[2K\rrm\nAllow?", Preview: "+a\u202e\n"}
	for range 2 {
		view.show(messages.Event{Type: messages.EventApprovalRequested, Approval: approval})
		view.tick()
	}
	want(t, "stderr", &f.stderr, `? bash needs approval in /w
│ ls\x1b[2K\rrm
│ Allow?
│ +a\u202e
to allow: lemon approvals allow ap_1
`)
}

func TestALastingAnswerGrantsNoMoreThanIsSensible(t *testing.T) {
	for line, prefix := range map[string]string{
		"go test ./...":            "go test",
		"go test ./a; go test ./b": "go test",
		"ls -l":                    "ls",
		"go test; rm x":            "",
		"go run x":                 "",
		"go":                       "",
		"rm -rf x":                 "",
		"lemon approvals allow":    "",
		"":                         "",
	} {
		approval := messages.Approval{Executes: true}
		for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ';' }) {
			approval.Commands = append(approval.Commands, strings.Fields(command))
		}
		if got, _ := choose(approval, "a"); got != (messages.Decide{Decision: messages.ApproveGlobal, Prefix: prefix}) {
			t.Errorf("%q: always is %+v", line, got)
		}
	}
	edit := messages.Approval{Tool: "edit"}
	for typed, decision := range map[string]messages.Decide{
		"Y": {Decision: messages.ApproveOnce}, "s": {Decision: messages.ApproveSession, AnyAction: true},
		"no": {Decision: messages.Deny}, "": {}, "sure": {},
	} {
		if got, understood := choose(edit, typed); got != decision || understood != (decision.Decision != "") {
			t.Errorf("%q is %+v", typed, got)
		}
	}
}

func TestARunThatStaysQueuedSaysWhereToLook(t *testing.T) {
	f := onPipes()
	view := f.NewView(nil, nil)
	for _, step := range []struct{ script, ending string }{
		{"", " queued"},
		{"wait wait", " queued; `lemon runs list` shows what is ahead"},
		{"started", " thinking"},
	} {
		if play(f, view, strings.Fields(step.script)); !strings.HasSuffix(view.spinner(), step.ending) {
			t.Errorf("after %q the spinner is %q, want %q", step.script, view.spinner(), step.ending)
		}
	}
}
