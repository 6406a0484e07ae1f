// Package lsp puts language servers behind tools: a file's problems, definitions,
// references, documentation, symbols, and renaming.
//
// The disk is the only truth. Each call tells its server what has changed there,
// and opens the files that it asks about, so a server can die at any time and
// nothing is lost.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"lemon/internal/config"
	"lemon/internal/driver"
	"lemon/internal/faculty"
	"lemon/internal/fresh"
	"lemon/internal/tools"
)

const (
	diagnosticsName = "lsp_diagnostics"
	renameName      = "lsp_rename"

	maxServers = 8
	idleAfter  = 10 * time.Minute
	// maxTimeouts is more than one, or a server that is slow to load would never get to finish.
	maxTimeouts = 2
)

// Faculty offers the lsp tools, and checks the file tools' changes.
type Faculty struct {
	pool     driver.Pool[*server]
	tools    []tools.Tool
	withheld fresh.Cache[*config.Settings, []string]
}

// New starts nothing. It follows the user's settings, in which no project has a say.
func New(host driver.Host) *Faculty {
	f := &Faculty{pool: driver.Pool[*server]{Host: host, Kind: "lsp", Idle: idleAfter, Max: maxServers}}
	for _, tool := range []tools.Tool{
		tools.Define(diagnosticsName, tools.Reads, "List the errors and warnings in a file of code, from its language server.", f.planDiagnostics),
		tools.Define("lsp_definition", tools.Reads, "Find where a name in code is defined.", f.planDefinition),
		tools.Define("lsp_references", tools.Reads, "Find every use of a name in code, such as a function's callers.", f.planReferences),
		tools.Define("lsp_hover", tools.Reads, "Show the type and documentation of a name in code.", f.planHover),
		tools.Define("lsp_symbols", tools.Reads, "Outline a file of code, or with query search its project's declarations.", f.planSymbols),
		tools.Define(renameName, tools.Edits, "Rename a variable, function or type in all the code that uses it.", f.planRename),
	} {
		f.tools = append(f.tools, tools.Unlisted(tool))
	}
	return f
}

// Tools implements [faculty.Faculty].
func (f *Faculty) Tools() []tools.Tool { return f.tools }

// Brief withholds the tools unless some server is installed.
func (f *Faculty) Brief(_ context.Context, turn faculty.Turn) (briefing faculty.Briefing) {
	settings := turn.Settings.Runtime.Tools.LSP
	if settings.Enabled && turn.Offers(diagnosticsName) {
		briefing.Diagnose = f.diagnoseChanges
	}
	briefing.Withheld, _ = f.withheld.Since(turn.Since, turn.Settings, func() (names []string, _ error) {
		if !settings.Enabled || !slices.ContainsFunc(kindsOf(turn.Settings), func(k kind) bool { return k.on() && k.installed() != "" }) {
			for _, tool := range f.tools {
				names = append(names, tools.Outline(tool).Name)
			}
		}
		return names, nil
	})
	return briefing
}

func (f *Faculty) settings() *config.Settings { return &f.pool.Config.Latest().Settings }

// A query is what a call does with its server, to which its file is open.
type query func(ctx context.Context, s *server, d *document) (string, error)

// plan makes a call that only asks about a file.
func (f *Faculty) plan(env tools.Env, summary, path string, q query) (tools.Plan, error) {
	if _, err := tools.Readable(env, path); err != nil {
		return tools.Plan{}, err
	}
	return tools.Plan{Summary: summary, Run: func(ctx context.Context) (tools.Result, error) {
		text, err := f.consult(ctx, env, path, q)
		return tools.Result{Text: text, Untrusted: true}, err
	}}, nil
}

func (f *Faculty) consult(ctx context.Context, env tools.Env, path string, q query) (text string, err error) {
	d, err := read(env, path)
	if err != nil {
		return "", err
	}
	p, err := projectOf(f.settings(), env, d.path)
	if err != nil {
		return "", err
	}
	err = f.use(ctx, env, p, func(ctx context.Context, s *server) (err error) {
		if d, err = read(env, path); err != nil { // again, as the turn may have been long in coming
			return err
		}
		if err = s.show(ctx, d); err == nil {
			text, err = q(ctx, s, d)
		}
		return err
	})
	return text, err
}

// use gives work a project's server to itself, up to date, and for a limited time.
func (f *Faculty) use(ctx context.Context, env tools.Env, p project, work func(context.Context, *server) error) error {
	seconds := f.settings().Runtime.Tools.LSP.TimeoutSeconds
	late := fmt.Errorf("it did not answer in the %d s that [runtime.tools.lsp] timeout_seconds allows", seconds)
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second, late)
	defer cancel()
	if s, ok := f.pool.Running(p.key()); ok && (s.life.Err() != nil || !reflect.DeepEqual(s.project, p)) {
		f.pool.Stop(p.key()) // it is on its way out, or its settings have changed
	}
	s, release, err := f.pool.Use(ctx, p.key(), f.serve(p))
	if err != nil {
		return fmt.Errorf("%s: %w", p.id, err)
	}
	defer release()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return fmt.Errorf("%s is busy with another call: %w", p.id, context.Cause(ctx))
	}
	if err = s.greet(ctx, f.pool.Version); err == nil {
		err = s.catchUp(ctx, env)
	}
	if err == nil {
		err = work(ctx, s)
	}
	if !errors.Is(err, late) {
		s.timeouts = 0
	} else if s.timeouts++; s.timeouts == maxTimeouts {
		s.end(late)
	}
	switch {
	case err == nil:
		return nil
	case s.life.Err() != nil:
		if now, _ := f.pool.Running(p.key()); now == s {
			f.pool.Stop(p.key())
		}
		return fmt.Errorf("%s: %w; the next call starts it afresh", p.id, err)
	case errors.Is(err, late):
		return fmt.Errorf("%s: %w; it may still be loading the project, so try again", p.id, err)
	}
	return fmt.Errorf("%s: %w", p.id, err)
}
