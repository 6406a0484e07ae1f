package terminal

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"lemon/messages"
)

// Confirm puts an approval that no grant could cover to the user, as a run's is
// put, and waits for a yes or a no.
func (c *Console) Confirm(ctx context.Context, keyboard *Keyboard, approval messages.Approval) (messages.Decision, error) {
	prompt := c.err.bold("Allow? [y/n] ")
	keyboard.discard()
	c.remark(strings.Join(c.request(c.err, approval), "\n"))
	c.say(prompt)
	for ticks := time.Tick(beat); ; {
		select {
		case <-ctx.Done():
			c.remark("")
			return messages.Deny, context.Cause(ctx)
		case <-ticks:
		}
		line, typed, err := keyboard.line()
		switch answer, _ := choose(approval, line); {
		case errors.Is(err, io.EOF):
			c.remark("n")
			return messages.Deny, nil
		case err != nil:
			return messages.Deny, err
		case answer.Decision == messages.ApproveOnce, answer.Decision == messages.Deny:
			return answer.Decision, nil
		case typed:
			c.say(prompt)
		}
	}
}
