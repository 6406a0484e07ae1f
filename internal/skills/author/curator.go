package author

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lemon/internal/skills"
	"lemon/internal/skills/audit"
	"lemon/messages"
)

const (
	keptReports = 100
	// maxReviewed bounds the skills that one review prompt lists.
	maxReviewed = 200
	// reviewSession starts the session key of a review.
	reviewSession = "curator:"
)

// upkeepTools are all that a review may use.
var upkeepTools = []string{"read_skill", toolName, "remember", "recall"}

// Curator ages the skills that agents made in one scope. It deletes none.
type Curator struct {
	Places  skills.Places
	Project bool
}

// CuratorStatus is what a curator remembers.
type CuratorStatus struct {
	LastRunAt      time.Time `json:"lastRunAt,omitzero"`
	LastSummary    string    `json:"lastRunSummary,omitempty"`
	LastReport     string    `json:"lastReportPath,omitempty"`
	LastCandidates int       `json:"lastCandidateCount"`
	Paused         bool      `json:"paused"`
	Runs           int       `json:"runCount"`
}

// curatorState is a [CuratorStatus] as skills.curator.json spells it.
type curatorState struct {
	LastRunAt      time.Time `json:"last_run_at,omitzero"`
	LastSummary    string    `json:"last_run_summary,omitempty"`
	LastReport     string    `json:"last_report_path,omitempty"`
	LastCandidates int       `json:"last_candidate_count"`
	Paused         bool      `json:"paused"`
	Runs           int       `json:"run_count"`
}

// Curation is one run of a curator.
type Curation struct {
	StartedAt   time.Time    `json:"startedAt"`
	Scope       string       `json:"scope"`
	Checked     int          `json:"checked"`
	Summary     string       `json:"summary"`
	Transitions []Transition `json:"transitions"`
	// Candidates are the agents' skills that remain in use, and are not pinned.
	Candidates []Standing `json:"candidates"`
	// ReviewPrompt asks an agent to consolidate the candidates, if there are any.
	ReviewPrompt string `json:"reviewPrompt,omitempty"`
	ReviewRunID  string `json:"reviewRunId,omitempty"`
	ReviewError  string `json:"reviewError,omitempty"`
	ReportPath   string `json:"reportPath"`
}

func (c Curator) scope() skills.Scope { return c.Places.Scope(c.Project) }

func (c Curator) stateFile() string { return filepath.Join(c.scope().State, "skills.curator.json") }

// Status returns what the curator remembers.
func (c Curator) Status() (CuratorStatus, error) {
	state, err := skills.ReadState[curatorState](c.stateFile())
	return CuratorStatus(state), err
}

// Pause stops or resumes the runs that a node starts. [Curator.Run] ignores it.
func (c Curator) Pause(paused bool) error {
	return skills.EditState(c.stateFile(), func(state *curatorState) error {
		state.Paused = paused
		return nil
	})
}

// Run ages the skills and writes its reports. Given a reviewer, it also submits
// the review prompt, and a refusal of that is in the reports.
func (c Curator) Run(ctx context.Context, ages Ages, reviewer messages.Submitter) (Curation, error) {
	run := Curation{StartedAt: time.Now().UTC(), Scope: c.scope().Name, Transitions: []Transition{}, Candidates: []Standing{}}
	if err := ages.check(); err != nil {
		return run, err
	}
	err := skills.EditState(c.stateFile(), func(state *curatorState) error {
		if err := c.age(&run, ages); err != nil {
			return err
		}
		if reviewer != nil && run.ReviewPrompt != "" {
			// The key holds until this run is recorded, so a crash cannot submit twice.
			key := fmt.Sprintf("%s%s:%.12s", reviewSession, run.Scope, digest(fmt.Sprint(c.stateFile(), state.Runs, state.LastRunAt.Unix())))
			accepted, err := reviewer.Submit(ctx, messages.Submit{
				Prompt: run.ReviewPrompt, Cwd: c.Places.Cwd, SessionKey: key, IdempotencyKey: key,
				ToolPolicy: messages.ToolPolicy{Allow: upkeepTools},
			})
			if run.ReviewRunID = accepted.RunID; err != nil {
				run.ReviewError = err.Error()
			}
		}
		err := c.writeReports(&run)
		*state = curatorState{run.StartedAt.Truncate(time.Second), run.Summary, run.ReportPath, len(run.Candidates), state.Paused, state.Runs + 1}
		return err
	})
	return run, err
}

func (c Curator) age(run *Curation, ages Ages) error {
	places := c.Places
	if !c.Project {
		places.Cwd = "" // so that a project's skill hides no global one
	}
	entries := skills.Scan(places)
	err := skills.EditState(c.scope().UsageFile(), func(usage *skills.Usage) error {
		for _, entry := range entries {
			record := usage.Skills[entry.Key]
			standing := assess(entry, record, ages, run.StartedAt)
			if entry.Scope != run.Scope || !standing.AgentMade {
				continue
			}
			if run.Checked++; standing.Due == archived {
				if err := c.scope().SetDisabled(entry.Key, true); err != nil {
					return err
				}
			}
			if standing.Due != "" {
				run.Transitions = append(run.Transitions, Transition{entry.Key, run.Scope, standing.Lifecycle, standing.Due})
				record.LifecycleState, record.StateUpdatedAt, record.StateUpdatedByAgentID = standing.Due, now(), "curator"
				usage.Skills[entry.Key], standing.Lifecycle, standing.Due = record, standing.Due, ""
			}
			// A key goes into the prompt, and a project's usage file can name any folder.
			if (standing.Lifecycle == active || standing.Lifecycle == stale) && checkKey(entry.Key) == nil {
				run.Candidates = append(run.Candidates, standing)
			}
		}
		return nil
	})
	sortStandings(run.Candidates)
	run.Summary = fmt.Sprintf("checked %d, marked stale %d, archived %d, reactivated %d", run.Checked, run.count(stale), run.count(archived), run.count(active))
	if len(run.Candidates) > 0 {
		run.ReviewPrompt = fmt.Sprintf(reviewPrompt, run.Scope) + bullets(run.Candidates[:min(len(run.Candidates), maxReviewed)])
	}
	return err
}

const reviewPrompt = `Tidy the skills listed below, which agents wrote in the %s scope. Touch no other skill.

Read them with read_skill. Where a narrow skill is one case of a broader job, fold it into a broad skill with skill_manage: best by patching one that exists, next by adding a support file to it, and last by creating a new one. Then archive the skill that was absorbed. Delete nothing, and leave alone what is already distinct. End by saying what you changed.

`

// mayReview holds a review to the curator's own promises, whatever its model does.
func (w Workshop) mayReview(action, key string) error {
	entry, err := skills.Find(w.Places, key)
	if action == "create" && err != nil {
		return nil
	} else if err != nil {
		return err
	}
	usage, err := skills.ReadState[skills.Usage](w.Places.Scope(entry.Scope == skills.Project).UsageFile())
	switch standing := assess(entry, usage.Skills[key], Ages{}, now()); {
	case err != nil:
		return err
	case !standing.AgentMade || standing.Lifecycle == pinned:
		return fmt.Errorf("the curator leaves %q alone, since it is pinned or no agent made it", key)
	case action == "delete":
		return errors.New("the curator deletes no skill; archive it")
	}
	return nil
}

func (run Curation) count(to string) int {
	return len(slices.DeleteFunc(slices.Clone(run.Transitions), func(t Transition) bool { return t.To != to }))
}

func bullets[T fmt.Stringer](items []T) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintf(&text, "- %s\n", item)
	}
	return cmp.Or(text.String(), "None.\n")
}

func (t Transition) String() string {
	if t.From == t.To {
		return fmt.Sprintf("%s stays %s", t.Key, t.To)
	}
	return fmt.Sprintf("%s was %s, and is now %s", t.Key, t.From, t.To)
}

func (c Curator) writeReports(run *Curation) error {
	logs := filepath.Join(c.scope().State, "logs", "curator")
	if err := refuseLinks(c.scope(), logs); err != nil {
		return err
	}
	const stamp = "20060102T150405.000000Z"
	dir := filepath.Join(logs, run.StartedAt.Format(stamp))
	run.ReportPath = filepath.Join(dir, "REPORT.md")
	submission, review := map[string]string(nil), "None was submitted."
	if run.ReviewError != "" {
		submission, review = map[string]string{"error": run.ReviewError}, "It could not be submitted: "+run.ReviewError
	} else if run.ReviewRunID != "" {
		submission, review = map[string]string{"run_id": run.ReviewRunID}, "See `lemon runs show "+run.ReviewRunID+"`."
	}
	record, err := json.MarshalIndent(map[string]any{
		"started_at": run.StartedAt, "duration_ms": time.Since(run.StartedAt).Milliseconds(), "scope": run.Scope,
		"counts":            map[string]int{"checked": run.Checked, "marked_stale": run.count(stale), "archived": run.count(archived), "reactivated": run.count(active)},
		"state_transitions": run.Transitions, "candidates": run.Candidates,
		"review_required": run.ReviewPrompt != "", "review_submission": submission,
	}, "", "  ")
	page := fmt.Appendf(nil, "# Curator run of %s\n\nIn the %s scope: %s.\n\n## Changes\n\n%s\n## Still in use\n\n%s\n## Review\n\n%s\n",
		run.StartedAt.Format(time.RFC3339), run.Scope, run.Summary, bullets(run.Transitions), bullets(run.Candidates), review)
	err = errors.Join(err, writeFile(dir, audit.File{Path: "run.json", Data: append(record, '\n')}), writeFile(dir, audit.File{Path: "REPORT.md", Data: page}))

	earlier, _ := os.ReadDir(logs) // oldest first
	for _, old := range earlier[:max(0, len(earlier)-keptReports)] {
		if _, foreign := time.Parse(stamp, old.Name()); foreign == nil {
			err = errors.Join(err, os.RemoveAll(filepath.Join(logs, old.Name())))
		}
	}
	return err
}
