package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"lemon/internal/node"
)

const (
	ctrlC    = "\x03"
	ctrlD    = "\x04"
	question = "Allow? [y/s/a/n] "
	// holding is a prompt whose command says that it has begun, and then waits to be let go.
	holding = "do: touch began; until [ -e open ]; do sleep 0.02; done"
)

// desk is a user's directory and Lemon home.
type desk struct {
	*testing.T
	dir string
	env []string
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	return anotherDesk(t)
}

func anotherDesk(t *testing.T) desk {
	dir := t.TempDir()
	return desk{t, dir, append(newHome(t, dir), "PATH="+os.Getenv("PATH"), "TERM=xterm")}
}

func (d desk) command(args ...string) *exec.Cmd { return d.program("lemon", args...) }

// program ends with the test. One that hangs is killed sooner and fails the test
// by name, rather than holding up the package until its timeout.
func (d desk) program(name string, args ...string) *exec.Cmd {
	ctx, kill := context.WithTimeout(d.Context(), 10*deadline)
	d.Cleanup(kill)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = d.dir, d.env, deadline
	cmd.Cancel = func() error {
		if d.Context().Err() == nil {
			d.Errorf("%s %q did not end", name, args)
		}
		return cmd.Process.Kill()
	}
	return cmd
}

// lemon runs a command that must succeed, away from any terminal.
func (d desk) lemon(args ...string) string {
	d.Helper()
	output, err := d.command(args...).CombinedOutput()
	if err != nil {
		d.Fatalf("lemon %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (d desk) has(file string) bool {
	_, err := os.Stat(filepath.Join(d.dir, file))
	return err == nil
}

func (d desk) nodePID() int {
	var endpoint node.Endpoint
	_ = json.Unmarshal([]byte(d.text("home/node.json")), &endpoint)
	return endpoint.PID
}

func (d desk) awaitHolding() {
	d.Helper()
	if !eventually(func() bool { return d.has("began") }) {
		d.Fatal("the command did not begin")
	}
}

// window is a command in a terminal of its own.
type window struct {
	desk
	cmd   *exec.Cmd
	pty   *os.File
	ended chan struct{}

	mu     sync.Mutex
	screen string
	read   int // how much of screen the test has seen
}

func (d desk) open(cmd *exec.Cmd) *window {
	d.Helper()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		d.Skipf("this test needs a pseudo-terminal: %v", err)
	}
	w := &window{desk: d, cmd: cmd, pty: terminal, ended: make(chan struct{})}
	go func() {
		defer close(w.ended)
		_, _ = io.Copy(w, terminal)
		_ = cmd.Wait()
	}()
	d.Cleanup(func() {
		<-w.ended
		terminal.Close()
	})
	return w
}

func (d desk) startNode() *window {
	node := d.open(d.command("node", "start", "--listen", "127.0.0.1:0"))
	node.expect("is running")
	return node
}

// becomesNode waits until the command is the home's temporary node. A command
// run before then may become the node itself, and stay until this one has ended.
func (w *window) becomesNode() {
	w.Helper()
	if !eventually(func() bool { return w.nodePID() == w.cmd.Process.Pid }) {
		w.Fatalf("did not become the node: %q", w.text())
	}
}

func (w *window) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.screen += string(data)
	return len(data), nil
}

func (w *window) text() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.screen
}

// expect waits for each text in turn, after those of earlier calls.
func (w *window) expect(texts ...string) {
	w.Helper()
	for _, text := range texts {
		if !eventually(func() bool { return strings.Contains(w.text()[w.read:], text) }) {
			w.Fatalf("%q did not appear in %q", text, w.text())
		}
		w.read += strings.Index(w.text()[w.read:], text) + len(text)
	}
}

func (w *window) press(keys string) {
	w.Helper()
	if _, err := w.pty.WriteString(keys); err != nil {
		w.Fatal(err)
	}
}

func (w *window) exits(code int) {
	w.Helper()
	ended := eventually(func() bool {
		select {
		case <-w.ended:
			return true
		default:
			return false
		}
	})
	if !ended || w.cmd.ProcessState.ExitCode() != code {
		w.Fatalf("did not exit with %d: %q", code, w.text())
	}
}

func TestAnswersToAQuestion(t *testing.T) {
	for name, c := range map[string]struct {
		keys          string
		runs          bool
		scope, covers string
	}{
		"once":             {keys: "y\n", runs: true},
		"for the session":  {keys: "s\n", runs: true, scope: "session:work", covers: "mkdir …"},
		"always":           {keys: "a\n", runs: true, scope: "global", covers: "mkdir …"},
		"no":               {keys: "n\n"},
		"end of input":     {keys: ctrlD},
		"nonsense then no": {keys: "\nsure\nn\n"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			w := d.open(d.command("run", "--session", "work", "do: mkdir made"))
			w.expect("│ mkdir made", question)
			w.press(c.keys)
			w.exits(exitDone)
			w.expect("continue: lemon run -s work")
			if d.has("made") != c.runs {
				t.Errorf("the command ran: %v", !c.runs)
			}
			grants := d.lemon("approvals", "grants")
			if (grants == "nothing is granted") != (c.scope == "") || !strings.Contains(grants, c.scope) || !strings.HasSuffix(grants, c.covers) {
				t.Errorf("the grants are %s", grants)
			}
		})
	}
}

func TestWhatIsTypedBeforeAQuestionDoesNotAnswerIt(t *testing.T) {
	d := newDesk(t)
	// The prompt is held back until the keys are in, and shows that a pipe on
	// standard input does not keep a question from the terminal.
	w := d.open(d.program("sh", "-c", `(until [ -e typed ]; do sleep 0.02; done; echo "do: touch made") | lemon run`))
	w.press("y\n")
	w.expect("y\r\n")
	d.touch("typed")
	w.expect(question)
	w.press("n\n")
	if w.exits(exitDone); d.has("made") {
		t.Error("the command ran")
	}
}

func (d desk) touch(file string) {
	d.Helper()
	if err := os.WriteFile(filepath.Join(d.dir, file), nil, 0o600); err != nil {
		d.Fatal(err)
	}
}

func TestAQuestionIsWithdrawnWhenAnsweredElsewhere(t *testing.T) {
	d := newDesk(t)
	w := d.open(d.command("run", "do: touch made"))
	w.expect(question)
	d.lemon("approvals", "allow")
	w.expect("answered elsewhere: allowed once", "✓ bash")
	w.exits(exitDone)
}

func TestCtrlCCancelsARun(t *testing.T) {
	for name, approve := range map[string]bool{"at a question": false, "in a command": true} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			w := d.open(d.command("run", holding))
			if w.expect(question); approve {
				w.press("y\n")
				d.awaitHolding()
			}
			w.press(ctrlC)
			w.exits(exitInterrupted)
			w.expect("cancelled")
			if runs := d.lemon("runs", "list"); !strings.Contains(runs, " cancelled ") {
				t.Errorf("the runs are %s", runs)
			}
		})
	}
}

func TestCtrlCOnlyDetachesAWatcher(t *testing.T) {
	d := newDesk(t)
	node := d.startNode()
	id := d.lemon("run", "--detach", holding)
	w := d.open(d.command("runs", "watch", id))
	w.expect(question)
	w.press("y\n")
	d.awaitHolding()
	w.press(ctrlC)
	w.exits(exitInterrupted)

	d.touch("open")
	d.lemon("runs", "wait", id)
	node.press(ctrlC)
	node.exits(exitDone)
}

func TestARunThatLosesItsNodeExitsWithItsID(t *testing.T) {
	d := newDesk(t)
	node := d.startNode()
	w := d.open(d.command("run", "--yes", holding))
	d.awaitHolding()
	if err := node.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	w.exits(exitUnknown)
	id := regexp.MustCompile(`run_[\w-]+`).FindString(w.text())
	if output := d.lemon("runs", "wait", id); !strings.Contains(output, "may have taken effect") {
		t.Errorf("the run ended with %s", output)
	}
}

func TestASecondSignalEndsANodeAtOnce(t *testing.T) {
	d := newDesk(t)
	node := d.startNode()
	d.lemon("run", "--detach", "--yes", holding)
	d.awaitHolding()
	node.press(ctrlC)
	node.expect("stopping")
	// One that comes at once is taken for an echo of the first.
	eventually(func() bool { return node.cmd.Process.Signal(os.Interrupt) != nil })
	node.exits(exitInterrupted)
}

func TestARunCarriesOnWhenANodeTakesOver(t *testing.T) {
	d := newDesk(t)
	w := d.open(d.command("run", "do: touch made"))
	w.expect(question)
	d.startNode()
	d.lemon("approvals", "allow")
	if w.exits(exitDone); !d.has("made") {
		t.Error("the command did not run")
	}
}

func TestWatchAnswersTheApprovalsOfARunThatWasHandedOff(t *testing.T) {
	d := newDesk(t)
	far := anotherDesk(t)
	d.open(d.command("node", "start", "--listen", "127.0.0.1:0", "--cluster", "127.0.0.1:0")).expect("is running")
	code := regexp.MustCompile(`lemon1\w+`).FindString(d.lemon("node", "invite", "builder"))
	far.open(far.command("node", "join", code, "--listen", "127.0.0.1:0")).expect("has joined")
	if !eventually(func() bool { return strings.Count(d.lemon("node", "list"), " online ") == 2 }) {
		t.Fatal("the builder did not come online")
	}
	id := regexp.MustCompile(`run_\w+`).FindString(d.lemon("run", "--node", "builder", "--handoff", "do: touch made"))
	watch := d.open(d.command("runs", "watch", id, "--node", "builder"))
	watch.expect("→ on builder", "bash needs approval on builder", question)
	watch.press("y\n")
	if watch.expect("1 file changed on builder", "made"); !far.has("made") || d.has("made") {
		t.Error("the file was not made on the builder alone")
	}
}
