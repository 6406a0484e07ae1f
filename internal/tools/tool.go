// Package tools holds what a model can do, one file for each tool.
//
// A call has two steps. Plan reads the arguments, has no effect, and says what
// the call would do, so that a person can approve it and its intent can be
// stored. Run then does it. An error from either step is a mistake that the
// model can mend, and reaches it as the call's result.
package tools

import (
	"context"
	"encoding/json"
	"errors"

	"lemon/messages"
)

// Tool is something that a model can call.
type Tool interface {
	Spec() Spec
	Plan(env Env, arguments json.RawMessage) (Plan, error)
}

// Spec describes a tool. Every byte of a listed one is sent with every request.
type Spec struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// Plain marks a schema that [Define] has made, which needs no fitting to a provider.
	Plain  bool
	Effect Effect
	// Unlisted marks a tool that a model learns of through tool_search, and that
	// costs a request nothing until then. It can be called all the same.
	Unlisted bool
}

// Effect is the most that a tool can do to the world. It decides which calls
// need approval, and which may simply be made again after a crash.
type Effect int

// The effects.
const (
	// Reads changes nothing outside the session.
	Reads Effect = iota
	// Stops ends a process that the session started.
	Stops
	// Notes changes only the assistant's own notes, which are capped and checked.
	Notes
	// Tells sends words to another agent that the user has configured.
	Tells
	// Edits changes files.
	Edits
	// Executes can do anything that the user can.
	Executes
)

// Plan is a call that is ready to run.
type Plan struct {
	// Summary says what the call acts on: a command, or a path.
	Summary string
	// Preview shows a person who is asked for approval whatever Summary leaves
	// out, such as the new text of a file.
	Preview string
	// Commands lists the words of each program that the call would start, if
	// the call does nothing else. Only then can prefix grants cover it.
	Commands [][]string
	// Rejoins marks a call that finds its own work again by [Env.CallID]. It is
	// stored before it runs, and after a crash it is made again.
	Rejoins bool
	// Cleared marks a call that only looks or waits, of a tool whose other calls do
	// more. It needs no approval, and counts as one that [Reads].
	Cleared bool
	// Finish is set by [Slow], and returns the plan to approve and run in place of this one.
	Finish func(ctx context.Context) (Plan, error)
	// Run makes the call. When ctx ends it stops what it started, and returns
	// only after that has stopped. Its result may be set beside an error.
	Run func(ctx context.Context) (Result, error)
}

// Slow is for a tool that must wait for something to know what a call would do.
// Like any planning, finish has no effect. Its error may quote outside text.
func Slow(summary string, finish func(ctx context.Context) (Plan, error)) Plan {
	return Plan{Summary: summary, Finish: finish, Run: func(ctx context.Context) (Result, error) {
		plan, err := finish(ctx)
		if err != nil {
			return Result{}, err
		}
		return plan.Run(ctx)
	}}
}

// Result is what a call produced.
type Result struct {
	Text string
	// Images follow the text, for a model that takes them.
	Images []messages.Image
	// Untrusted marks text that came from outside, such as a file's contents or
	// a command's output. The model sees it inside a fence.
	Untrusted bool
	// State, if set, is stored with the result and comes back as [Env.State].
	State json.RawMessage
}

// ErrUnknown in the error of a Run means that the call may have taken effect.
var ErrUnknown = errors.New("outcome unknown")

// Outline returns a tool's spec, with or without its schema. It is for what every turn
// asks of every tool, since schemas take reflection and most are never shown.
func Outline(tool Tool) Spec {
	if known, ok := tool.(interface{ outline() Spec }); ok {
		return known.outline()
	}
	return tool.Spec()
}

// Unlisted returns tool as one that is found through tool_search.
func Unlisted(tool Tool) Tool {
	spec := Outline(tool)
	spec.Unlisted = true
	return &unlisted{tool, spec}
}

type unlisted struct {
	Tool
	spec Spec
}

func (u *unlisted) outline() Spec { return u.spec }

func (u *unlisted) Spec() Spec {
	spec := u.Tool.Spec()
	spec.Unlisted = true
	return spec
}
