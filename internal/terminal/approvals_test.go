package terminal

import (
	"testing"

	"lemon/messages"
)

func TestAListOfApprovalsTellsAPersonHowToAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		console *fixture
		waiting int
		stderr  string
	}{
		"one":     {onTerminal(), 1, "answer with `lemon approvals allow`, or `deny`\n"},
		"several": {onTerminal(), 2, "answer with `lemon approvals allow ID`, or `deny`\n"},
		"a pipe":  {onPipes(), 1, ""},
	} {
		c.console.Approvals(make([]messages.Approval, c.waiting))
		want(t, name, &c.console.stderr, c.stderr)
	}
}
