package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lemon/messages"
)

// Nodes is a run's way to the rest of its cluster.
type Nodes interface {
	List() []messages.Node
	// Delegate submits a run that has no more rights than the caller's, and
	// returns its receipt. With continued, the run carries on the caller's last
	// such session on that node. When ctx ends it cancels the run.
	Delegate(ctx context.Context, request messages.Submit, continued bool) (messages.Run, error)
}

type agentParams struct {
	Node            string `json:"node"`
	Prompt          string `json:"prompt" doc:"The whole task: it sees nothing of this conversation"`
	Cwd             string `json:"cwd,omitempty" doc:"A directory on that node"`
	AgentID         string `json:"agent_id,omitempty" doc:"A profile on that node"`
	ContinueSession bool   `json:"continue_session,omitempty" doc:"Keep the history of earlier such calls"`
}

var agentTool = Define("agent", Executes, "Have the assistant on another node do a task, and wait for its answer. No files are copied.", func(env Env, p agentParams) (Plan, error) {
	if p.Node == "" || p.Node == messages.LocalNode {
		return Plan{}, errors.New("name another node; the nodes tool lists them")
	}
	where := p.Node
	if p.Cwd != "" {
		where += ":" + p.Cwd
	}
	if p.AgentID != "" {
		where += " as " + p.AgentID
	}
	return Plan{Summary: fmt.Sprintf("on %s: %s", where, p.Prompt), Run: func(ctx context.Context) (Result, error) {
		run, err := env.Nodes.Delegate(ctx, messages.Submit{Node: p.Node, Prompt: p.Prompt, Cwd: p.Cwd, AgentID: p.AgentID}, p.ContinueSession)
		switch {
		case run.Status == messages.OutcomeUnknown || err != nil && (run.RunID != "" || messages.AsError(err).Code == messages.CodeOutcomeUnknown):
			return Result{}, fmt.Errorf("%w: node %q went out of sight during the task, of which any part may have been done", ErrUnknown, p.Node)
		case err != nil:
			return Result{Untrusted: true}, err
		case run.Error != nil:
			return Result{Text: report(run), Untrusted: true}, fmt.Errorf("the run %s: %w", run.Status, run.Error)
		}
		return Result{Text: report(run), Untrusted: true}, nil
	}}, nil
})

// report is a delegated run's answer, and then where it worked and what it changed.
func report(run messages.Run) string {
	lines := []string{run.Answer, ""}
	if place := run.Workspace; place != nil {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("Ran on %s in %s %s %.12s", place.Node, place.Dir, place.Branch, place.Commit)))
		for _, change := range place.Changed {
			lines = append(lines, change.Kind+" "+change.Path)
		}
		if place.Incomplete {
			lines = append(lines, "Other files may have changed too.")
		}
	}
	for _, call := range run.UncertainCalls {
		lines = append(lines, "Outcome unknown: "+call.Tool+" "+call.Summary)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
