package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	defaultBashSeconds = 120
	maxBashSeconds     = 600
	// stragglerGrace is how long a command's children have to finish after it,
	// before they count as a background process.
	stragglerGrace = 100 * time.Millisecond
)

type bashParams struct {
	Command    string `json:"command"`
	Timeout    int    `json:"timeout,omitempty" doc:"Seconds until it is killed; default 120, max 600"`
	Background bool   `json:"run_in_background,omitempty" doc:"Return a process_id at once; no default timeout"`
}

var bashTool = Define("bash", Executes, "Run a command in a fresh shell in the working directory, with no terminal.", func(env Env, p bashParams) (Plan, error) {
	switch {
	case env.Shell == nil:
		return Plan{}, errNoShell
	case strings.TrimSpace(p.Command) == "":
		return Plan{}, errors.New("the command is empty")
	case strings.ContainsRune(p.Command, 0):
		return Plan{}, errors.New(`a command cannot hold a NUL byte; print one with printf '\0'`)
	case p.Timeout < 0 || p.Timeout > maxBashSeconds:
		return Plan{}, fmt.Errorf("timeout is in seconds, from 1 to %d, not %d; for longer work set run_in_background and no timeout", maxBashSeconds, p.Timeout)
	}
	plan := Plan{Summary: p.Command, Commands: plainCommands(p.Command)}
	run := runInForeground
	if p.Background {
		plan.Preview, run = "It keeps running in the background.", runInBackground
	}
	plan.Run = func(ctx context.Context) (Result, error) { return run(ctx, env, p) }
	return plan, nil
})

func runInForeground(ctx context.Context, env Env, p bashParams) (Result, error) {
	seconds := cmp.Or(p.Timeout, defaultBashSeconds)
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second,
		fmt.Errorf("it timed out after %d s; raise timeout or set run_in_background", seconds))
	defer cancel()
	j, err := env.Shell.start(ctx, env.Cwd, p.Command, false)
	if err != nil {
		return Result{}, err
	}
	select {
	case <-j.process.Done():
	case <-j.ended:
	case <-ctx.Done():
	}
	select {
	case <-j.ended:
	case <-ctx.Done():
	case <-time.After(stragglerGrace):
	}

	if ctx.Err() == nil && j.life.Err() == nil && !fired(j.process.Gone()) {
		// What the command left running was meant to run, as after `server &`.
		if _, err := env.Shell.keep(func() (*job, error) { return j, nil }); err != nil {
			status, _ := j.process.Wait()
			j.stop(err)
			return j.report(fmt.Sprintf("%v; what it left running was killed: %v", status, err)), j.survivors
		}
		return j.report(j.status()), nil
	}
	j.stop(context.Cause(ctx))
	exit, err := j.outcome()
	if err != nil {
		return j.report(""), err
	}
	return j.report(exit.String()), nil
}

func runInBackground(ctx context.Context, env Env, p bashParams) (Result, error) {
	j, err := env.Shell.keep(func() (*job, error) { return env.Shell.start(ctx, env.Cwd, p.Command, true) })
	if err != nil {
		return Result{}, err
	}
	if p.Timeout > 0 {
		timer := time.AfterFunc(time.Duration(p.Timeout)*time.Second, func() { j.kill(fmt.Errorf("it timed out after %d s", p.Timeout)) })
		context.AfterFunc(j.life, func() { timer.Stop() })
	}
	return Result{Text: "Started with process_id " + j.id + "."}, nil
}
