package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"lemon/internal/ai/aitest"
)

// duel is a figure that is taken of Lemon and of PicoClaw, turn about.
type duel struct {
	name, what, unit string
	// ours gives a figure under the duel's name.
	ours   func(*lab) (figures, error)
	theirs func(*lab) (float64, error)
	// target bounds the ratio, or where plain is set Lemon's own figure.
	target target
	plain  bool
}

func duels() []duel {
	return []duel{
		{"one-shot", "One prompt, no daemon", "ms", oneShot, picoOneShot, require(atMost, 1), false},
		{"daemon", "Through a daemon, to their one prompt", "ms", throughDaemon, picoOneShot, require(atMost, 0.7), false},
		{"turns-1", "Turns, 1 conversation, to their burst", "/s", sustained(1), picoBurst(1), require(atLeast, 3), false},
		{"turns-32", "Turns, 32 conversations, to their burst", "/s", sustained(crowd), picoBurst(crowd), require(atLeast, 10), false},
		{"rss", "Idle memory (RSS)", "MiB", idleMemory, picoIdleMemory, require(atMost, 1.3), false},
		{"full-ready", "Ready after kill -9", "ms", fullReady, picoReady, require(atMost, 3), false},
		{"prompt", "Fixed prompt and tool schemas", "bytes", fixedPrompt, picoFixedPrompt, require(under, 8000), true},
		{"queued", "Messages queued at kill -9 that run", "%", queuedAtKill, picoQueuedAtKill, require(atLeast, 100), true},
	}
}

// outcome has a duel's figures, one of each side for each round.
type outcome struct {
	duel
	lemon, peer timings
}

// compare takes the chosen duels. The sides go first in turn.
func compare(ctx context.Context, o options, progress io.Writer) (outcomes []outcome, err error) {
	l, err := openLab(ctx, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, l.close()) }()
	for _, d := range duels() {
		if !o.rows.MatchString(d.name) {
			continue
		}
		fmt.Fprintln(progress, "comparing", d.name)
		theirs := func(l *lab) (figures, error) {
			figure, err := d.theirs(l)
			return figures{d.name: figure}, err
		}
		sides, taken := [2]measurement{{take: installed(d.ours)}, {take: installed(theirs)}}, [2]timings{}
		for turn := range 2 * o.size.rounds {
			side := (turn + turn/2) % 2
			figures, err := l.take(sides[side])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", d.name, err)
			}
			taken[side] = append(taken[side], figures[d.name])
		}
		outcomes = append(outcomes, outcome{d, taken[0], taken[1]})
	}
	return outcomes, nil
}

// reportDuels prints the medians, and the least and greatest ratio of a round.
func reportDuels(w io.Writer, outcomes []outcome) error {
	var missed []string
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ROW\tWHAT\tLEMON\tPICOCLAW\tRATIO\tSPREAD\tTARGET\tVERDICT")
	for _, o := range outcomes {
		var ratios timings
		for i := range o.lemon {
			ratios = append(ratios, o.lemon[i]/o.peer[i])
		}
		ratio, spread := rounded(ratios.median())+"×", rounded(slices.Min(ratios))+"–"+rounded(slices.Max(ratios))
		if slices.Contains(o.peer, 0) {
			ratio, spread = "", ""
		}
		judged, unit := ratios.median(), "×"
		if o.plain {
			judged, unit = o.lemon.median(), " "+o.unit
		}
		text, verdict := o.target.judge(judged)
		fmt.Fprintf(table, "%s\t%s\t%s %s\t%s %s\t%s\t%s\t%s\t%s\n",
			o.name, o.what, rounded(o.lemon.median()), o.unit, rounded(o.peer.median()), o.unit, ratio, spread, text+unit, verdict)
		if !o.target.metBy(judged) {
			missed = append(missed, fmt.Sprintf("%s is %.3g%s, and must be %s", o.name, judged, unit, text))
		}
	}
	if err := table.Flush(); err != nil || missed == nil {
		return err
	}
	return errors.New(strings.Join(missed, "; "))
}

func picoOneShot(l *lab) (float64, error) {
	p, err := l.newPico(l.model.peerURL)
	if err != nil {
		return 0, err
	}
	return l.medianOf(p.prompt)
}

// burst is how many turns PicoClaw is timed for. Soon after, its outbound queues are
// full, and it answers ten messages a second.
const burst = 64

// picoBurst is its best rate: that of a warm gateway, with no wait for a stranded message.
func picoBurst(conversations int) func(*lab) (float64, error) {
	return func(l *lab) (float64, error) {
		p, err := l.startPico(l.model.peerURL)
		if err == nil {
			_, _, err = p.talk(1)
		}
		if err != nil {
			return 0, err
		}
		return p.rate(conversations)
	}
}

func (p *pico) rate(conversations int) (float64, error) {
	var turns atomic.Int64
	spent := make([]time.Duration, conversations)
	err := together(conversations, func(i int) error {
		for left := burst / conversations; left > 0; {
			answered, took, err := p.talk(min(left, sessionTurns))
			if err != nil && !errors.Is(err, errStranded) {
				return err
			}
			turns.Add(int64(answered))
			left, spent[i] = left-min(left, sessionTurns), spent[i]+took
		}
		return nil
	})
	if err != nil || turns.Load() == 0 {
		return 0, cmp.Or(err, errStranded)
	}
	return float64(turns.Load()) / slices.Max(spent).Seconds(), nil
}

func picoIdleMemory(l *lab) (float64, error) {
	p, err := l.startPico(l.model.peerURL)
	if err == nil {
		_, _, err = p.talk(1)
	}
	if err != nil {
		return 0, err
	}
	resident, err := resident(l.ctx, p.process.Pid)
	return resident / mib, err
}

// picoReady has it store one session, where Lemon has thousands.
func picoReady(l *lab) (float64, error) {
	p, err := l.startPico(l.model.peerURL)
	if err == nil {
		_, _, err = p.talk(1)
	}
	var starts timings
	for len(starts) < kills && err == nil {
		p.kill()
		err = starts.time(p.start)
	}
	if err != nil {
		return 0, err
	}
	return starts.median(), nil
}

func picoFixedPrompt(l *lab) (float64, error) {
	model := aitest.Start(func(aitest.Request) aitest.Reply { return aitest.Say(answer) })
	l.cleanup(model.Close)
	p, err := l.startPico(model.URL)
	if err == nil {
		_, _, err = p.talk(1)
	}
	if err != nil {
		return 0, err
	}
	words, err := json.Marshal(question)
	return float64(len(model.Requests()[0].Body) - len(words)), err
}

// picoQueuedAtKill counts the queued messages that reach the model soon after the restart.
func picoQueuedAtKill(l *lab) (float64, error) {
	const settle = 2 * time.Second
	var killed atomic.Bool
	model := heldModel(&killed)
	l.cleanup(model.Close)
	p, err := l.startPico(model.URL)
	if err != nil {
		return 0, err
	}
	chat, err := p.newChat()
	if err != nil {
		return 0, err
	}
	defer chat.close()
	err = cmp.Or(chat.send(question), l.until(time.Millisecond, func() (bool, error) { return len(model.Requests()) > 0, nil }))
	for i := range queued {
		err = cmp.Or(err, chat.send(fmt.Sprint("queued-", i)))
	}
	// It reads a socket in order, so its pong says that it has taken them.
	if err = cmp.Or(err, chat.ping()); err != nil {
		return 0, err
	}
	p.kill()
	killed.Store(true)
	if err := p.start(); err != nil {
		return 0, err
	}
	var percent float64
	began := time.Now()
	err = l.until(5*time.Millisecond, func() (bool, error) {
		percent = 0
		for i := range queued {
			if slices.ContainsFunc(model.Requests(), func(r aitest.Request) bool { return strings.Contains(string(r.Body), fmt.Sprint("queued-", i)) }) {
				percent += 100.0 / queued
			}
		}
		return percent == 100 || time.Since(began) > settle, nil
	})
	return percent, err
}
