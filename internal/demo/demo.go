// Package demo is Lemon's first minute: a tour, needing no key, in which a real
// node does real work and is really killed, and a second one joins it.
//
// Only the model is scripted. Each command that is shown is run, as a child
// process with a scratch home and none of the user's settings, and each claim
// is checked before it is made.
package demo

import (
	"cmp"
	"context"
	"io"

	"lemon/messages"
)

// codeFailed is the error code of a tour in which a step or a promise failed.
const codeFailed = "demo_failed"

// Options say how to give the tour.
type Options struct {
	// Lemon is the absolute path of the program to drive.
	Lemon string
	// Out takes the tour. On a terminal it is coloured and paced.
	Out io.Writer
	// Keep leaves the nodes running after a tour that succeeds.
	Keep bool
}

// Report is what became of a tour that succeeded.
type Report struct {
	// Runs are the receipts, in the order of submission.
	Runs []messages.Run `json:"runs"`
	// Checked lists the claims that were found true.
	Checked []string `json:"checked"`
	Kept    *Kept    `json:"kept,omitempty"`
}

// Kept is the first node, which was left running, and the one that joined it.
type Kept struct {
	// Directory is the scratch folder, which holds both homes.
	Directory string `json:"directory"`
	Process
	Builder Process `json:"builder"`
}

// Process is a node that is running.
type Process struct {
	Home string `json:"home"`
	PID  int    `json:"pid"`
}

// Play gives the tour, and stops at the first claim that does not hold or when
// ctx ends. Unless its report has Kept, no process or file of it is left.
func Play(ctx context.Context, options Options) (Report, error) {
	t := &tour{stage: stage{ctx: ctx, options: options, screen: newScreen(ctx, options.Out)}}
	err := t.play()
	if err == nil && options.Keep {
		t.report.Kept = &Kept{Directory: t.dir, Process: Process{t.node.home, t.node.pid()}, Builder: Process{t.builder.home, t.builder.pid()}}
	} else if err = cmp.Or(err, t.strike()); err != nil {
		return Report{}, err
	}
	t.closing()
	return t.report, nil
}

func (t *tour) play() error {
	if err := t.build(); err != nil {
		return messages.Errorf(codeFailed, "cannot make the demo's scratch folder (%v); set TMPDIR to a folder that you can write to", err)
	}
	t.opening()
	for i, scene := range scenes {
		t.heading(i+1, len(scenes), scene.title)
		if scene.play(t); t.over() {
			return messages.Errorf(codeFailed, "the demo failed in %q: %v", scene.title, t.err)
		}
	}
	return nil
}
