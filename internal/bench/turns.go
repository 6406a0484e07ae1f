package main

import (
	"errors"
	"fmt"
	"math"
)

// sustained keeps so many conversations going, each on its own WebSocket and
// each starting a new session when the last has had its turns.
func sustained(conversations int) func(*lab) (figures, error) {
	name := func(prefix string) string { return fmt.Sprint(prefix, "-", conversations) }
	counters := []string{"lemon_store_commits_total", "process_cpu_seconds_total"}
	return func(l *lab) (figures, error) {
		n, err := l.newNode(l.model.url)
		if err != nil {
			return nil, err
		}
		clients, err := n.dialMany(conversations)
		if err != nil {
			return nil, err
		}
		before, err := n.Metrics(n.ctx, counters...)
		if err != nil {
			return nil, err
		}
		profiled := make(chan error, 1)
		go func() {
			profiled <- n.saveProfile(name("cpu"), fmt.Sprint("profile?seconds=", math.Ceil(l.size.period.Seconds())))
		}()
		sessions, rate, err := l.rate(conversations, func(i int) error { return n.newSession(clients[i]).talk(sessionTurns) })
		if err := errors.Join(err, <-profiled); err != nil {
			return nil, err
		}
		after, err := n.Metrics(n.ctx, counters...)
		if err != nil {
			return nil, err
		}
		turns := sessions * sessionTurns
		return figures{
			name("turns"):   rate * sessionTurns,
			name("commits"): (after[0] - before[0]) / turns,
			name("cpu"):     (after[1] - before[1]) * 1000 / turns,
		}, n.saveProfile(name("allocs"), "allocs")
	}
}
