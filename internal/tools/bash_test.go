package tools

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"lemon/internal/keeper"
)

func TestBashReportsOutputAndStatus(t *testing.T) {
	r := newShellRig(t)
	for name, c := range map[string]struct{ command, want string }{
		"both streams in order": {"echo a; echo b >&2; echo c", "a\nb\nc\n[exit status 0]"},
		"failure":               {"printf no; exit 3", "no\n[exit status 3]"},
		"signal":                {"kill -TERM $$", "[signal: terminated]"},
		"no input":              {"cat", "[exit status 0]"},
		"invalid UTF-8":         {`printf 'a\377b\303'`, "a?b?\n[exit status 0]"},
		"directory":             {"pwd", r.Cwd + "\n[exit status 0]"},
		"leading dash":          {"-x 2>/dev/null", "[exit status 127]"},
		"closed pipe":           {"yes | head -1", "y\n[exit status 0]"},
	} {
		result, err := r.try(t.Context(), bashTool, shellArgs{"command": c.command})
		if err != nil || result.Text != c.want || !result.Untrusted {
			t.Errorf("%s: got %+v, %v; want %q, untrusted", name, result, err, c.want)
		}
	}
	if r.Shell.Busy() {
		t.Error("the shell is busy with nothing")
	}
}

func TestBashPlansWithoutRunning(t *testing.T) {
	r := newShellRig(t)
	plan, err := bashTool.Plan(r.Env, json.RawMessage(`{"command": "touch a && ls"}`))
	if want := [][]string{{"touch", "a"}, {"ls"}}; err != nil || plan.Summary != "touch a && ls" || !reflect.DeepEqual(plan.Commands, want) {
		t.Errorf("got %+v, %v", plan, err)
	}
	r.wantText(r.run("ls"), "[exit status 0]")
}

func TestBashRefusesBadArguments(t *testing.T) {
	r := newShellRig(t)
	r.refuses(bashTool, shellArgs{"command": " "}, "empty")
	r.refuses(bashTool, shellArgs{"command": "echo \x00"}, "NUL")
	r.refuses(bashTool, shellArgs{"command": "true", "timeout": 120000}, "in seconds")
	r.refuses(bashTool, shellArgs{"command": ": " + strings.Repeat("x", 4<<20)}, "in a file")
	r = &shellRig{TB: t}
	r.refuses(bashTool, shellArgs{"command": "true"}, "cannot run here")
	r.refuses(bashOutputTool, shellArgs{"process_id": "a"}, "cannot run here")
}

func TestBashInheritsOnlyWhatItIsGiven(t *testing.T) {
	t.Setenv("WITHHELD", "secret")
	r := newShellRig(t, "GIVEN=yes", "PAGER=less")
	r.wantText(r.run(`echo "$GIVEN,$WITHHELD,$PAGER"`), "yes,,cat\n[exit status 0]")
}

func TestBashFallsBackToSh(t *testing.T) {
	r := newShellRig(t)
	if _, err := exec.LookPath("bash"); err == nil {
		r.wantText(r.run(`basename "$0"`), "bash\n[exit status 0]")
	}
	t.Setenv("PATH", t.TempDir())
	r.wantText(r.run(`basename "$0"`), "sh\n[exit status 0]")
}

func TestBashCancelKillsTheTreeFirst(t *testing.T) {
	r := newShellRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	wait := r.begin(ctx, "trap '' TERM INT HUP; echo so far; "+sleepingChild)
	child := r.pidIn("child")
	cancel()
	result, err := wait()
	r.wantDead(child)
	r.wantText(result.Text, "so far\n")
	if !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnknown) {
		t.Errorf("got the error %v", err)
	}
}

func TestBashTimeoutKillsTheTreeFirst(t *testing.T) {
	t.Parallel()
	r := newShellRig(t)
	r.refuses(bashTool, shellArgs{"command": "sleep 600 & echo $! > child; yes", "timeout": 1}, "timed out after 1 s")
	r.wantDead(r.pidIn("child"))
}

func TestBashKeepsADaemonThatHoldsItsPipe(t *testing.T) {
	r := newShellRig(t)
	text := r.run("mkfifo gate; (cat gate; exec sleep 600) & echo $! > child; echo started")
	id := r.idIn(text)
	r.wantText(text, "started\n[exit status 0; what it started is still running as "+id+"]")
	if !r.Shell.Busy() {
		t.Error("the shell is not busy")
	}
	r.refuses(processInputTool, shellArgs{"process_id": id, "input": "x"}, "takes no input")

	r.run("echo later > gate")
	r.until("the daemon's output arrives", func() bool {
		return strings.HasPrefix(r.call(bashOutputTool, shellArgs{"process_id": id}), "later\n")
	})
	r.call(killProcessTool, shellArgs{"process_id": id})
	r.wantDead(r.pidIn("child"))
}

func TestBashOutcomeIsUnknownWhenTheKeeperDies(t *testing.T) {
	r := newShellRig(t)
	id := r.spawn("cat")
	wait := r.begin(t.Context(), "echo $PPID > keeper; "+sleepingChild)
	r.pidIn("child")
	if err := syscall.Kill(r.pidIn("keeper"), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if _, err := wait(); !errors.Is(err, ErrUnknown) || !errors.Is(err, keeper.ErrLost) {
		t.Errorf("got the error %v", err)
	}
	r.wantText(r.await(id), "[outcome unknown: "+keeper.ErrLost.Error()+"]")
	r.wantText(r.run("echo again"), "again\n[exit status 0]")
}

func TestBashRunsUnderTheLeaseOfItsContext(t *testing.T) {
	r := newShellRig(t)
	lease := keeper.NewLease(time.Hour)
	ctx := keeper.WithLease(t.Context(), lease)
	wait := r.begin(ctx, sleepingChild)
	r.pidIn("child")
	if err := lease.End(); err != nil {
		t.Fatal(err)
	}
	if _, err := wait(); !errors.Is(err, ErrUnknown) || !errors.Is(err, keeper.ErrExpired) {
		t.Errorf("got the error %v", err)
	}

	_, err := r.try(ctx, bashTool, shellArgs{"command": "touch late"})
	if errors.Is(err, ErrUnknown) || !errors.Is(err, keeper.ErrExpired) {
		t.Errorf("a command that never started has the error %v", err)
	}
	if _, err := os.Stat(filepath.Join(r.Cwd, "late")); err == nil {
		t.Error("a command ran after its lease")
	}
}

func BenchmarkBash(b *testing.B) {
	r := newShellRig(b)
	for b.Loop() {
		r.run("true")
	}
}
