package memory

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"lemon/actors"
	"lemon/internal/ai"
	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// player runs a prompt of the form "prompt|argument|result|answer" as the agent loop would.
type player struct{}

func (player) Prepare(request messages.Submit) (messages.Submit, error) {
	request.Node = messages.LocalNode
	return request, nil
}
func (p player) Open(string) actors.Agent { return p }
func (player) Busy() bool                 { return false }
func (player) Close()                     {}

func (player) Execute(_ context.Context, job *actors.Job) (actors.Outcome, error) {
	parts := strings.Split(job.Request.Prompt+"|||", "|")
	entries := func(all ...ai.Message) (step actors.Step) {
		for _, message := range all {
			entry, _ := json.Marshal(map[string]any{"message": message})
			step.Entries = append(step.Entries, entry)
		}
		return step
	}
	arguments, _ := json.Marshal(map[string]string{"command": parts[1]})
	call := ai.Message{Role: ai.Assistant, Content: []ai.Block{{Type: ai.ToolCallBlock, Name: "bash", Arguments: arguments}}}
	err := job.Commit(entries(ai.Message{Role: ai.User, Content: ai.Text(parts[0])}, call))
	last := entries(ai.Message{Role: ai.ToolResult, Content: ai.Text(parts[2])}, ai.Message{Role: ai.Assistant, Content: ai.Text(parts[3])})
	return actors.Outcome{Answer: parts[3], Last: last}, err
}

// runner returns a function that runs a prompt in one session, and returns its document's ID.
func (f fixture) runner() func(prompt string) string {
	tree := supervisors.NewTree()
	runtime := actors.New(actors.Options{Tree: tree, Store: f.store, Executor: player{}, OnReceipt: func(messages.Run) { f.Wake() }, Limits: actors.Limits{
		Slots: 1, WaitingWorkers: 1, Backlog: 8, Launches: 8, PromptBytes: 1 << 20, SubscriberEvents: 64, MaxReceipts: 1000,
		Lock: time.Hour, Approval: time.Hour, Idle: time.Hour, ResumeWithin: time.Hour, KeepReceipts: time.Hour,
	}})
	must(f.t, tree.Start(supervisors.Spec{Name: "node", Children: runtime.Children()}))
	f.t.Cleanup(func() { tree.Stop() })
	return func(prompt string) string {
		accepted, err := runtime.Submit(f.t.Context(), messages.Submit{SessionKey: "work", Prompt: prompt, Cwd: f.project})
		must(f.t, err)
		_, err = runtime.Watch(f.t.Context(), accepted.RunID, nil)
		must(f.t, err)
		return idOf(accepted.RunID)
	}
}

func TestARunWithASecretAnywhereIsWithheldWhole(t *testing.T) {
	f := newFixture(t, "")
	run := f.runner()
	key := "sk-" + strings.Repeat("k", 20)
	first := run("clean|ls|a.txt|one file")
	for _, prompt := range []string{"use plainlookingkey", strings.Repeat("far ", 900) + key, "a|echo\n" + key, "a|b|" + key, "a|b|KEY [redacted]", "a|b|c|" + key} {
		run(prompt)
	}
	last := run("clean again")
	f.lists(Listing{}, last+" "+first)
	d, err := f.Get(t.Context(), Ref{first})
	if err != nil || d.text() != "clean\none file" || d.Outcome != Success || len(d.ToolsUsed) != 1 || d.WorkspaceKey != ProjectOf(f.project) {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestALateWriterDoesNotBringBackWhatWasForgotten(t *testing.T) {
	f := newFixture(t, "")
	run := f.runner()
	secret := run("to be forgotten")
	var kept string
	must(t, f.ingest(t.Context(), func(change func(*persistence.Tx) error) error {
		_, err := f.Forget(t.Context(), Forgetting{IDs: []string{secret}})
		must(t, err)
		kept = run("to be kept")
		return f.store.Update(change)
	}))
	f.Memory = New(f.store, f.config)
	f.lists(Listing{}, kept)
}

func TestTheFollowerStoresEveryRunBeforeItStops(t *testing.T) {
	f := newFixture(t, "")
	run := f.runner()
	const runs = 3 * batchDocs
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var follower sync.WaitGroup
	for n := range runs {
		if run("again"); n == runs/2 {
			follower.Go(func() { f.Follow(ctx, func(err error) { t.Error(err) }) })
		}
	}
	stop()
	follower.Wait()
	must(t, f.store.View(func(tx *persistence.Tx) error {
		if s, _ := shelvesTable.Get(tx, shelfKey(defaultAgent, ProjectOf(f.project))); s.Count != runs || s.stale() {
			t.Errorf("the shelf is %+v", s)
		}
		return nil
	}))
}
