package demo_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"lemon/internal/demo"
	"lemon/messages"
)

// lemon is the real program, built for these tests.
var lemon string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "lemon-built-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	lemon = filepath.Join(dir, "lemon")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", lemon, "lemon/cmd/lemon").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// user is someone whose settings would break the demo if it used them.
type user struct {
	*testing.T
	home, tmp string
}

func newUser(t *testing.T) user {
	u := user{t, t.TempDir(), filepath.Join(t.TempDir(), "it's temporary")}
	if err := os.Mkdir(u.tmp, 0o700); err != nil {
		t.Fatal(err)
	}
	return u
}

func (u user) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), lemon, args...)
	cmd.Dir, cmd.Env = u.home, []string{
		"PATH=" + os.Getenv("PATH"), "TERM=xterm", "HOME=" + u.home, "LEMON_HOME=" + u.home, "TMPDIR=" + u.tmp,
		"LEMON_DEFAULT_MODEL=script:missing.toml", "LEMON_LOG_FILE=" + filepath.Join(u.home, "log"),
	}
	return cmd
}

func (u user) output(cmd *exec.Cmd) string {
	u.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		u.Fatalf("%v: %v\n%s%s", cmd.Args, err, stdout, &stderr)
	}
	return string(stdout)
}

func (u user) findsNothingLeft() {
	u.Helper()
	for _, dir := range []string{u.home, u.tmp} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			u.Errorf("%s holds %v", dir, left)
		}
	}
	// Where there is a /proc, it shows what still works in the scratch folder.
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, u.tmp) {
			u.Errorf("%s is still running", filepath.Dir(link))
		}
	}
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func TestTheTourShowsItsCommandsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	text := u.output(u.command("demo"))
	inOrder(t, text, "scripted", "$ lemon node start", "$ lemon actor tree", "controlplane", "$ lemon run --detach", "run_",
		"$ lemon actor kill session/alice", "1 restart", "$ kill -9", "$ lemon node start", "sh pay.sh 42", "✓ Nothing was done twice",
		"$ lemon node invite builder", "lemon node join lemon1", "→ on builder", "modified  VERSION", "✓ The builder did the work", "demo --keep")
	if strings.ContainsAny(text, "\x1b\r") {
		t.Errorf("a pipe got control characters: %q", text)
	}
	u.findsNothingLeft()
}

func TestJSONIsOneDocumentOfReceipts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var report demo.Report
	if err := json.Unmarshal([]byte(u.output(u.command("demo", "--json"))), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Runs) != 4 || len(report.Checked) == 0 || report.Kept != nil {
		t.Fatalf("the report is %+v", report)
	}
	for i, run := range report.Runs {
		if run.Status != messages.Completed || !run.Scripted || (len(run.UncertainCalls) == 1) != (i == 1) {
			t.Errorf("run %d is %+v", i, run)
		}
	}
	if answer := report.Runs[2].Answer; !strings.Contains(answer, "in the ledger: 1") {
		t.Errorf("the queued run found %q", answer)
	}
	u.findsNothingLeft()
}

func TestKeptNodesTakeTheCommandsThatAreSuggested(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	_, closing, _ := strings.Cut(u.output(u.command("demo", "--keep")), "Your turn")
	var pid, builder int
	if _, err := fmt.Sscanf(regexp.MustCompile(`\d+ and \d+`).FindString(closing), "%d and %d", &pid, &builder); err != nil {
		t.Fatalf("two processes are not named in %q", closing)
	}
	script := "set -e\n"
	for line := range strings.Lines(closing) {
		if strings.HasPrefix(line, "    ") {
			script += strings.Replace(line, " --watch", "", 1)
		}
	}
	paste := exec.CommandContext(t.Context(), "sh", "-c", script)
	paste.Dir, paste.Env = u.home, u.command().Env
	output, err := paste.CombinedOutput()
	if err != nil {
		_, _ = syscall.Kill(pid, syscall.SIGKILL), syscall.Kill(builder, syscall.SIGKILL)
		t.Fatalf("%v\n%s%s", err, script, output)
	}
	inOrder(t, string(output), "I heard you say: hello", "it heard you say: hello", "killed scheduler", "controlplane",
		fmt.Sprintf("stopped the node (process %d)", builder), fmt.Sprintf("stopped the node (process %d)", pid))
	if left, _ := os.ReadDir(u.tmp); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAnInterruptedTourLeavesNothing(t *testing.T) {
	t.Parallel()
	if signal.Ignored(syscall.SIGHUP) { // as under nohup, which the tour would inherit and obey
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for name, test := range map[string]struct {
		flags     []string
		interrupt func(*os.File, *os.Process)
	}{
		"Ctrl-C":             {nil, ctrlC},
		"Ctrl-C with --keep": {[]string{"--keep"}, ctrlC},
		"a hang-up":          {nil, func(_ *os.File, p *os.Process) { _ = p.Signal(syscall.SIGHUP) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			cmd := u.command(append([]string{"demo"}, test.flags...)...)
			terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 60, Rows: 24})
			if err != nil {
				t.Skipf("this test needs a pseudo-terminal: %v", err)
			}
			defer terminal.Close()
			// By the third scene a command is running under the node.
			seen := ""
			for lines := bufio.NewScanner(terminal); !strings.Contains(seen, "Kill an actor") && lines.Scan(); {
				seen += lines.Text() + "\n"
			}
			test.interrupt(terminal, cmd.Process)
			rest, _ := io.ReadAll(terminal)
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
				t.Errorf("%v, want 130\n%s%s", cmd.ProcessState, seen, rest)
			}
			inOrder(t, seen, "\x1b[1mlemon actor tree", "\x1b[1mconversations", "Kill an actor")
			u.findsNothingLeft()
		})
	}
}

func ctrlC(terminal *os.File, _ *os.Process) { _, _ = terminal.WriteString("\x03") }

func TestABrokenPromiseFailsTheTour(t *testing.T) {
	for name, test := range map[string]struct{ fault, want, unsaid string }{
		"a payment is repeated": {`[ -e pay.pid ] && echo "paid invoice 42" >> ledger.txt`, "did not hold: Nothing was done twice", "✓ Nothing was done twice"},
		"the store is lost":     {`[ -e pay.pid ] && rm -r "$LEMON_HOME/data"`, "not_found", "✓ Nothing was lost"},
		"the builder is idle":   {`sed 's/1.1 > VERSION/nothing/' builder.toml > idle && mv idle builder.toml`, "did not hold: The builder did the work", "✓ The builder"},
		"the node cannot start": {`echo "out of lemons"; exit 1`, "the node did not start: out of lemons", "actor tree"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			faulty := filepath.Join(t.TempDir(), "lemon")
			script := fmt.Sprintf("#!/bin/sh\nif [ \"$2\" = start ]; then %s; fi\nexec %q \"$@\"\n", test.fault, lemon)
			if err := os.WriteFile(faulty, []byte(script), 0o700); err != nil {
				t.Fatal(err)
			}
			t.Setenv("TMPDIR", u.tmp)
			var out strings.Builder
			_, err := demo.Play(t.Context(), demo.Options{Lemon: faulty, Out: &out, Keep: true})
			if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(out.String(), test.unsaid) {
				t.Errorf("the error is %v, want %q, after:\n%s", err, test.want, &out)
			}
			u.findsNothingLeft()
		})
	}
}

func TestWithNowhereToWorkTheDemoSaysSoAndExits1(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.tmp = filepath.Join(u.tmp, "missing")
	cmd := u.command("demo", "--json")
	output, _ := cmd.Output()
	if inOrder(t, string(output), "demo_failed", "set TMPDIR"); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("%v, want 1", cmd.ProcessState)
	}
}
