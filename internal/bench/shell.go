package main

import "fmt"

// oneShot times `lemon run` when it has to open the store itself.
func oneShot(l *lab) (figures, error) {
	h, err := l.newHome(l.model.url)
	if err != nil {
		return nil, err
	}
	median, err := l.medianOf(h.prompt)
	return figures{"one-shot": median}, err
}

// throughDaemon times `lemon run` when a node is running.
func throughDaemon(l *lab) (figures, error) {
	n, err := l.newNode(l.model.url)
	if err != nil {
		return nil, err
	}
	median, err := l.medianOf(n.prompt)
	return figures{"daemon": median}, err
}

func (h home) prompt() error {
	printed, err := h.output("run", "--session", "shell", question)
	if err == nil && printed != answer {
		err = fmt.Errorf("lemon run printed %q, and not the model's answer", printed)
	}
	return err
}

// medianOf times work, in milliseconds.
func (l *lab) medianOf(work func() error) (float64, error) {
	var taken timings
	for range l.size.samples {
		if err := taken.time(work); err != nil {
			return 0, err
		}
	}
	return taken.median(), nil
}
