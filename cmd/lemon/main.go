// Lemon is a self-hosted AI assistant that can be killed at any instant without
// losing a message or repeating a side effect. docs/commands.md is its manual.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"lemon/internal/keeper"
	"lemon/internal/terminal"
)

func main() {
	keeper.Main()
	putOffCollecting()
	a := &app{console: terminal.New(os.Stdout, os.Stderr, os.Getenv)}
	os.Exit(a.execute(untilSignal(a.console), os.Args[1:]))
}

// putOffCollecting lets the heap grow further at first, as most commands end before a
// collection would pay.
func putOffCollecting() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(1600)
		time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(usual) })
	}
}

// echoTime is how soon after a signal another is taken for the same one: timeout
// and some shells send it to the process, and again to its group.
const echoTime = 50 * time.Millisecond

// untilSignal returns a context that the first SIGINT, SIGTERM or SIGHUP ends.
// The second ends the process.
func untilSignal(console *terminal.Console) context.Context {
	// A reader that leaves must not take down a node that others are using.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		if <-signals == os.Interrupt {
			console.Interrupted()
		}
		cancel()
		for first := time.Now(); time.Since(first) < echoTime; {
			<-signals
		}
		os.Exit(exitInterrupted)
	}()
	return ctx
}
