package tools

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestBackgroundProcessConverses(t *testing.T) {
	r := newShellRig(t)
	id := r.spawn(`read -r name; echo "hi $name"; echo $$ > greeted; cat; exit 4`)
	r.call(processInputTool, shellArgs{"process_id": id, "input": "Ada\n"})
	r.pidIn("greeted")
	r.wantText(r.call(bashOutputTool, shellArgs{"process_id": id}), "hi Ada\n[running as "+id+"]")
	if !r.Shell.Busy() {
		t.Error("the shell is not busy")
	}

	r.call(processInputTool, shellArgs{"process_id": id, "input": "bye", "close": true})
	r.wantText(r.await(id), "bye\n[exit status 4]")
	r.wantText(r.call(killProcessTool, shellArgs{"process_id": id}), "[exit status 4]")
	r.refuses(processInputTool, shellArgs{"process_id": id, "input": "more"}, "input is closed")
	if r.Shell.Busy() {
		t.Error("the shell is still busy")
	}
}

func TestKillProcessEndsTheTree(t *testing.T) {
	r := newShellRig(t)
	id := r.spawn("echo last words; " + sleepingChild)
	child := r.pidIn("child")
	r.refuses(killProcessTool, shellArgs{"process_id": "proc_typo"}, "running now: "+id)
	r.wantText(r.call(killProcessTool, shellArgs{"process_id": id}), "last words\n[the command was killed: kill_process was called]")
	r.wantDead(child)
}

func TestBackgroundProcessHonoursItsTimeout(t *testing.T) {
	t.Parallel()
	r := newShellRig(t)
	id := r.idIn(r.call(bashTool, shellArgs{"command": "cat", "run_in_background": true, "timeout": 1}))
	r.wantText(r.await(id), "[the command was killed: it timed out after 1 s]")
}

func TestCancelFreesBlockedInputAndWaits(t *testing.T) {
	r := newShellRig(t)
	id := r.spawn("mkfifo gate; read -r line; echo $$ > stalled; cat gate; tail -c 3")
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	for tool, args := range map[Tool]shellArgs{
		processInputTool: {"process_id": id, "input": "go\n" + strings.Repeat("x", 2*pipeCapacity)},
		bashOutputTool:   {"process_id": id, "wait": 600},
	} {
		calls.Go(func() {
			if _, err := r.try(ctx, tool, args); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got the error %v", tool.Spec().Name, err)
			}
		})
	}
	r.pidIn("stalled")
	cancel()
	calls.Wait()

	r.run(": > gate")
	r.call(processInputTool, shellArgs{"process_id": id, "input": "end", "close": true})
	r.wantText(r.await(id), "end\n[exit status 0]")
}

func TestRunningBackgroundProcessesAreLimited(t *testing.T) {
	r := newShellRig(t)
	var calls sync.WaitGroup
	var started atomic.Int32
	for range 2 * maxRunningJobs {
		calls.Go(func() {
			if _, err := r.try(t.Context(), bashTool, shellArgs{"command": "cat", "run_in_background": true}); err == nil {
				started.Add(1)
			} else if !errors.Is(err, errTooManyJobs) {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if started.Load() != maxRunningJobs {
		t.Errorf("%d started", started.Load())
	}
	if text := r.run("sleep 600 & echo $! > child"); !strings.Contains(text, "exit status 0; what it left running was killed") {
		t.Errorf("got %q", text)
	}
	r.wantDead(r.pidIn("child"))
}

func TestOnlyEndedProcessesAreForgotten(t *testing.T) {
	r := newShellRig(t)
	live, first := r.spawn("cat"), r.spawn("true")
	r.await(first)
	for range maxKeptJobs - 1 {
		r.await(r.spawn("true"))
	}
	r.refuses(bashOutputTool, shellArgs{"process_id": first}, "running now: "+live)
}
