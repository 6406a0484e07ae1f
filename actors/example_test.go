package actors_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"lemon/actors"
	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// shouter is an executor, and the agent of every session.
type shouter struct{}

func (shouter) Prepare(request messages.Submit) (messages.Submit, error) { return request, nil }
func (shouter) Open(string) actors.Agent                                 { return shouter{} }
func (shouter) Busy() bool                                               { return false }
func (shouter) Close()                                                   {}

func (shouter) Execute(_ context.Context, job *actors.Job) (actors.Outcome, error) {
	return actors.Outcome{Answer: strings.ToUpper(job.Request.Prompt)}, nil
}

func Example() {
	dir, _ := os.MkdirTemp("", "store")
	defer os.RemoveAll(dir)
	store, err := persistence.Open(dir, persistence.Options{})
	if err != nil {
		panic(err)
	}
	defer store.Close()

	tree := supervisors.NewTree()
	runtime := actors.New(actors.Options{Tree: tree, Store: store, Executor: shouter{}, Limits: actors.Limits{
		Slots: 4, WaitingWorkers: 64, Backlog: 16, Launches: 16, PromptBytes: 1 << 20, SubscriberEvents: 256, MaxReceipts: 1000,
		Lock: time.Minute, Approval: time.Hour, Idle: time.Minute, ResumeWithin: time.Hour, KeepReceipts: time.Hour,
	}})
	if err := tree.Start(supervisors.Spec{Name: "node", Children: append(runtime.Children(), runtime.Recovery())}); err != nil {
		panic(err)
	}
	defer tree.Stop()

	ctx := context.Background()
	accepted, err := runtime.Submit(ctx, messages.Submit{SessionKey: "work", Prompt: "hello"})
	if err != nil {
		panic(err)
	}
	// Once a run is accepted, no kill can lose it.
	fmt.Println(runtime.Kill(ctx, "conversation/work"))
	receipt, err := runtime.Watch(ctx, accepted.RunID, nil)
	fmt.Println(receipt.Status, receipt.Answer, err)
	// Output:
	// <nil>
	// completed HELLO <nil>
}
