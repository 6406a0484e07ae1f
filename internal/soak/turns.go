package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
	"time"

	"lemon/messages"
)

const (
	sessionTurns = 10
	stages       = 5
	// largePrompt is stored in Badger's value log, which is reclaimed apart from its tables.
	largePrompt = 256 * kib
)

// vitals are a node's at rest, after a stage.
type vitals struct{ heap, goroutines, files, disk int }

// How far the last stage may end above the first. The heap varies with Badger's buffers,
// and the disk by files of the value log.
var allowance = vitals{heap: 4 * mib, goroutines: 16, files: 16, disk: 128 * mib}

// retention is short enough to bite many times in each stage.
type retention struct {
	receipts, documents int
	sessions            time.Duration
}

func manyTurns(l *lab) error {
	keep, quiet := retention{receipts: 1000, documents: 500, sessions: 10 * time.Second}, 5*time.Second
	if l.tiny {
		keep, quiet = retention{receipts: 10, documents: keep.documents, sessions: time.Second}, 0
	}
	// No idle conversation stays in memory, where its history would hide a leak.
	n, err := l.newNode(fmt.Sprintf("[gateway]\nidle_timeout_ms = 1000\n[store]\nmax_receipts = %d\nkeep_sessions = %q\n[memory]\nmax_documents = %d", keep.receipts, keep.sessions, keep.documents))
	if err == nil {
		err = writeFile(filepath.Join(l.cwd, "lemonade.txt"), "lemonade "+text(2*kib))
	}
	if err != nil {
		return err
	}
	sessions := max(1, l.turns/sessionTurns/stages)
	var after [stages]vitals
	for stage := range stages {
		if err := spread(sessions, n.converse); err != nil {
			return err
		}
		if l.tiny && stage < stages-1 {
			continue
		}
		v := &after[stage]
		if err := errors.Join(n.awaitRetention(keep), n.rest(v, quiet)); err != nil {
			return err
		}
		l.say("%7d turns: heap %.1f MiB, %d goroutines, %d open files, store %.0f MiB", (stage+1)*sessions*sessionTurns,
			float64(v.heap)/mib, v.goroutines, v.files, float64(v.disk)/mib)
	}
	n.end(syscall.SIGTERM)
	err = n.checkTables(keep, sessions*stages)
	if l.tiny {
		return err
	}
	return errors.Join(err, after[stages-1].within(allowance, after[0]))
}

// converse is one session. Each reads a file; one in ten also runs a command, one
// writes a file, and one ends with a large prompt.
func (n *node) converse(i int) error {
	key := rand.Text()
	for turn := range sessionTurns {
		request := messages.Submit{SessionKey: key, IdempotencyKey: fmt.Sprint(key, turn), Prompt: fmt.Sprint(question, " ", key, turn)}
		switch {
		case turn == 2:
			request.Model = named("read", 0)
		case turn == 4 && i%10 == 0:
			request.Model = named("bash", kib)
		case turn == 4 && i%10 == 1:
			request.Model = named("write", i%1000)
		case turn == sessionTurns-1 && i%10 == 2:
			request.Prompt = text(largePrompt)
		}
		if err := n.turn(request); err != nil {
			return err
		}
	}
	return nil
}

// awaitRetention returns once the janitor has made a whole round with nothing left to expire.
func (n *node) awaitRetention(keep retention) error {
	expired := 0 // the round in which that was first seen
	return n.await(func() (bool, error) {
		var listed struct{ Sessions []struct{} }
		var store struct{ Receipts, Rounds int }
		err := errors.Join(
			n.call("sessions.list", map[string]any{"limit": 1}, &listed),
			n.call("actor.inspect", map[string]any{"address": "store"}, &store))
		if expired == 0 && len(listed.Sessions) == 0 && store.Receipts <= keep.receipts {
			expired = store.Rounds + 1
		}
		return expired > 0 && store.Rounds >= expired, err
	})
}

// rest takes the vitals once the heap has not shrunk for the quiet time, since Badger
// holds its buffers for a few seconds.
func (n *node) rest(v *vitals, quiet time.Duration) (err error) {
	n.model.server.CloseClientConnections() // how many are idle depends on the last burst
	var shrank, looked time.Time
	err = n.await(func() (bool, error) {
		if time.Since(looked) < quiet/5 {
			return false, nil
		}
		was := v.heap
		err := n.gauges(map[string]*int{"go_memstats_heap_alloc_bytes": &v.heap, "go_goroutines": &v.goroutines, "process_open_fds": &v.files})
		if looked = time.Now(); was == 0 || v.heap < was-mib/4 {
			shrank = looked
		}
		return looked.Sub(shrank) >= quiet, err
	})
	v.disk = diskUsed(filepath.Join(n.path, "data"))
	return err
}

func (v vitals) within(allowed, first vitals) error {
	flat := func(what string, first, last, allowed int) error {
		if last > first+allowed {
			return fmt.Errorf("%s grew from %d to %d, and may by %d", what, first, last, allowed)
		}
		return nil
	}
	return errors.Join(
		flat("the heap", first.heap, v.heap, allowed.heap),
		flat("goroutines", first.goroutines, v.goroutines, allowed.goroutines),
		flat("open files", first.files, v.files, allowed.files),
		flat("the store", first.disk, v.disk, allowed.disk))
}
