package executor

import (
	"context"

	"lemon/actors"
	"lemon/internal/agent"
	"lemon/internal/tools"
)

// session is an [actors.Agent]: one session's loop, and its background processes.
type session struct {
	*tools.Shell
	executor *Executor
	agent    agent.Agent
}

func (s *session) Execute(ctx context.Context, job *actors.Job) (actors.Outcome, error) {
	// The configuration is read again, as it may have tightened while the run waited.
	setup, err := s.executor.setup(job.Request)
	if err != nil {
		return actors.Outcome{}, err
	}
	provider, err := s.executor.provider(setup)
	if err != nil {
		return actors.Outcome{}, err
	}
	answer, last, err := s.agent.Run(ctx, agent.Turn{
		RunID: job.ID, Prompt: job.Request.Prompt,
		Session: job.SessionID, Stored: job.Stored, Resumed: job.Resumed, Unsettled: job.Unsettled,

		Provider: provider, Model: setup.model.Name,
		Instructions: setup.settings.Profiles[job.Request.AgentID].SystemPrompt,
		MaxToolTurns: setup.settings.Runtime.MaxToolTurns,

		Tools: tools.All(), Policy: setup.policy, Secrets: setup.settings.Secrets(),
		Env: tools.Env{Cwd: job.Request.Cwd, Home: s.executor.Home, Shell: s.Shell},

		Journal: journal{job},
	})
	return actors.Outcome{Answer: answer, Last: actors.Step(last)}, err
}

// journal is a job in the agent loop's terms.
type journal struct{ *actors.Job }

func (j journal) Commit(step agent.Step) error { return j.Job.Commit(actors.Step(step)) }
