package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lemon/internal/config"
	"lemon/internal/faculty"
	"lemon/internal/tools"
)

const (
	// envelopeBytes is what a provider's protocol adds to each tool.
	envelopeBytes = 70
	// namesBytes bounds the line that names the other servers.
	namesBytes = 200
	namesIntro = "Find the tools of these MCP servers with tool_search: "

	// A turn waits firstWait for a server whose tools are not known yet, and once
	// that was not enough, laterWait. Both count from the server's start.
	firstWait, laterWait = 10 * time.Second, 3 * time.Second
	// retryAfter is how long turns leave a server that could not start.
	retryAfter = 15 * time.Second
)

// Tools returns none, as those of servers change.
func (*Manager) Tools() []tools.Tool { return nil }

// Brief offers the tools of the servers in the turn's directory. It starts only
// those that it knows nothing of.
func (m *Manager) Brief(ctx context.Context, turn faculty.Turn) faculty.Briefing {
	where := listing{turn.Settings, m.projectOf(turn.Cwd), turn.Cwd}
	servers, _ := m.lists.Since(turn.Since, where, func() (Servers, error) { return load(where.settings, where.project, where.cwd), nil })
	if servers.All == nil && servers.Problems == nil {
		return faculty.Briefing{}
	}
	var notices []string
	for _, problem := range servers.Problems {
		notices = append(notices, problem.Message)
	}
	slots := m.slotsOf(ctx, servers)
	notices = append(notices, discover(ctx, slots)...)
	offers := m.offers(slots)
	for _, o := range offers {
		notices = append(notices, o.warnings...)
	}
	if m.isNews(turn.SessionKey, notices) {
		for _, notice := range notices {
			turn.Notice(notice)
		}
	}
	return brief(offers, turn.Room())
}

// listing is all that a run's servers depend on, beside the files.
type listing struct {
	settings     *config.Settings
	project, cwd string
}

// projectOf takes a directory that had no list a second ago to have none, so that
// a turn costs one stat however deep in a repository it is. A new list is inert
// anyway until it is trusted, which reloads.
func (m *Manager) projectOf(cwd string) string {
	m.mu.Lock()
	looked := m.bare[cwd]
	m.mu.Unlock()
	if time.Since(looked) < time.Second {
		return ""
	}
	file := projectFile(m.Config, cwd)
	if file == "" {
		m.mu.Lock()
		defer m.mu.Unlock()
		remember(m.bare, cwd, time.Now())
	}
	return file
}

func remember[V any](memory map[string]V, key string, value V) {
	if len(memory) >= maxRemembered {
		clear(memory)
	}
	memory[key] = value
}

// isNews spares a session the same notices at every turn.
func (m *Manager) isNews(session string, notices []string) bool {
	digest := digestOf(notices)
	m.mu.Lock()
	defer m.mu.Unlock()
	defer remember(m.told, session, digest)
	return m.told[session] != digest
}

func (m *Manager) slotsOf(ctx context.Context, servers Servers) (slots []*slot) {
	for _, server := range servers.All {
		if server.usable() {
			slots = append(slots, m.slotOf(ctx, server))
		}
	}
	return slots
}

// discover starts, all at once, the servers whose tools are not known. It says which it went without.
func discover(ctx context.Context, slots []*slot) (notices []string) {
	now := time.Now()
	unknown := slices.DeleteFunc(slices.Clone(slots), func(s *slot) bool { return s.known().Catalogue != nil })
	deadlines := make([]time.Time, len(unknown))
	for i, s := range unknown {
		defer s.hold()()
		s.mu.Lock()
		if deadlines[i] = cmp.Or(s.began, now).Add(firstWait); s.Slow {
			deadlines[i] = cmp.Or(s.began, now).Add(laterWait)
		}
		resting := s.failure != nil && now.Sub(s.failedAt) < retryAfter
		s.mu.Unlock()
		if !resting {
			_, _ = s.start(ctx) // await reports what fails
		}
	}
	for i, s := range unknown {
		patient, cancel := context.WithDeadline(ctx, deadlines[i])
		_, err := s.await(patient, now.Add(-retryAfter))
		late := errors.Is(err, context.DeadlineExceeded)
		if cancel(); err == nil || ctx.Err() != nil {
			continue
		}
		if late {
			s.learn(nil)
			err = fmt.Errorf("MCP server %q has not answered yet, so this run is without its tools; `lemon mcp test %s` waits for it", s.Name, s.Name)
		}
		notices = append(notices, err.Error())
	}
	return notices
}

// brief lists the tools of the smallest servers, and names the other servers.
func brief(offers []offer, room int) (briefing faculty.Briefing) {
	bySize := slices.Clone(offers)
	slices.SortStableFunc(bySize, func(a, b offer) int { return a.size() - b.size() })
	listed := map[string]bool{}
	if len(offers) > 1 { // some may be listed and others named
		room -= len(namesIntro) + namesBytes
	}
	for _, o := range bySize {
		room -= o.size()
		listed[o.server] = room >= 0
	}
	var others []string
	for _, o := range offers {
		for _, t := range o.tools {
			t.spec.Unlisted = !listed[o.server]
			briefing.Tools = append(briefing.Tools, t)
		}
		if !listed[o.server] {
			others = append(others, plain(o.server))
		}
	}
	if names := strings.Join(others, ", "); len(names) > namesBytes {
		others = []string{names[:strings.LastIndex(names[:namesBytes], ",")], "and more"}
	}
	if others != nil {
		briefing.System = namesIntro + strings.Join(others, ", ") + "."
	}
	return briefing
}
