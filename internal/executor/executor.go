// Package executor joins the actors to the agent loop: it turns a request and
// the configuration into a model, tools and a policy.
package executor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"lemon/internal/config"
	"lemon/internal/delegate"
	"lemon/internal/faculty"
	"lemon/internal/fresh"
	"lemon/internal/keeper"
	"lemon/internal/policy"
	"lemon/internal/routing"
	"lemon/internal/suggest"
	"lemon/internal/tools"
	"lemon/messages"
)

// Executor is a node's one [actors.Executor].
type Executor struct {
	Config    *config.User
	Keeper    *keeper.Keeper
	Delegate  *delegate.Service
	Router    *routing.Router
	Faculties []faculty.Faculty
	// Home is Lemon's own folder, and Cwd the directory of runs that name none.
	Home, Cwd string
	// Name is the node's own.
	Name string
	// CheckRoute refuses a route that no answer could be delivered to.
	CheckRoute func(messages.Route) error

	places fresh.Cache[place, *config.Settings]
	once   sync.Once
	tools  []tools.Tool // those of the faculties
}

// OutputDir is the folder in a home for commands' output that is too long for a result.
func OutputDir(home string) string { return filepath.Join(home, "output") }

// settings returns the newest that load, so that a typo fails no accepted run.
func (e *Executor) settings() *config.User {
	settings, _ := e.Config.Current()
	return settings
}

// setup is all that a request needs beyond its prompt.
type setup struct {
	since    time.Time // edits before this are seen
	cwd      string
	settings *config.Settings
	model    config.Model
	layers   []messages.ToolPolicy
	policy   policy.Policy
}

// Prepare refuses a request that could only fail, and pins its directory, model
// and thinking level, so that it means the same whenever it runs.
func (e *Executor) Prepare(request messages.Submit) (messages.Submit, error) {
	arrived := time.Now()
	user := e.settings()
	request.AgentID = user.ProfileOf(request.AgentID, request.SessionKey)
	if owner := user.ProfileOf("", request.SessionKey); strings.HasPrefix(request.SessionKey, "agent:") && owner != request.AgentID {
		return request, messages.Errorf(messages.CodeUsage,
			"the session %q is the profile %q's, and not %.70q's; leave out --agent, or use another session", request.SessionKey, owner, request.AgentID)
	}
	request.Node = cmp.Or(request.Node, user.Profiles[request.AgentID].Node)
	if err := cmp.Or(e.checkToolNames(request.ToolPolicy), checkImages(request)); err != nil {
		return request, err
	}
	if request.ReplyTo.Chat != "" {
		if err := e.CheckRoute(request.ReplyTo); err != nil {
			return request, err
		}
	}
	request, err := e.overridden(request)
	if err != nil {
		return request, err
	}
	if request.Node != "" && request.Node != messages.LocalNode && request.Node != e.Name {
		return e.prepareRemote(request)
	}
	request.Node = messages.LocalNode
	if rest, inHome := strings.CutPrefix(request.Cwd+"/", "~/"); inHome {
		request.Cwd = filepath.Join(e.Config.Getenv("HOME"), rest)
	}
	if !filepath.IsAbs(request.Cwd) {
		request.Cwd = filepath.Join(e.Cwd, request.Cwd)
	}
	request.Cwd = filepath.Clean(request.Cwd)
	if request, err = e.address(request); err != nil {
		return request, err
	}
	s, err := e.setup(request, "", arrived)
	if err != nil {
		return request, err
	}
	request.Model, request.ThinkingLevel = pinned(s.model), cmp.Or(request.ThinkingLevel, s.settings.Defaults.ThinkingLevel)
	return request, e.checkModel(s)
}

// place is a directory, under one reading of the user's settings.
type place struct {
	user *config.User
	cwd  string
}

func (p place) settings() (*config.Settings, error) {
	if info, err := os.Stat(p.cwd); err != nil || !info.IsDir() {
		return nil, messages.Errorf(messages.CodeUsage, "there is no directory %.200q to work in; create it, or choose another with --cwd", p.cwd)
	}
	return p.user.For(p.cwd)
}

// setup resolves a request, which from may have sent from another node, by the files as
// they have been since a moment.
func (e *Executor) setup(request messages.Submit, from string, since time.Time) (s setup, err error) {
	here := place{e.Config.LatestSince(since), request.Cwd}
	if s.settings, err = e.places.Since(since, here, here.settings); err != nil {
		return s, messages.AsError(err)
	}
	if s.model, err = s.settings.Model(request.Model, request.AgentID); err != nil {
		return s, messages.AsError(err)
	}
	s.since, s.cwd = since, request.Cwd
	s.model = s.placed(s.model)
	layers, err := s.settings.Policy(request.AgentID)
	var ceiling []messages.ToolPolicy
	if err == nil && from != "" {
		// Naming a laxer profile must not get another node past the default one.
		ceiling, err = s.settings.Policy("")
	}
	// Like the settings, an override may have tightened while the run waited.
	chosen, unread := e.Router.Overrides.For(request.SessionKey)
	if err = cmp.Or(err, unread); err != nil {
		return s, messages.AsError(err)
	}
	s.layers = slices.Concat(layers, ceiling, chosen.Layers(), request.Layers, []messages.ToolPolicy{request.ToolPolicy})
	if s.policy, err = policy.New(s.layers...); err != nil {
		return s, wrongPolicy(err)
	}
	return s, nil
}

func wrongPolicy(err error) error {
	return messages.Errorf(messages.CodeInvalidMessage, "the tool policy is wrong: %v", err)
}

// checkToolNames refuses a misspelt name, which in a denial would deny nothing.
func (e *Executor) checkToolNames(layer messages.ToolPolicy) error {
	names := slices.Concat(layer.Allow, layer.Deny, layer.RequireApproval)
	if len(names) == 0 {
		return nil
	}
	known := namesOf(Tools(e.Faculties))
	for _, name := range names {
		if !slices.Contains(known, name) && !strings.HasPrefix(name, "mcp_") {
			return messages.Errorf(messages.CodeInvalidMessage, "the tool policy names %.60q, which is no tool; %s", name, suggest.Hint(name, known))
		}
	}
	return nil
}
