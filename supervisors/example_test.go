package supervisors_test

import (
	"context"
	"errors"
	"fmt"

	"lemon/supervisors"
)

type counter struct{ total int }

func (c *counter) Receive(_ *supervisors.Context, message any) (any, error) {
	c.total += message.(int) // panics on anything else
	return c.total, nil
}

func Example() {
	tree, started := supervisors.NewTree(), make(chan *supervisors.Ref, 2)
	tree.Trace("counter", func(event supervisors.Event) {
		if event.Kind == supervisors.Started {
			started <- event.Actor
		}
	})
	err := tree.Start(supervisors.Spec{Name: "root", Children: []supervisors.Child{
		supervisors.Worker("counter", func() supervisors.Actor { return &counter{} }),
	}})
	if err != nil {
		panic(err)
	}
	defer tree.Stop()

	ctx, first := context.Background(), <-started
	fmt.Println(first.Call(ctx, 40))
	_, err = first.Call(ctx, "two") // crashes it, and the caller hears at once
	fmt.Println(errors.Is(err, supervisors.ErrUnknown))
	fmt.Println((<-started).Call(ctx, 2)) // its replacement starts afresh
	// Output:
	// 40 <nil>
	// true
	// 2 <nil>
}
