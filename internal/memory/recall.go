package memory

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
	"lemon/internal/fence"
	"lemon/internal/tools"
	"lemon/persistence"
)

const (
	recallName   = "recall"
	rememberName = "remember"

	autoBytes = 2048
	autoTime  = 250 * time.Millisecond
	autoHits  = 3
	// A prompt of fewer bytes is too short to tell what it is about.
	minPromptBytes = 12
)

// Tools returns remember and recall.
func (m *Memory) Tools() []tools.Tool { return m.tools }

type recallParams struct {
	Query string `json:"query"`
	Scope string `json:"scope,omitempty" enum:"agent,project"`
	Limit int    `json:"limit,omitempty"`
}

func (m *Memory) recallTool() tools.Tool {
	return tools.Define(recallName, tools.Reads, "Search past sessions and notes by keywords.", func(env tools.Env, p recallParams) (tools.Plan, error) {
		q := Query{Query: p.Query, AgentID: env.AgentID, Limit: min(p.Limit, 10)}
		if p.Scope == "project" {
			q.Cwd = env.Cwd
		}
		return tools.Plan{Summary: p.Query, Run: func(ctx context.Context) (tools.Result, error) {
			found, err := m.Search(ctx, q)
			if err != nil || len(found.Runs)+len(found.Notes) == 0 {
				return tools.Result{Text: "Nothing matches."}, err
			}
			here := ProjectOf(env.Cwd)
			return tools.Result{Text: strings.Join(found.entries(askedTerms(p.Query), here, summaryBytes), "\n"), Untrusted: true}, nil
		}}, nil
	})
}

// entries tells a model in the project here what was found: each run once, with at
// most limit bytes of its prompt and of its answer, then the notes.
func (f Found) entries(terms []term, here string, limit int) (entries []string) {
	for i, hit := range f.Runs {
		if slices.ContainsFunc(f.Runs[:i], func(other Hit) bool { return other.same(hit.Document) }) {
			continue
		}
		labels := []string{time.UnixMilli(hit.IngestedAtMs).Format(time.DateOnly), cmp.Or(hit.RunID, "learned")}
		if hit.Outcome != Success {
			labels = append(labels, "outcome: "+hit.Outcome)
		}
		if hit.Scripted {
			labels = append(labels, "scripted answer")
		}
		if hit.WorkspaceKey != here && hit.WorkspaceKey != "" {
			labels = append(labels, "in another project, "+hit.WorkspaceKey)
		}
		entries = append(entries, fmt.Sprintf("[%s]\nAsked: %s\nAnswered: %s",
			strings.Join(labels, "; "), excerpt(hit.PromptSummary, terms, limit), excerpt(hit.AnswerSummary, terms, limit)))
	}
	for _, note := range f.Notes {
		entries = append(entries, fmt.Sprintf("%s:%d: %s", note.Path, note.Line, note.Text))
	}
	return entries
}

// Brief adds the project's notes to the system prompt, and to the run's message
// what memory has that bears on it.
func (m *Memory) Brief(ctx context.Context, turn faculty.Turn) (briefing faculty.Briefing) {
	if !turn.Main {
		return faculty.Briefing{Withheld: []string{rememberName, recallName}}
	}
	where := workplace{turn.Workspace, turn.Cwd}
	here, err := m.projects.Since(turn.Since, where, where.look)
	if briefing.System = here.notes; err != nil {
		turn.Notice("this project's notes are left out: " + err.Error())
	}
	switch feature := turn.Settings.Features.SessionSearch; {
	case feature == config.Off:
		briefing.Withheld = []string{recallName}
	case feature == config.DefaultOn && turn.Settings.Memory.AutoRecall && turn.Offers(recallName):
		briefing.Context, err = m.recallUnasked(ctx, turn, here.project)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("it took over %s", autoTime)
		}
		if err != nil && ctx.Err() == nil {
			turn.Notice("this turn goes without automatic recall: " + err.Error())
		}
	}
	return briefing
}

// workplace is where a run works, and projectNotes what its files have to say of that.
type (
	workplace    struct{ workspace, cwd string }
	projectNotes struct{ project, notes string }
)

// look names the project even if its notes cannot be read.
func (w workplace) look() (projectNotes, error) {
	project := ProjectOf(w.cwd)
	notes, err := projectBriefing(w.workspace, project)
	return projectNotes{project, notes}, err
}

// recallUnasked searches the turn's own project, and what belongs to none.
func (m *Memory) recallUnasked(ctx context.Context, turn faculty.Turn, project string) (string, error) {
	terms, _ := queryTerms(turn.Prompt)
	if len(terms) == 0 || len(strings.TrimSpace(turn.Prompt)) < minPromptBytes {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, autoTime)
	defer cancel()
	s := search{terms: terms, unwanted: []term{sessionTerm(turn.SessionKey), scriptedTerm()}, limit: autoHits, unasked: true, since: turn.Since}
	agent := cmp.Or(turn.AgentID, defaultAgent)
	runs, err := m.searchShelves(ctx, s, func(*persistence.Tx) []string { return []string{shelfKey(agent, ""), shelfKey(agent, project)} })
	if err != nil {
		return "", err
	}
	notes, err := m.searchNotes(ctx, turn.Workspace, s, turn.Settings.Secrets())
	if err != nil || len(runs)+len(notes) == 0 {
		return "", err
	}
	const source = "memory: earlier runs and notes that may bear on this message"
	room, size := autoBytes-len(fence.Wrap(source, "", autoBytes)), 0
	for _, note := range notes {
		size += len(note.Path) + len(note.Text) + 10
	}
	keep := m.retention()
	runs = slices.DeleteFunc(runs, func(hit Hit) bool { return hit.IngestedAtMs < keep.sinceMs })
	// Runs share what the notes leave, so that a lone one is told at more length.
	share := max((room-size)/max(len(runs), 1)/2-40, 150)
	var text []string
	for _, entry := range (Found{runs, notes}).entries(terms, project, share) {
		if len(entry) < room {
			text, room = append(text, entry), room-len(entry)-1
		}
	}
	if text == nil {
		return "", nil
	}
	return fence.Wrap(source, strings.Join(text, "\n"), autoBytes), nil
}
