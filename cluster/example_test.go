package cluster_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"lemon/cluster"
	"lemon/persistence"
	"lemon/supervisors"
)

// noCommands is the lease of a node whose calls start nothing that outlives them.
type noCommands struct{}

func (noCommands) Renew(time.Duration) bool { return true }
func (noCommands) End() error               { return nil }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func startNode(ctx context.Context, start cluster.Start) (node *cluster.Cluster, stop func()) {
	dir, err := os.MkdirTemp("", "node")
	check(err)
	store, err := persistence.Open(dir, persistence.Options{})
	check(err)
	tree := supervisors.NewTree()
	node, err = cluster.Load(cluster.Options{
		Store: store, Tree: tree, Version: "1.0", Lease: 5 * time.Second, FrameBytes: 1 << 20,
		Serve:    func(_ context.Context, call *cluster.Call) error { return call.Send("hello, " + call.From) },
		NewLease: func(time.Duration) cluster.Lease { return noCommands{} },
		Running:  func(context.Context) int { return 0 },
		Report:   func(string, string) {},
	})
	check(err)
	check(node.Open(ctx, start))
	check(tree.Start(supervisors.Spec{Name: "node", Children: []supervisors.Child{node.Child()}}))
	return node, func() {
		tree.Stop()
		check(node.Close())
		check(store.Close())
		check(os.RemoveAll(dir))
	}
}

// One node founds a cluster, invites another, and calls it by name.
func Example() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	laptop, stopLaptop := startNode(ctx, cluster.Start{Name: "laptop", Address: "127.0.0.1:0"})
	defer stopLaptop()
	invite, err := laptop.Invite("builder", false, time.Hour)
	check(err)
	builder, stopBuilder := startNode(ctx, cluster.Start{Invite: invite.Code})
	defer stopBuilder()

	stream, err := laptop.Call(ctx, builder.Name(), "greet", time.Minute)
	check(err)
	var answer string
	check(stream.Recv(&answer))
	fmt.Println(answer)
	// Output: hello, laptop
}
