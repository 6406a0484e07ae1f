package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// inputPatience is how long a process has to read input that overfills its pipe.
const inputPatience = 10 * time.Second

type bashOutputParams struct {
	ID   string `json:"process_id"`
	Wait int    `json:"wait,omitempty" doc:"Most seconds to wait for it to end"`
}

var bashOutputTool = Define("bash_output", Reads, "Get a background process's new output and status.", func(env Env, p bashOutputParams) (Plan, error) {
	if p.Wait < 0 || p.Wait > maxBashSeconds {
		return Plan{}, fmt.Errorf("wait is in seconds, from 0 to %d, not %d", maxBashSeconds, p.Wait)
	}
	return planOnJob(env, p.ID, func(ctx context.Context, j *job) (Result, error) {
		select {
		case <-j.ended:
		case <-time.After(time.Duration(p.Wait) * time.Second):
		case <-ctx.Done():
			return Result{}, context.Cause(ctx)
		}
		return j.report(j.status()), nil
	})
})

type killProcessParams struct {
	ID string `json:"process_id"`
}

var killProcessTool = Define("kill_process", Stops, "Kill a background process and its children.", func(env Env, p killProcessParams) (Plan, error) {
	return planOnJob(env, p.ID, func(_ context.Context, j *job) (Result, error) {
		j.stop(errors.New("kill_process was called"))
		if j.survivors != nil {
			return j.report(""), j.survivors
		}
		return j.report(j.status()), nil
	})
})

type processInputParams struct {
	ID    string `json:"process_id"`
	Input string `json:"input,omitempty" doc:"No newline is added"`
	Close bool   `json:"close,omitempty" doc:"Then send end of file"`
}

// The process may be a shell, so input can do whatever a command can.
var processInputTool = Define("process_input", Executes, "Write to a background process's stdin.", func(env Env, p processInputParams) (Plan, error) {
	if p.Input == "" && !p.Close {
		return Plan{}, errors.New("there is nothing to send; set input or close")
	}
	plan, err := planOnJob(env, p.ID, func(ctx context.Context, j *job) (Result, error) {
		if err := j.write(ctx, p.Input); err != nil {
			return Result{}, err
		}
		if p.Close {
			j.stdin.Close()
			return Result{Text: fmt.Sprintf("Sent %d bytes and closed the input.", len(p.Input))}, nil
		}
		return Result{Text: fmt.Sprintf("Sent %d bytes.", len(p.Input))}, nil
	})
	plan.Preview = p.Input
	return plan, err
})

func planOnJob(env Env, id string, run func(context.Context, *job) (Result, error)) (Plan, error) {
	j, err := env.Shell.find(id)
	if err != nil {
		return Plan{}, err
	}
	return Plan{Summary: id, Run: func(ctx context.Context) (Result, error) { return run(ctx, j) }}, nil
}

func (j *job) write(ctx context.Context, input string) error {
	if j.stdin == nil {
		return fmt.Errorf("%s takes no input; only a command started with run_in_background does", j.id)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, inputPatience, errors.New("it is not reading its input"))
	defer cancel()
	select {
	case j.typing <- struct{}{}:
		defer func() { <-j.typing }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return fmt.Errorf("nothing was sent to %s: %w", j.id, context.Cause(ctx))
	}

	interrupted := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = j.stdin.SetWriteDeadline(time.Now())
	})
	n, err := j.stdin.WriteString(input)
	if !disarm() {
		<-interrupted
		_ = j.stdin.SetWriteDeadline(time.Time{})
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = context.Cause(ctx)
	case errors.Is(err, os.ErrClosed), errors.Is(err, syscall.EPIPE):
		err = errors.New("its input is closed; see bash_output for its status")
	}
	return fmt.Errorf("%s was sent %d of %d bytes: %w", j.id, n, len(input), err)
}
