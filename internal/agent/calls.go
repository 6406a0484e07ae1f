package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lemon/internal/ai"
	"lemon/internal/fence"
	"lemon/internal/suggest"
	"lemon/internal/tools"
	"lemon/messages"
)

const (
	// parallelCalls is how many of a message's calls are made at once.
	parallelCalls = 16
	// Bounds on what events and approvals show.
	shownBytes    = 2 << 10
	argumentBytes = 32 << 10
	previewBytes  = 256 << 10
)

// planned is a call that may be made.
type planned struct {
	ai.Block
	spec tools.Spec
	plan tools.Plan
}

func (p planned) describe() messages.Call {
	return messages.Call{ID: p.ID, Tool: p.Name, Summary: fence.Clip(p.plan.Summary, shownBytes)}
}

// event tells of the call.
func (p planned) event(kind messages.EventType) messages.Event {
	event := messages.Event{Type: kind, Call: new(p.describe())}
	if len(p.Arguments) <= argumentBytes {
		event.Arguments = string(p.Arguments)
	}
	return event
}

// call gives results to the first of the open calls.
func (l *loop) call(ctx context.Context, open []ai.Block) error {
	if l.Stage != nil {
		text, failed := l.Stage.Answer(open[0])
		l.addResult(open[0], result{text: text, failed: failed})
		return nil
	}
	if l.settleUnknown(open) {
		return l.commit()
	}
	if l.MaxToolTurns > 0 && l.toolTurns(l.RunID) > l.MaxToolTurns {
		return messages.Errorf(messages.CodeTurnLimit,
			"the model asked for more than %d rounds of tool calls; tell it to go on, or raise [runtime] max_tool_turns", l.MaxToolTurns)
	}
	if err := l.afford(); err != nil {
		return err
	}
	var batch []planned
	for _, call := range open[:min(len(open), parallelCalls)] {
		p, err := l.plan(call)
		slow := err == nil && p.plan.Finish != nil
		if slow {
			if p.plan, err = p.plan.Finish(ctx); ctx.Err() != nil {
				return nil
			}
		}
		if err != nil {
			l.report(p, result{text: err.Error(), failed: true, untrusted: slow})
			continue
		}
		batch = append(batch, p)
	}
	batch, err := l.approve(ctx, batch)
	if err != nil || ctx.Err() != nil || l.Journal.Paused() != nil {
		return err
	}
	// The intent is synced first: after a crash, an intent with no result is how
	// we know that the call may have been made.
	rejoins := false
	for _, p := range batch {
		if rejoins = rejoins || p.plan.Rejoins; p.spec.Effect != tools.Reads && !p.plan.Rejoins {
			l.step.Begin = append(l.step.Begin, p.describe())
		}
	}
	if len(l.step.Begin) > 0 || rejoins {
		if err := l.commit(); err != nil {
			return err
		}
	}
	return l.make(ctx, batch)
}

// settleUnknown closes the calls that an earlier attempt began.
func (l *loop) settleUnknown(open []ai.Block) (found bool) {
	for _, call := range open {
		if at := slices.IndexFunc(l.Unsettled, func(begun messages.Call) bool { return begun.ID == call.ID }); at >= 0 {
			found = true
			l.report(planned{Block: call, plan: tools.Plan{Summary: l.Unsettled[at].Summary}}, result{
				text:   "outcome unknown: Lemon was interrupted during this call, which may have taken effect in whole or in part. It was not made again.",
				failed: true, unknown: true,
			})
		}
	}
	l.Unsettled = nil
	return found
}

func (l *loop) plan(call ai.Block) (p planned, err error) {
	p.Block = call
	var offered []string
	for _, tool := range l.Tools {
		if p.spec = tools.Outline(tool); p.spec.Name != call.Name {
			if l.Policy.Allows(p.spec) {
				offered = append(offered, p.spec.Name)
			}
			continue
		}
		switch {
		case !l.Policy.Allows(p.spec):
			return p, fmt.Errorf("denied: the tool policy does not allow %s", call.Name)
		case call.Malformed != "":
			return p, fmt.Errorf("the arguments are not a JSON object; send them again. They were: %s", fence.Clip(call.Malformed, shownBytes))
		}
		env := l.Env
		// Some models use an ID twice, though never in one message.
		asking, _ := lastRound(l.notes)
		env.State, env.CallID, env.Sample, env.Approve = l.toolState(call.Name), asking.id+"/"+call.ID, l.sample(call), l.askOwner(call)
		if p.plan, err = tool.Plan(env, call.Arguments); p.plan.Cleared {
			p.spec.Effect = tools.Reads
		}
		return p, err
	}
	return p, fmt.Errorf("there is no tool %.60q; %s", call.Name, suggest.Hint(call.Name, offered))
}

// approve returns the calls that may be made, and gives the rest their results.
func (l *loop) approve(ctx context.Context, batch []planned) (approved []planned, err error) {
	refusals := make([]string, len(batch))
	for i, p := range batch {
		if p.plan.Cleared || !l.Policy.NeedsApproval(p.spec) {
			continue
		}
		// Nothing is added between approvals, as a commit forgets their answers.
		if err := l.commit(); err != nil {
			return nil, err
		}
		if refusals[i], err = l.Journal.Approve(ctx, l.approval(p)); err != nil {
			return nil, err
		}
	}
	for i, p := range batch {
		if refusals[i] != "" {
			l.report(p, result{text: "denied: " + refusals[i], failed: true})
		} else {
			approved = append(approved, p)
		}
	}
	return approved, l.Journal.MayAct()
}

func (l *loop) approval(p planned) messages.Approval {
	return messages.Approval{
		CallID: p.ID, Tool: p.Name, Action: p.plan.Summary, Preview: fence.Clip(p.plan.Preview, previewBytes), Cwd: l.Env.Cwd,
		Executes: p.spec.Effect == tools.Executes, Commands: p.plan.Commands,
		Digest: digestOf(p.Name, l.Env.Cwd, canonical(p.Arguments), p.plan.Preview),
	}
}

// askOwner is [tools.Env.Approve] for a call.
func (l *loop) askOwner(call ai.Block) func(context.Context, messages.Approval) error {
	return func(ctx context.Context, ask messages.Approval) error {
		return l.review(ctx, call, ask, digestOf(ask.Tool, l.Env.Cwd, ask.Action, ask.Preview))
	}
}

// review puts to the owner something that a call in progress wants to do.
func (l *loop) review(ctx context.Context, call ai.Block, ask messages.Approval, digest string) error {
	ask.CallID, ask.Cwd, ask.Preview, ask.Digest = call.ID, l.Env.Cwd, fence.Clip(ask.Preview, previewBytes), digest
	refusal, err := l.Journal.Approve(ctx, ask)
	if err == nil && refusal != "" {
		err = fmt.Errorf("%w: %s", tools.ErrDenied, refusal)
	}
	return err
}

// digestOf is what a grant for exactly this action is stored under.
func digestOf(parts ...string) string {
	digest := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(digest[:16])
}

// abandonCalls closes the open calls of a run that ends with err. None of them
// has been made: those that were have results, or are left to a later attempt.
func (l *loop) abandonCalls(err error) error {
	if reason, ends := errors.AsType[*messages.Error](err); ends {
		l.settleUnknown(openCalls(l.notes))
		for _, call := range openCalls(l.notes) {
			l.addResult(call, result{text: "not run: " + reason.Message, failed: true})
		}
	}
	return err
}
