package node_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lemon/internal/ai/aitest"
	"lemon/internal/controlplane"
	"lemon/messages"
)

// The jobs of the crash test take one conversation down every path that commits.
var jobs = []struct {
	name      string
	mode      messages.QueueMode
	approvals messages.ApprovalRule
	effects   []string // one command for each
	cancelled bool
}{
	{name: "job-approved", approvals: messages.ApprovalsWait, effects: []string{"1a"}},
	{name: "job-steering", mode: messages.Steer},
	{name: "job-plain"},
	{name: "job-withdrawn", effects: []string{"never"}, cancelled: true},
	{name: "job-parallel", approvals: messages.ApprovalsAllow, effects: []string{"2a", "2b"}},
	{name: "job-last", approvals: messages.ApprovalsAllow, effects: []string{"3a"}},
}

var jobName = regexp.MustCompile(`job-[a-z]+`)

func answerJob(request aitest.Request) aitest.Reply {
	for _, job := range jobs {
		if job.mode == messages.Steer || !strings.Contains(request.Transcript(), job.name) || request.CalledAfter(job.name) {
			continue
		}
		var calls []aitest.ToolCall
		for _, effect := range job.effects {
			calls = append(calls, aitest.ToolCall{Name: "bash", Arguments: map[string]any{"command": "echo " + effect + " >> effects"}})
		}
		if len(calls) > 0 {
			return aitest.Calls(calls...)
		}
	}
	return aitest.Say("done")
}

// operator is a client that remembers what it was told, by whichever node.
type operator struct {
	t        *testing.T
	accepted map[string]string
	receipts map[string]messages.Run
}

// work does all that is left to do. It fails only by losing the node.
func (o *operator) work(p *process) error {
	t := o.t
	if p.Client == nil {
		return controlplane.ErrLost
	}
	for name, id := range o.accepted {
		if _, err := try[messages.Run](t, p, "runs.get", controlplane.RunRef{RunID: id}); err != nil {
			return fmt.Errorf("%s was accepted, and now: %w", name, err)
		}
	}
	// The first job waits for its approval, so the rest find it active.
	for _, job := range jobs {
		request := messages.Submit{SessionKey: "work", Prompt: job.name, QueueMode: job.mode, Approvals: job.approvals, IdempotencyKey: job.name}
		accepted, err := try[messages.Accepted](t, p, "chat.send", request)
		if err != nil {
			return err
		}
		if before, known := o.accepted[job.name]; known && before != accepted.RunID {
			t.Errorf("%s was %s, and is now %s", job.name, before, accepted.RunID)
		}
		if o.accepted[job.name] = accepted.RunID; job.cancelled {
			if _, err := try[controlplane.Aborted](t, p, "chat.abort", messages.Cancel{RunID: accepted.RunID}); err != nil {
				return err
			}
		}
	}
	for _, job := range jobs {
		run, err := o.await(p, o.accepted[job.name])
		if err != nil {
			return err
		}
		if before, known := o.receipts[job.name]; known && !reflect.DeepEqual(before, run) {
			t.Errorf("the receipt of %s changed from %+v to %+v", job.name, before, run)
		}
		o.receipts[job.name] = run
	}
	return nil
}

// await approves what a run asks for, until it has its receipt.
func (o *operator) await(p *process, id string) (run messages.Run, err error) {
	eventually(o.t, "a receipt", func() bool {
		if run, err = try[messages.Run](o.t, p, "runs.get", controlplane.RunRef{RunID: id}); err == nil && run.WaitingFor != nil {
			decision := messages.Decide{ApprovalID: run.WaitingFor.Approval.ApprovalID, Decision: messages.ApproveOnce}
			_, err = try[controlplane.Resolved](o.t, p, "exec.approval.resolve", decision)
		}
		return err != nil || run.Status.Ended()
	})
	return run, err
}

func TestThePromisesHoldAtEveryCommitBoundary(t *testing.T) {
	for side, after := range map[string]bool{"before": false, "after": true} {
		t.Run(side, func(t *testing.T) {
			t.Parallel()
			commit := int64(1)
			for crashed := true; crashed; commit++ {
				if !t.Run(fmt.Sprint(commit), func(t *testing.T) { crashed = crashAt(t, commit, after) }) {
					return
				}
			}
			// Each job is admitted, and most start, call and end too.
			if commit < 3*int64(len(jobs)) {
				t.Errorf("the work took only %d commits", commit)
			}
		})
	}
}

// crashAt reports false once the work needs fewer commits than that.
func crashAt(t *testing.T, commit int64, after bool) (crashed bool) {
	h := newHome(t, "", answerJob)
	o := &operator{t: t, accepted: map[string]string{}, receipts: map[string]messages.Run{}}
	// The second node dies too, at one of the first commits of its recovery.
	for _, l := range []launch{{DieAt: commit, After: after}, {DieAt: 1 + commit%3, After: commit%2 == 0}, {}} {
		p := h.spawn(l)
		err := o.work(p)
		if err == nil {
			o.check(p)
			return crashed
		}
		if !errors.Is(err, controlplane.ErrLost) || l.DieAt == 0 {
			t.Fatal(err)
		}
		crashed = true
		<-p.exited
	}
	return crashed
}

func (o *operator) check(p *process) {
	t := o.t
	var store struct{ Receipts, ConversationsWithWork int }
	must(t, p.Call(context.Background(), "actor.inspect", controlplane.ActorRef{Address: "store"}, &store))
	if store.Receipts != len(jobs) || store.ConversationsWithWork != 0 {
		t.Errorf("promise 1: %d jobs left %+v", len(jobs), store)
	}

	effects := strings.Fields(p.read("effects"))
	var prompts []string
	for _, job := range jobs {
		run := o.receipts[job.name]
		if job.cancelled {
			if run.Status != messages.Cancelled || slices.Contains(effects, job.effects[0]) {
				t.Errorf("%s was withdrawn, yet is %s with the effects %v", job.name, run.Status, effects)
			}
			continue
		}
		if prompts = append(prompts, job.name); run.Status != messages.Completed || run.Answer != "done" {
			t.Errorf("promise 1: %s ended as %+v", job.name, run)
		}
		for _, effect := range job.effects {
			uncertain := slices.ContainsFunc(run.UncertainCalls, func(call messages.Call) bool { return strings.Contains(call.Summary, effect) })
			if count := strings.Count(strings.Join(effects, " "), effect); count > 1 || count == 0 && !uncertain {
				t.Errorf("promise 2: %s happened %d times, and the uncertain calls are %v", effect, count, run.UncertainCalls)
			}
		}
	}

	if !slices.IsSortedFunc(effects, func(a, b string) int { return int(a[0]) - int(b[0]) }) {
		t.Errorf("promise 3: the effects are %v", effects)
	}
	letter := controlplane.Letter{ActorRef: controlplane.ActorRef{Address: "session/work"}, Type: "History", Message: []byte(`{"limit": 100}`)}
	if history := jobName.FindAllString(string(call[json.RawMessage](t, p, "actor.ask", letter)), -1); !slices.Equal(history, prompts) {
		t.Errorf("promise 3: the history has %v, want %v", history, prompts)
	}
}

func TestAPlainTurnIsThreeCommits(t *testing.T) {
	h := newHome(t, "", fine)
	options, commits := h.options(), make(chan struct{}, 100)
	options.AroundCommit = func(commit func() error) error {
		commits <- struct{}{}
		return commit()
	}
	link := attach(t, options)
	for turn := 1; turn <= 3; turn++ {
		if receipt(t, link, submit(t, link, "work", "hello")); len(commits) != 3*turn {
			t.Fatalf("%d turns took %d commits", turn, len(commits))
		}
	}
}
