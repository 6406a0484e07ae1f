package terminal

import (
	"strings"
	"testing"

	"lemon/messages"
)

func TestTree(t *testing.T) {
	const started = 940_000
	f := onPipes()
	f.Tree(messages.Actor{Address: "node", Restarts: 2, StartedAtMs: started, Children: []messages.Actor{
		{Address: "talks", StartedAtMs: started, Children: []messages.Actor{
			{Address: "session/檸檬", StartedAtMs: 999_000, Restarts: 1, LastExit: "panic: boom\ngoroutine 7"},
		}},
		{Address: "bus", StartedAtMs: started, Mailbox: 3},
	}})
	want(t, "the tree", &f.stdout, `node                up 60s  ↻ 2 restarts
├─ talks            up 60s
│  └─ session/檸檬  up 1s   ↻ 1 restart (panic: boom)
└─ bus              up 60s  3 in mailbox
`)
}

func TestAWatchedTreeFitsTheScreenAndReplacesItself(t *testing.T) {
	f := onTerminal()
	root := messages.Actor{Address: "node"}
	for range 30 {
		root.Children = append(root.Children, messages.Actor{Address: strings.Repeat("long", 30)})
	}
	w := treeWatch{console: f.Console}
	w.draw(root)
	f.stdout.Reset()
	w.note(messages.Trace{Event: "restarted", Address: "bus"})
	w.draw(root)

	frame := f.stdout.String()
	if !strings.HasPrefix(frame, "\r\x1b[9A") || strings.Count(frame, "\n") != 9 ||
		!strings.Contains(frame, "… and 26 more") || !strings.Contains(frame, "bus ↻ restarted") {
		t.Errorf("the frame is %q", frame)
	}
	for line := range strings.SplitSeq(frame, "\n") {
		if columns(line) >= 60 {
			t.Errorf("%q would wrap", line)
		}
	}
}

func TestAWatchInJSONPrintsEachNewTreeOnALine(t *testing.T) {
	f := onPipes()
	f.JSON = true
	w := treeWatch{console: f.Console}
	for _, restarts := range []int{0, 0, 1} {
		w.draw(messages.Actor{Address: "node", Restarts: restarts})
	}
	if lines := strings.Count(f.stdout.String(), "\n"); lines != 2 {
		t.Errorf("printed %s", &f.stdout)
	}
}
