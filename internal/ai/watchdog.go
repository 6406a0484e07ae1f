package ai

import (
	"context"
	"errors"
	"time"
)

var errSilent = errors.New("the provider went silent")

// watchdog ends a request whose server is silent for too long. It costs a timer
// and no goroutine.
type watchdog struct {
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

// watch returns a context that ends with errSilent if the watchdog fires.
func watch(ctx context.Context) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{cancel: cancel}
}

// allow starts the wait afresh. Zero means for ever.
func (w *watchdog) allow(wait time.Duration) {
	switch {
	case wait <= 0:
		w.pause()
	case w.timer == nil:
		w.timer = time.AfterFunc(wait, func() { w.cancel(errSilent) })
	default:
		w.timer.Reset(wait)
	}
}

func (w *watchdog) pause() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

// release ends the context, and with it whatever is left of the request.
func (w *watchdog) release() {
	w.pause()
	w.cancel(nil)
}
