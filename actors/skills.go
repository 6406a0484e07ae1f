package actors

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"lemon/messages"
	"lemon/supervisors"
)

// GlobalSkills is the scope of the skills that belong to no project. Any other
// scope is a project's absolute directory.
const GlobalSkills = "global"

const (
	// skillsSettle is how long changes gather before a scan that nobody waits for.
	skillsSettle = 50 * time.Millisecond
	// A registry costs more to wake than a conversation, and so stays skillsStay
	// times as long, unless there are more than skillsCrowd.
	skillsStay  = 20
	skillsCrowd = 16
	skillsWait  = 30 * time.Second
)

// Skills is what the skill registry's grains know of skills.
type Skills interface {
	// Open is called for each start of a scope's grain. It must be quick.
	Open(scope string) SkillScope
	// Answer answers ListSkills, FindSkills or GetSkill, in the goroutine that asked.
	Answer(ctx context.Context, snapshot SkillSnapshot, message any) (any, error)
}

// SkillScope is the files of one scope. Its methods are called concurrently.
type SkillScope interface {
	// Scan reads the files. One scan runs at a time.
	Scan() SkillSnapshot
	// Stale reports, quickly, whether they may have changed since the last scan began.
	Stale() bool
	// Watch calls changed when it finds that they have, until ctx ends.
	Watch(ctx context.Context, changed func())
	Close()
}

// SkillSnapshot is what a scan found. It is never changed.
type SkillSnapshot struct {
	// Identity is a hash of all that was read.
	Identity string `json:"identity"`
	Skills   int    `json:"skills"`
	// Watched is false if the files must be scanned at each use.
	Watched bool `json:"watched"`
	Content any  `json:"-"`
}

// registry holds a scope's snapshot. It stores nothing, as the files are the truth.
type registry struct {
	*Runtime
	files SkillScope
	state registryState
	// Those served wait for the scan in progress. Those that came during it are
	// late, since it may have read a file before they changed it.
	served, late []func()
	forced       bool
	used         time.Time
}

type registryState struct {
	Scope string `json:"scope"`
	SkillSnapshot
	Scans       int   `json:"scans"`
	ScannedAtMs int64 `json:"scannedAtMs"`
	Scanning    bool  `json:"scanning"`
}

type (
	wantSkills    struct{}
	skillsChanged struct{}
	skillsSettled struct{}
)

func (g *registry) Start(ctx *supervisors.Context) error {
	g.state.Scope, g.forced, g.used = identity(ctx), true, time.Now()
	g.files = g.skills.Open(g.state.Scope)
	g.registries.Add(1)
	ctx.Cleanup(func() { g.registries.Add(-1) })
	ctx.Cleanup(g.files.Close)
	self := ctx.Self()
	ctx.Go(func(life context.Context) any {
		g.files.Watch(life, func() { self.Send(skillsChanged{}) })
		return nil
	})
	ctx.After(g.stay(), idle{})
	return nil
}

type scanned SkillSnapshot

func (g *registry) Receive(ctx *supervisors.Context, message any) (any, error) {
	switch message := message.(type) {
	case wantSkills, messages.ListSkills, messages.FindSkills, messages.GetSkill:
		g.await(ctx)
	case messages.RefreshSkills:
		g.forced = true
		g.await(ctx)
	case messages.Inspect:
		if g.state.Scans > 0 {
			return g.state, nil
		}
		g.await(ctx)
	case skillsChanged:
		ctx.After(skillsSettle, skillsSettled{})
	case skillsSettled:
		g.late = append(g.late, func() {})
		g.serve(ctx)
	case scanned:
		g.state.SkillSnapshot, g.state.Scanning = SkillSnapshot(message), false
		g.state.Scans, g.state.ScannedAtMs = g.state.Scans+1, nowMs()
		answerAll(g.served)
		g.served = nil
		g.serve(ctx)
	case idle:
		if left := g.stay() - time.Since(g.used); left > 0 || g.state.Scanning {
			ctx.After(max(left, skillsSettle), idle{})
		} else {
			ctx.Exit(nil)
		}
	}
	return nil, nil
}

func (g *registry) stay() time.Duration {
	if g.state.Scope != GlobalSkills && g.registries.Load() > skillsCrowd {
		return min(time.Second, g.limits.Idle)
	}
	return skillsStay * g.limits.Idle
}

// await answers the call in progress with a snapshot that is no older than the call.
func (g *registry) await(ctx *supervisors.Context) {
	answer := ctx.Defer()
	g.late, g.used = append(g.late, func() { answer(g.state, nil) }), time.Now()
	g.serve(ctx)
}

func (g *registry) serve(ctx *supervisors.Context) {
	switch {
	case g.state.Scanning || len(g.late) == 0:
		return
	case g.forced || g.files.Stale():
		g.served, g.forced, g.state.Scanning = g.late, false, true
		ctx.Go(func(context.Context) any { return scanned(g.files.Scan()) })
	default:
		answerAll(g.late)
	}
	g.late = nil
}

func answerAll(waiting []func()) {
	for _, answer := range waiting {
		answer()
	}
}

// registrySupervisor declares the supervisor of the skill grains, if there are skills.
func (r *Runtime) registrySupervisor() []supervisors.Child {
	if r.skills == nil {
		return nil
	}
	return []supervisors.Child{supervisors.Spec{
		Name: registryName, Strategy: supervisors.Dynamic,
		Intensity: supervisors.Intensity{Restarts: supervisors.Unlimited},
		Backoff:   supervisors.Backoff{Min: 10 * time.Millisecond, Max: time.Second},
	}.Child()}
}

// SkillSnapshot returns a scope's skills as they are now.
func (r *Runtime) SkillSnapshot(ctx context.Context, scope string) (SkillSnapshot, error) {
	state, err := r.askRegistry(ctx, scope, wantSkills{})
	return state.SkillSnapshot, err
}

func (r *Runtime) askRegistry(ctx context.Context, scope string, message any) (registryState, error) {
	ctx, cancel := context.WithTimeout(ctx, skillsWait)
	defer cancel()
	reply, err := r.query(ctx, skillsKind+"/"+scope, message)
	if errors.Is(err, supervisors.ErrNotDelivered) || errors.Is(err, supervisors.ErrUnknown) {
		err = messages.Errorf(messages.CodeUnavailable, "%v; `lemon actor tree` shows its restarts", err)
	}
	state, _ := reply.(registryState)
	return state, err
}

// askSkills answers an operator. Listing and scoring happen here, off the grain.
func (r *Runtime) askSkills(ctx context.Context, scope string, message any) (any, error) {
	if scope != GlobalSkills {
		if info, err := os.Stat(scope); err != nil || !info.IsDir() {
			return nil, messages.Errorf(messages.CodeNotFound, "%.200q is no directory; use skills/global, or skills/ and a project's absolute directory", scope)
		}
	}
	state, err := r.askRegistry(ctx, scope, message)
	if err != nil {
		return nil, err
	}
	switch message.(type) {
	case messages.Inspect, messages.RefreshSkills:
		return state, nil
	}
	return r.skills.Answer(ctx, state.SkillSnapshot, message)
}

// skillScope gives a scope its one spelling. A directory's first "/" may be left out.
func skillScope(key string) string {
	if key == GlobalSkills {
		return key
	}
	return filepath.Join("/", key)
}
