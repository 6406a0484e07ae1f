package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"lemon/messages"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitUnknown     = 3
	exitInterrupted = 130
)

// exit is the error of a command that has already said all there is to say.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// report tells the user of a command's error, and returns the exit code.
func (a *app) report(ctx context.Context, err error) int {
	code, said := errors.AsType[exit](err)
	switch {
	case err == nil, said:
	case ctx.Err() != nil:
		if code = exitInterrupted; a.console.JSON {
			a.console.Fail(errInterrupted)
		}
	default:
		failure := messages.AsError(err)
		a.console.Fail(failure)
		code = exitFor(failure)
	}
	// A reader that has left, as `head` does, has had all that it wants.
	if err := a.console.Err(); err != nil && !errors.Is(err, syscall.EPIPE) {
		a.console.Warn("cannot write the result: " + err.Error())
		code = max(code, exitFailed)
	}
	return int(code)
}

var errInterrupted = &messages.Error{Code: messages.CodeInterrupted, Message: "interrupted"}

func exitFor(failure *messages.Error) exit {
	switch failure.Code {
	case messages.CodeUsage, messages.CodeInvalidConfig, messages.CodeInvalidMessage,
		messages.CodeInvalidAddress, messages.CodeNoModel, messages.CodePromptTooLarge:
		return exitUsage
	case messages.CodeOutcomeUnknown:
		return exitUnknown
	}
	return exitFailed
}

// exitOf returns the exit code of a command that waited for run.
func exitOf(run messages.Run) exit {
	switch {
	case run.Status == messages.Completed:
		return exitDone
	case run.Status == messages.OutcomeUnknown:
		return exitUnknown
	case run.Error != nil:
		return exitFor(run.Error)
	}
	return exitFailed
}
