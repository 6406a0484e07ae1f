// Package memory is what the assistant knows from one session to the next: the
// notes that it keeps with the remember tool, and a document for each past run,
// which the recall tool and automatic recall search.
//
// # Promises
//
//   - A run is read from the log of receipts exactly once, so a document that was
//     forgotten or has expired does not come back.
//   - A run that seems to hold a secret is withheld whole.
//   - A search never leaves its agent, and automatic recall never its project.
//   - Each method sees every run that ended before it was called. Automatic recall
//     waits for nothing, and may miss a run that ended milliseconds ago.
//   - The index can be rebuilt from the documents.
package memory

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"lemon/internal/config"
	"lemon/internal/fresh"
	"lemon/internal/tools"
	"lemon/persistence"
)

// Memory is one node's memory. It is safe for concurrent use.
type Memory struct {
	store  *persistence.Store
	config *config.User
	tools  []tools.Tool
	now    func() time.Time
	ended  chan struct{} // holds a token when there may be receipts to read

	segments cache[part]
	notes    cache[*noteFile]
	listings fresh.Cache[string, []foundFile] // by workspace
	projects fresh.Cache[workplace, projectNotes]
}

// New returns the memory in a store. [Memory.Follow] keeps it up to date.
func New(store *persistence.Store, settings *config.User) *Memory {
	m := &Memory{store: store, config: settings, now: time.Now, ended: make(chan struct{}, 1)}
	m.tools = []tools.Tool{m.rememberTool(), m.recallTool()}
	return m
}

// settings returns the newest that load.
func (m *Memory) settings() *config.User { return m.config.Latest() }

// Filter selects documents. The zero value selects all.
type Filter struct {
	AgentID    string `json:"agentId,omitempty" doc:"Only this profile's."`
	SessionKey string `json:"sessionKey,omitempty" doc:"Only this session's."`
	Cwd        string `json:"cwd,omitempty" doc:"Only those of the project that this directory lies in."`
}

// shelves returns the keys of the shelves that f may select from.
func (f Filter) shelves(tx *persistence.Tx) []string {
	var r persistence.Range
	if f.AgentID != "" {
		r.Prefix = agentPrefix(f.AgentID)
	}
	project := digest(ProjectOf(f.Cwd))
	return slices.DeleteFunc(slices.Collect(shelvesTable.Keys(tx, r)), func(key string) bool {
		return f.Cwd != "" && key[len(key)-len(project):] != project
	})
}

func (f Filter) selects(d Document) bool { return f.SessionKey == "" || f.SessionKey == d.SessionKey }

// ready checks a request's directory, and brings memory up to date for it.
func (m *Memory) ready(ctx context.Context, cwd string) error {
	if cwd != "" && !filepath.IsAbs(cwd) {
		return invalid("cwd is %.200q; give an absolute path", cwd)
	}
	if err := m.ingest(ctx, m.store.Update); err != nil {
		return err
	}
	return m.tidy(ctx, m.store.Update)
}
