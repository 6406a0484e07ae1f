package actors

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

func TestMain(m *testing.M) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1") // the command line may still choose another
	}
	goleak.VerifyTestMain(m)
}

const (
	// patience bounds every wait, so that a hang fails its own test.
	patience = 2 * time.Minute
	// never is a limit that no test reaches.
	never = time.Hour
)

// rig is a node with a real store and tree, whose agents the test drives by hand.
type rig struct {
	*Runtime
	t       *testing.T
	ctx     context.Context
	options Options
	disk    persistence.Options
	grace   time.Duration
	// play, if set, stands in for the test's hand.
	play   func(context.Context, *Job) (Outcome, error)
	onOpen func()

	attempts       chan *hand
	busy           atomic.Bool
	polled, closed atomic.Int64

	mu       sync.Mutex
	receipts map[string]int // how often each was announced
}

// start boots a node, after tune has changed what the test is about.
func start(t *testing.T, tune ...func(*rig)) *rig {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	r := &rig{t: t, ctx: ctx, grace: never, attempts: make(chan *hand), receipts: map[string]int{}}
	r.options = Options{Executor: r, OnReceipt: r.count, Limits: Limits{
		Slots: 8, WaitingWorkers: 100, Backlog: 100, Launches: 100, PromptBytes: 1 << 20, SubscriberEvents: 256, MaxReceipts: 10000,
		Lock: never, Approval: never, Drain: never, Idle: never, ResumeWithin: never, KeepReceipts: never,
	}}
	for _, change := range tune {
		change(r)
	}
	r.options.Store = must(persistence.Open(t.TempDir(), r.disk))
	t.Cleanup(func() {
		r.die()
		r.ok(r.store.Close())
		for id, times := range r.receipts {
			if times != 1 {
				t.Errorf("%s had %d receipts", id, times)
			}
		}
	})
	r.boot()
	return r
}

func oneSlot(r *rig) { r.options.Limits.Slots = 1 }
func oneShot(r *rig) { r.options.OneShot = true }

func echoing(r *rig) {
	r.play = func(_ context.Context, job *Job) (Outcome, error) { return answer(job.Request.Prompt), nil }
}

// boot starts a process on the store. A one-shot process recovers nothing unasked.
func (r *rig) boot() {
	r.t.Helper()
	r.options.Tree = supervisors.NewTree()
	r.Runtime = New(r.options)
	r.stopGrace = r.grace
	children := r.Children()
	if !r.options.OneShot {
		children = append(children, r.Recovery())
	}
	r.ok(r.tree.Start(supervisors.Spec{Name: "node", Children: children}))
}

// die ends the process with no chance to drain.
func (r *rig) die() {
	r.t.Helper()
	r.tree.Root().Kill()
	receive(r, r.tree.Root().Done())
}

func (r *rig) reboot() {
	r.t.Helper()
	r.die()
	r.boot()
}

// drain begins an orderly stop, and returns a channel that closes at its end.
func (r *rig) drain() <-chan struct{} {
	go r.tree.Stop()
	return r.tree.Root().Done()
}

func (r *rig) count(receipt messages.Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.receipts[receipt.RunID]++
}

func (r *rig) Prepare(request messages.Submit) (messages.Submit, error) {
	if request.Model == "retired" {
		return request, messages.Errorf(messages.CodeNoModel, "no such model")
	}
	request.AgentID = cmp.Or(request.AgentID, "default")
	return request, nil
}

func (r *rig) Open(string) Agent {
	if r.onOpen != nil {
		r.onOpen()
	}
	return puppet{r}
}

type puppet struct{ *rig }

func (p puppet) Close() { p.closed.Add(1) }

func (p puppet) Busy() bool {
	p.polled.Add(1)
	return p.busy.Load()
}

func (p puppet) Execute(ctx context.Context, job *Job) (Outcome, error) {
	if p.play != nil {
		return p.play(ctx, job)
	}
	h := &hand{Job: job, rig: p.rig, ctx: ctx, end: make(chan func() (Outcome, error), 1)}
	select {
	case p.attempts <- h:
	case <-ctx.Done():
		return Outcome{}, context.Cause(ctx)
	}
	select {
	case end := <-h.end:
		return end()
	case <-ctx.Done():
	}
	if h.deaf.Load() {
		select {
		case end := <-h.end:
			return end()
		case <-p.ctx.Done():
		}
	}
	return Outcome{}, context.Cause(ctx)
}

// hand is an attempt in progress. It lasts until the test ends it or, unless it
// is deaf, until its context ends.
type hand struct {
	*Job
	rig  *rig
	ctx  context.Context
	end  chan func() (Outcome, error)
	deaf atomic.Bool
}

// next returns the next attempt to begin, which must be at the run id.
func (r *rig) next(id string) *hand {
	r.t.Helper()
	h := receive(r, r.attempts)
	if h.ID != id {
		r.t.Fatalf("%s (%q) began, want %s", h.ID, h.Request.Prompt, id)
	}
	return h
}

// begin submits a prompt to an idle session, and returns its attempt.
func (r *rig) begin(key string) *hand {
	r.t.Helper()
	return r.next(r.send(key, messages.Collect, "hello"))
}

func (h *hand) returns(outcome Outcome, err error) {
	h.end <- func() (Outcome, error) { return outcome, err }
}

func (h *hand) panics() { h.end <- func() (Outcome, error) { panic("boom") } }

// finish answers, and returns the receipt.
func (h *hand) finish(text string) messages.Run {
	h.rig.t.Helper()
	h.returns(answer(text), nil)
	receipt := h.rig.ended(h.ID, messages.Completed, "")
	h.rig.equal(receipt.Answer, text)
	return receipt
}

// steered waits for prompts to be sent into the run, and stores them.
func (h *hand) steered(want ...string) {
	h.rig.t.Helper()
	var got []string
	h.rig.until("the prompts arrive", func() bool {
		got = append(got, must(h.Steering())...)
		return len(got) >= len(want)
	})
	h.rig.equal(got, want)
	h.rig.ok(h.Commit(said(got...)))
}

func said(texts ...string) (step Step) {
	for _, text := range texts {
		step.Entries = append(step.Entries, json.RawMessage(strconv.Quote(text)))
	}
	return step
}

func answer(text string) Outcome { return Outcome{Answer: text, Last: said(text)} }

func (r *rig) submit(request messages.Submit) messages.Accepted {
	r.t.Helper()
	accepted, err := r.Submit(r.ctx, request)
	r.ok(err)
	return accepted
}

func (r *rig) send(key string, mode messages.QueueMode, prompt string) string {
	r.t.Helper()
	return r.submit(messages.Submit{SessionKey: key, QueueMode: mode, Prompt: prompt}).RunID
}

// followups queues messages that merge, however slow the disk is, by admitting them in one commit.
func (r *rig) followups(key string, prompts ...string) (ids []string) {
	r.t.Helper()
	r.ok(r.change(key, func(c *change) error {
		for _, prompt := range prompts {
			request := messages.Submit{SessionKey: key, QueueMode: messages.Followup, Prompt: prompt}
			ids = append(ids, must(c.admit(admission{id: newID("run_"), request: request})).RunID)
		}
		return nil
	}))
	return ids
}

// ended waits for a receipt, and checks its status and its error's code.
func (r *rig) ended(id string, status messages.Status, code string) messages.Run {
	r.t.Helper()
	receipt, err := r.Watch(r.ctx, id, nil)
	r.ok(err)
	if got := cmp.Or(receipt.Error, &messages.Error{}); receipt.Status != status || got.Code != code {
		r.t.Fatalf("%s ended %s with %q (%s), want %s with %q", id, receipt.Status, got.Code, got.Message, status, code)
	}
	r.equal(receipt, must(r.Run(id)))
	return receipt
}

func (r *rig) cancels(request messages.Cancel, want ...string) {
	r.t.Helper()
	cancelling, err := r.Cancel(r.ctx, request)
	r.ok(err)
	r.equal(cancelling.RunIDs, orEmpty(want))
	for _, id := range want {
		r.ended(id, messages.Cancelled, messages.CodeCancelled)
	}
}

// kill returns once the actor has been replaced.
func (r *rig) kill(address string) {
	r.t.Helper()
	r.ok(r.Kill(r.ctx, address))
	r.until(address+" restarts", func() bool { return r.tree.Lookup(address) != nil })
}

// slots waits until exactly these runs hold a slot, and these wait for one.
func (r *rig) slots(running []string, waiting ...string) {
	r.t.Helper()
	want := schedulerState{Slots: r.limits.Slots, Running: orEmpty(running), Waiting: orEmpty(waiting)}
	for {
		got, err := r.Ask(r.ctx, schedulerName, messages.Inspect{})
		if reflect.DeepEqual(got, want) {
			return
		}
		select {
		case <-time.After(time.Millisecond):
		case <-r.ctx.Done():
			got, _ = r.tree.Lookup(schedulerName).Call(r.t.Context(), messages.Inspect{})
			r.t.Fatalf("the slots are %+v (%v), want %+v", got, err, want)
		}
	}
}

func (r *rig) historyOf(key string) (texts []string) {
	r.t.Helper()
	entries, err := r.Ask(r.ctx, "session/"+key, messages.History{Limit: 1000})
	r.ok(err)
	for _, entry := range entries.([]json.RawMessage) {
		texts = append(texts, must(strconv.Unquote(string(entry))))
	}
	return texts
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	for !holds() {
		select {
		case <-time.After(time.Millisecond):
		case <-r.ctx.Done():
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) equal(got, want any) {
	r.t.Helper()
	if !reflect.DeepEqual(got, want) {
		r.t.Fatalf("got %+v, want %+v", got, want)
	}
}

func (r *rig) refused(err error, code string) {
	r.t.Helper()
	if got := messages.AsError(err); got == nil || got.Code != code {
		r.t.Fatalf("got %#v, want %s", got, code)
	}
}

func receive[T any](r *rig, from <-chan T) (value T) {
	r.t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		r.t.Fatalf("gave up waiting for a %T", value)
	}
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }
