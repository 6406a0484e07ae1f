package terminal

import (
	"strings"
	"time"

	"lemon/internal/fence"
)

// holdFor is how long a message is kept from a pipe, in case it turns out not
// to be the answer.
const holdFor = time.Second

// answer puts what the model says on standard output. A terminal gets each
// piece at once. A pipe cannot take anything back, so it gets a message only
// after [holdFor], or when the receipt shows that it is the answer.
type answer struct {
	console *Console

	text  strings.Builder // the current message so far
	began time.Time       // when its first piece came
	live  bool            // it is no longer held

	// written is what standard output has of a message that has not ended. It
	// outlasts a void, so that a replay of the same words is not printed twice.
	written strings.Builder
	agreed  int // text and written are known to match this far
}

func (a *answer) add(piece string) {
	if a.text.Len() == 0 {
		a.began = a.console.now()
	}
	a.text.WriteString(piece)
	a.release()
}

// release writes the message so far, unless it is still held.
func (a *answer) release() {
	if a.text.Len() == 0 {
		return
	}
	if a.live = a.live || a.console.out.isTerminal() || a.console.now().Sub(a.began) >= holdFor; a.live {
		a.extend(a.text.String())
	}
}

// extend makes standard output end with text, writing only what it lacks.
func (a *answer) extend(text string) {
	written := a.written.String()
	if common := min(len(text), len(written)); text[a.agreed:common] != written[a.agreed:common] {
		a.startOver()
	}
	if have := a.written.Len(); len(text) > have {
		a.console.write(a.console.safe(text[have:]))
		a.written.WriteString(text[have:])
	}
	a.agreed = len(text)
}

func (a *answer) startOver() {
	a.console.endLine()
	a.written.Reset()
	a.agreed = 0
}

// said ends a message that is not the answer.
func (a *answer) said() {
	if a.live {
		a.startOver()
	}
	a.void()
}

// void forgets the current message. What was held of it goes to standard error.
func (a *answer) void() {
	if held := strings.TrimSpace(fence.Printable(a.text.String())); !a.live && held != "" {
		a.console.Note(held)
	}
	a.text.Reset()
	a.live, a.agreed = false, 0
}

// finish makes sure that standard output ends with the answer of record.
func (a *answer) finish(receipt string) {
	written := a.written.String()
	switch {
	case receipt == "":
		a.void()
	case strings.TrimSpace(written) != strings.TrimSpace(receipt):
		if a.agreed = 0; !strings.HasPrefix(receipt, written) {
			a.startOver()
		}
		a.extend(receipt)
	}
	a.console.endLine()
}
