package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lemon/actors"
	"lemon/internal/ai"
	"lemon/internal/config"
	"lemon/internal/nap"
	"lemon/messages"
	"lemon/persistence"
)

const (
	// quiet is how long documents wait for a commit to ride with.
	quiet = time.Second
	// After a burst of rounds, a busy node's receipts are read once in each pace.
	pace  = 25 * time.Millisecond
	burst = 16

	runPrefix = "run_"
)

func idOf(runID string) string { return "mem_" + strings.TrimPrefix(runID, runPrefix) }

// Wake tells [Memory.Follow] of a new receipt. It does not wait.
func (m *Memory) Wake() { nap.Wake(m.ended) }

// Follow turns receipts into documents and applies retention, until ctx ends. It
// then takes in the last runs, so that the next process finds them stored. What
// fails is passed to trouble, and tried again.
func (m *Memory) Follow(ctx context.Context, trouble func(error)) {
	ride := func(change func(*persistence.Tx) error) error { return m.store.Ride(ctx, quiet, change) }
	report := func(err error) {
		if err != nil && !errors.Is(err, context.Canceled) {
			trouble(err)
		}
	}
	if nap.For(ctx, pace) { // the node's first requests go first
		report(m.ingest(ctx, ride))
		report(m.tidy(ctx, ride))
	}
	var due time.Time
	for hourly := time.Tick(time.Hour); ctx.Err() == nil; {
		select {
		case <-m.ended:
			if earliest := time.Now().Add(-burst * pace); due.Before(earliest) {
				due = earliest
			}
			due = due.Add(pace)
			time.Sleep(time.Until(due))
			report(m.ingest(ctx, ride))
		case <-hourly:
			report(errors.Join(m.ingest(ctx, ride), m.tidy(ctx, ride)))
		case <-ctx.Done():
		}
	}
	last, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), quiet, context.Canceled)
	defer cancel()
	report(m.ingest(last, m.store.Update))
}

// ingest reads the log of receipts as far as it reaches now. Any number may do so
// at once: the cursor moves in the commit that stores the documents.
func (m *Memory) ingest(ctx context.Context, write writer) error {
	for ctx.Err() == nil {
		var docs []indexed
		var ordinals []int
		var last, read int
		r := reader{user: m.settings(), places: map[string]place{}}
		err := m.store.View(func(tx *persistence.Tx) error {
			cursor, _ := cursorTable.Get(tx, cursorKey)
			for receipt := range actors.Receipts(tx, cursor) {
				if d, kept := r.document(receipt); kept {
					docs, ordinals = append(docs, index(d)), append(ordinals, receipt.Ordinal)
				}
				if last, read = receipt.Ordinal, read+1; read == batchDocs {
					break
				}
			}
			return nil
		})
		if err != nil || read == 0 {
			return err
		}
		keep := m.retention()
		err = write(func(tx *persistence.Tx) error {
			if cursor, _ := cursorTable.Get(tx, cursorKey); cursor < last {
				taken, _ := slices.BinarySearch(ordinals, cursor+1)
				m.shelve(tx, docs[taken:], keep)
				cursorTable.Put(tx, cursorKey, last)
			}
			return nil
		})
		if err != nil || read < batchDocs {
			return err
		}
	}
	return context.Cause(ctx)
}

// reader makes documents of one batch of receipts.
type reader struct {
	user   *config.User
	places map[string]place // by directory
}

// place is what a run's directory means for its document.
type place struct {
	open    bool // whether its runs may be kept
	project string
	keys    []string
}

func (r reader) place(cwd string) place {
	p, known := r.places[cwd]
	if !known {
		// A project's file that does not load may have been meant to forbid this.
		if settings, err := r.user.For(cwd); err == nil && settings.Features.SessionSearch != config.Off {
			p = place{open: true, project: ProjectOf(cwd), keys: settings.Secrets()}
		}
		r.places[cwd] = p
	}
	return p
}

// document reports false for a run that is not to be kept.
func (r reader) document(run actors.Receipt) (d Document, kept bool) {
	if !Personal(run) {
		return d, false
	}
	where := r.place(run.Cwd)
	if !where.open {
		return d, false
	}
	d = Document{
		ID: idOf(run.RunID), RunID: run.RunID, SessionKey: run.SessionKey, AgentID: run.AgentID, WorkspaceKey: where.project,
		AnswerSummary: run.Answer, Scripted: run.Scripted,
	}
	d.Provider, d.Model, _ = strings.Cut(run.Model, ":")
	var prompts []string
	var stop string
	for raw := range run.History {
		var entry struct{ Message ai.Message }
		if json.Unmarshal(raw, &entry) != nil || bearsSecret(entry.Message, where.keys) {
			return d, false
		}
		if stop = entry.Message.StopReason; entry.Message.Role == ai.User {
			prompts = append(prompts, entry.Message.Text())
		}
		for _, call := range entry.Message.ToolCalls() {
			d.ToolsUsed = append(d.ToolsUsed, call.Name)
		}
	}
	d.PromptSummary, d.Outcome = strings.Join(prompts, "\n"), outcomeOf(run.Run, stop)
	return d.normal(), prompts != nil && !holdsSecret(run.Answer, where.keys)
}

func outcomeOf(run messages.Run, stop string) string {
	switch {
	case run.Status == messages.Failed:
		return Failure
	case run.Status == messages.Cancelled:
		return Aborted
	case run.Status != messages.Completed:
		return Unknown
	case len(run.UncertainCalls) > 0 || stop == ai.StopLength:
		return Partial
	}
	return Success
}

func bearsSecret(message ai.Message, keys []string) bool {
	return slices.ContainsFunc(message.Content, func(block ai.Block) bool {
		texts := []string{block.Text, block.Thinking, block.Malformed}
		if block.Arguments != nil {
			// JSON's escapes would hide a secret's shape.
			var arguments any
			_ = json.Unmarshal(block.Arguments, &arguments)
			texts = append(texts, fmt.Sprint(arguments))
		}
		// A configured key is masked in a result before that is stored.
		masked := message.Role == ai.ToolResult && strings.Contains(block.Text, "[redacted]")
		return masked || slices.ContainsFunc(texts, func(text string) bool { return text != "" && holdsSecret(text, keys) })
	})
}
