package executor

import (
	"cmp"
	"context"

	"lemon/actors"
	"lemon/internal/agent"
	"lemon/internal/delegate"
	"lemon/internal/secrets"
	"lemon/internal/tools"
	"lemon/internal/workspace"
	"lemon/messages"
)

// session is an [actors.Agent]: one session's loop, and its background processes.
type session struct {
	*tools.Shell
	executor *Executor
	agent    agent.Agent
}

// Open returns the agent of a session.
func (e *Executor) Open(string) actors.Agent {
	options := tools.ShellOptions{Environ: e.settings().CommandEnviron(), OutputDir: OutputDir(e.Home), Masker: func() *secrets.Masker { return e.settings().Masker() }}
	return &session{Shell: tools.NewShell(e.Keeper, options), executor: e}
}

func (s *session) Execute(ctx context.Context, job *actors.Job) (outcome actors.Outcome, err error) {
	e := s.executor
	if job.Request.Node != messages.LocalNode {
		return s.delegate(ctx, job)
	}
	// The configuration is read again, as it may have tightened while the run waited.
	setup, err := e.setup(job.Request, job.From, job.ReadyAt)
	if err != nil {
		return outcome, err
	}
	if outcome, referred, err := s.refer(ctx, job, setup); referred {
		return outcome, err
	}
	purse := purse{e, job, setup}
	provider, err := purse.provider(setup.model)
	if err != nil {
		return outcome, err
	}
	log := &journal{Job: job}
	images, _ := tools.CheckImages(job.Request.Images) // they were checked at admission
	turn := agent.Turn{
		RunID: job.ID, Prompt: job.Request.Prompt, Images: images, CompactOnly: job.Request.Compact,
		Session: job.SessionID, Stored: job.Stored, Branch: job.Branch, Given: job.Request.History, Resumed: job.Resumed, Unsettled: job.Unsettled,

		Provider: provider, Model: setup.model.Name, Thinking: job.Request.ThinkingLevel, Purse: purse,
		Window: e.Router.Window(ctx, setup.settings, setup.model), Compaction: e.compaction(purse, job.Request.Compact),
		Instructions: setup.settings.Profiles[job.Request.AgentID].SystemPrompt,
		MaxToolTurns: setup.settings.Runtime.MaxToolTurns, Zone: setup.settings.Zone(),

		Tools: tools.All(), Policy: setup.policy, Masker: setup.settings.Masker, OutputDir: OutputDir(e.Home),
		Env: tools.Env{Cwd: job.Request.Cwd, Home: e.Home, MCPFile: setup.settings.MCPFile(), KeyFiles: setup.settings.KeyFiles(), Masker: setup.settings.Masker(), Shell: s.Shell, Caller: tools.Caller{
			RunID: job.ID, Above: job.Above(), SessionID: job.SessionID, SessionKey: job.Request.SessionKey, AgentID: job.Request.AgentID,
			Workspace: setup.settings.Workspace(job.Request.AgentID), ReplyTo: job.Request.ReplyTo, Layers: setup.layers,
			Main: job.From == "" && job.Parent == "" && job.Request.ReplyTo.Audience == messages.Owner,
		}},

		Journal: log,
	}
	if cluster := e.Delegate.Cluster; job.From != "" {
		// A run for another node is offered no way to a third.
		log.watch = workspace.Start(turn.Env, cluster.Name(), job.Request.Model, job.Resumed)
		job.Emit(messages.Event{Type: messages.EventWorkspace, Workspace: log.watch.Place()})
		defer func() { outcome.Workspace = log.watch.End() }()
	}
	e.relate(job, setup, &turn)
	e.equip(ctx, &turn, setup.settings, setup.since)
	turn.Knowledge = paragraphs([]string{turn.Knowledge, job.Request.Instructions}) // last, as what is before it is cached
	answer, last, err := s.agent.Run(delegate.Bind(ctx, job), turn)
	return actors.Outcome{Answer: answer, Last: actors.Step(last)}, err
}

// journal is a job in the agent loop's terms.
type journal struct {
	*actors.Job
	watch *workspace.Watch // set for a run that is done for another node
}

func (j *journal) MayAct() error { return cmp.Or(j.CheckRoom(), delegate.CheckLease(j.Job)) }

// Steering comes before each request. A node that thaws may see a call end with its
// lease before it hears of the lease, and must not go on from there.
func (j *journal) Steering() ([]string, error) {
	if err := delegate.CheckLease(j.Job); err != nil {
		return nil, err
	}
	return j.Job.Steering()
}

func (j *journal) Commit(step agent.Step) error {
	if len(step.Begin) == 0 {
		return j.Job.Commit(actors.Step(step))
	}
	if j.watch != nil {
		j.watch.BeforeEffect()
	}
	// Looking and committing take time, and the calls begin as soon as this returns.
	return cmp.Or(j.Job.Commit(actors.Step(step)), delegate.CheckLease(j.Job))
}
