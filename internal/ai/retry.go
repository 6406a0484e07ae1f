package ai

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// maxRetryDelay is the longest that a user is kept waiting for one retry.
const maxRetryDelay = time.Minute

// WithRetry makes a request again after a Retryable [Error], unless some of the
// reply's Text has been emitted. Each retry is announced by a Notice, which also
// voids the Thinking and Tool deltas before it.
func WithRetry(provider Provider, retry Retry) Provider {
	return retrying{provider: provider, retry: retry}
}

type retrying struct {
	provider Provider
	retry    Retry
}

func (r retrying) Stream(ctx context.Context, request Request, emit func(Delta)) (Message, error) {
	spoke := false
	relay := func(delta Delta) {
		spoke = spoke || delta.Text != ""
		emit(delta)
	}
	for retries := 0; ; retries++ {
		message, err := r.provider.Stream(ctx, request, relay)
		failure, ok := errors.AsType[*Error](err)
		switch {
		case !ok || !failure.Retryable || spoke:
			return message, err
		case failure.RetryAfter > maxRetryDelay:
			return Message{}, failure.noting("it asks for a wait of %s", failure.RetryAfter.Round(time.Second))
		case retries >= r.retry.Max && retries == 0:
			return Message{}, err
		case retries >= r.retry.Max:
			return Message{}, failure.noting("tried %d times", retries+1)
		}
		delay := failure.RetryAfter
		if delay <= 0 {
			delay = r.retry.delay(retries, rand.Float64())
		}
		emit(Delta{Notice: fmt.Sprintf("retry %d of %d in %s: %s", retries+1, r.retry.Max, delay.Round(time.Millisecond), failure.Message)})
		if err := sleep(ctx, delay); err != nil {
			return Message{}, err
		}
	}
}

// delay is the wait after a number of retries. Jitter, from 0 to 1, takes off up
// to a quarter, so that conversations refused together do not return together.
func (r Retry) delay(retries int, jitter float64) time.Duration {
	delay := min(r.BaseDelay, maxRetryDelay)
	for range retries {
		delay = min(2*delay, maxRetryDelay)
	}
	return delay - time.Duration(float64(delay)*jitter/4)
}

// noting returns a copy of the error with a remark at the end of its message.
func (e *Error) noting(format string, args ...any) *Error {
	noted := *e
	noted.Message += " (" + fmt.Sprintf(format, args...) + ")"
	return &noted
}

// sleep waits, or returns the cause of ctx's end.
func sleep(ctx context.Context, wait time.Duration) error {
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
