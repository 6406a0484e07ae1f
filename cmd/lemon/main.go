// Lemon is a self-hosted AI assistant that can be killed at any instant without
// losing a message or repeating a side effect. docs/commands.md is its manual.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"lemon/internal/keeper"
	"lemon/internal/terminal"
)

func main() {
	keeper.Main()
	a := &app{console: terminal.New(os.Stdout, os.Stderr, os.Getenv)}
	os.Exit(a.execute(untilSignal(a.console), os.Args[1:]))
}

// untilSignal returns a context that the first SIGINT or SIGTERM ends. The
// second ends the process.
func untilSignal(console *terminal.Console) context.Context {
	// A reader that leaves must not take down a node that others are using.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		if <-signals == os.Interrupt {
			console.Interrupted()
		}
		cancel()
		<-signals
		os.Exit(exitInterrupted)
	}()
	return ctx
}
