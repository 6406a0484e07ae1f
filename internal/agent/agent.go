// Package agent is the loop between a model and its tools. It knows no store
// and no actor: what must outlive it goes to a [Journal].
//
// The loop keeps no position of its own. Each round it looks at the end of the
// history, and so a run that is resumed after a crash takes the same path as
// one that never stopped. A call that can have an effect is journalled before
// it is made, and is never made by a later attempt.
package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"lemon/internal/ai"
	"lemon/internal/history"
	"lemon/internal/policy"
	"lemon/internal/secrets"
	"lemon/internal/tools"
	"lemon/messages"
)

// Journal is the run's way to its store and its user. An error from it ends the
// attempt, and is returned as it is.
type Journal interface {
	// Entries returns the session's stored entries, from one ordinal up to another.
	Entries(from, to int) ([]json.RawMessage, error)
	// Commit returns when step is stored.
	Commit(step Step) error
	// Steering returns the prompts that were sent into the run since the last call.
	Steering() ([]string, error)
	// Asking returns the context of one model request. If it ends before ctx, the
	// reply is no longer wanted.
	Asking(ctx context.Context) (request context.Context, done func())
	// Paused returns an error when nothing new may begin.
	Paused() error
	// Approve returns why a call may not be made, or "".
	Approve(ctx context.Context, ask messages.Approval) (refusal string, err error)
	// MayAct returns why no call may be made at this instant.
	MayAct() error
	Emit(event messages.Event)
}

// Step is progress that is stored whole or not at all.
type Step struct {
	Entries []json.RawMessage
	// Begin has the calls that are about to take effect, End the IDs of those
	// whose results are among Entries, and Uncertain those of them whose outcome
	// is not known.
	Begin     []messages.Call
	End       []string
	Uncertain []string
	Usage     messages.Usage
	// Spent is Usage by model.
	Spent map[string]messages.Usage
	// ContextTokens is the provider's count at the newest reply among Entries, or 0.
	ContextTokens int
	// Truncated marks the last step of an answer that was cut short.
	Truncated bool
}

// Turn is one attempt at a run.
type Turn struct {
	RunID  string
	Prompt string
	Images []messages.Image
	// CompactOnly marks a run that only summarises. Its prompt says what to keep.
	CompactOnly bool
	// Session identifies the history, of which Stored entries exist.
	Session string
	Stored  int
	// Branch, unless 0, is how many of them the prompt comes after.
	Branch int
	// Given is the history to begin with, if there is none.
	Given []messages.Said
	// Resumed is set if the history already holds the prompt.
	Resumed bool
	// Unsettled are the calls that earlier attempts began and did not end.
	Unsettled []messages.Call

	Provider ai.Provider
	Model    string
	Thinking string
	// Window is how many tokens the model takes in, or 0 if that is not known.
	Window     int
	Compaction Compaction
	// Purse, if set, prices requests and limits them.
	Purse Purse
	// Instructions go before the system prompt.
	Instructions string
	// Knowledge goes after it.
	Knowledge string
	// Context goes inside the run's own message, for as long as the run lasts.
	Context string
	// Zone is that of the time which the model is told. Default: the machine's.
	Zone *time.Location
	// MaxToolTurns bounds the rounds of calls. Zero means no limit.
	MaxToolTurns int

	Tools  []tools.Tool
	Policy policy.Policy
	Env    tools.Env
	// Masker, if set, gives what hides secrets in a tool's result.
	Masker func() *secrets.Masker
	// OutputDir takes the whole of results that are too long to show.
	OutputDir string

	// Stage, if set, stands in for Lemon's system prompt and for Tools.
	Stage *Stage

	Journal Journal
}

// Stage is a part that the model plays instead of the assistant's. It is shown
// prompts and results exactly as they are given. Calls are not journalled before
// they are made, so a turn on a stage is begun again, and never resumed.
type Stage struct {
	System string
	Tools  []ai.Tool
	// Answer gets every call, in order, even one that is malformed or of no tool.
	Answer func(call ai.Block) (text string, failed bool)
}

// Agent runs the turns of one session, one at a time. Between them it holds
// only what it could find out again. The zero value is ready.
type Agent struct {
	// view is of the first so many entries of a session.
	session string
	stored  int
	view    view
	// left is the view at the end of the last turn, whose last entry was lastEntry.
	// It holds only if that entry is now the last in the store.
	left      view
	lastEntry json.RawMessage
	// learnt is the window of the model that last refused a request as too long.
	learnt map[string]int
}

// Run works until the model has answered. The step that it returns is not
// committed, so that the caller can store it with the run's end.
//
// A [*messages.Error] means that the run has failed, or is the cause with which
// ctx was cancelled, and the step is valid. After any other error it is not.
func (a *Agent) Run(ctx context.Context, turn Turn) (answer string, last Step, err error) {
	l, err := a.begin(turn)
	if err != nil {
		return "", Step{}, err
	}
	answer, err = l.run(ctx)
	if stored := l.step.Entries; err == nil && len(stored) > 0 && turn.Stage == nil {
		a.left, a.lastEntry = l.view, stored[len(stored)-1]
	}
	return answer, l.tab.settle(l.step), err
}

// Record returns the step that adds a turn which was answered elsewhere.
func (a *Agent) Record(turn Turn, answer string) (Step, error) {
	l, err := a.begin(turn)
	if err != nil {
		return Step{}, err
	}
	l.open()
	l.addMessage(history.Message{Message: ai.Message{Role: ai.Assistant, Content: ai.Text(answer), Model: turn.Model, StopReason: ai.StopEnd}}, history.Origin{})
	return l.step, nil
}

func (a *Agent) begin(turn Turn) (*loop, error) {
	if turn.Branch > 0 && turn.Branch < turn.Stored && !turn.Resumed {
		branch, err := load(turn.Journal.Entries, turn.Branch)
		*a = Agent{learnt: a.learnt}
		return &loop{Turn: turn, agent: a, view: branch}, err
	}
	if a.session != turn.Session || !a.carryOn(turn) && (a.stored == 0 || a.stored > turn.Stored || !a.catchUp(turn)) {
		loaded, err := load(turn.Journal.Entries, turn.Stored)
		if a.view, a.stored = loaded, 0; err != nil {
			return nil, err
		}
	}
	a.session, a.stored, a.left, a.lastEntry = turn.Session, turn.Stored, view{}, nil
	// The attempt only appends to the notes, which leaves those of a.view as they are.
	return &loop{Turn: turn, agent: a, view: a.view}, nil
}

// carryOn reports whether the history ends where the last turn left it, and so need not be read.
func (a *Agent) carryOn(turn Turn) bool {
	if a.lastEntry == nil || turn.Stored == 0 {
		return false
	}
	last, _ := turn.Journal.Entries(turn.Stored-1, turn.Stored)
	if len(last) != 1 || !bytes.Equal(last[0], a.lastEntry) {
		return false
	}
	a.view = a.left
	return true
}

// catchUp reports whether the entries since the last turn only lengthen the view.
func (a *Agent) catchUp(turn Turn) bool {
	stored, err := turn.Journal.Entries(a.stored, turn.Stored)
	for _, raw := range stored {
		var e history.Entry
		if json.Unmarshal(raw, &e) != nil || e.ParentID != a.view.leaf || e.Type == history.TypeCompaction {
			return false
		}
		a.view.extend(e)
	}
	return err == nil
}
