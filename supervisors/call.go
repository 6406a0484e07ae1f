package supervisors

import (
	"context"
	"fmt"
	"sync/atomic"
)

// envelope carries one message. The actor and a caller that gives up race to
// take it, so the caller knows for certain whether the actor saw it.
type envelope struct {
	message any
	reply   chan answer // nil for a message that was sent
	taken   atomic.Bool
}

type answer struct {
	value any
	err   error
}

func (e *envelope) take() bool { return !e.taken.Swap(true) }

func (e *envelope) answer(value any, err error) {
	select {
	case e.reply <- answer{value, err}:
	default:
	}
}

// Send puts message in the actor's mailbox, or drops it if the actor is gone.
func (r *Ref) Send(message any) {
	if r != nil {
		r.post(&envelope{message: message})
	}
}

// Call sends message once and waits for the answer. An error that wraps
// [ErrNotDelivered] or [ErrUnknown] means that there was none, because the actor
// exited or ctx ended; it wraps that cause too. Any other error is the answer.
func (r *Ref) Call(ctx context.Context, message any) (any, error) {
	if r == nil {
		return nil, ErrNotDelivered
	}
	letter := &envelope{message: message, reply: make(chan answer, 1)}
	r.post(letter)
	var cause error
	select {
	case answer := <-letter.reply:
		return answer.value, answer.err
	case <-ctx.Done():
		cause = context.Cause(ctx)
	case <-r.life.Done():
		if cause = r.Reason(); cause == nil {
			cause = ErrShutdown
		}
	}
	if letter.take() {
		return nil, fmt.Errorf("%s: %w: %w", r.Name(), ErrNotDelivered, cause)
	}
	select {
	case answer := <-letter.reply:
		return answer.value, answer.err
	default:
		return nil, fmt.Errorf("%s: %w: %w", r.Name(), ErrUnknown, cause)
	}
}

func (r *Ref) post(letter *envelope) {
	if r.life.Err() == nil {
		r.mailbox.Add(1)
		r.tree.system.Root.Send(r.pid, letter)
	}
}
