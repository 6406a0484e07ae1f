package terminal

import (
	"fmt"
	"strings"
	"time"

	"lemon/messages"
)

// showList prints an array, never null, or else lines; if there are none, it says so.
func showList[T any](c *Console, items []T, lines []string, none string) {
	if c.show(append([]T{}, items...), lines); len(items) == 0 && !c.JSON {
		c.Note(none)
	}
}

// Runs prints a line for each run.
func (c *Console) Runs(runs []messages.Run) {
	var rows [][]string
	for _, run := range runs {
		title := oneLine(run.Title)
		if run.Scripted {
			title = c.out.dim("(scripted) ") + title
		}
		rows = append(rows, []string{run.RunID, c.out.status(run), c.age(run.AcceptedAtMs), oneLine(run.SessionKey), title})
	}
	showList(c, runs, c.out.listing([]string{"RUN", "STATUS", "AGE", "SESSION", "PROMPT"}, 3, rows), "no runs")
}

// Run prints all that is known of a run.
func (c *Console) Run(run messages.Run) {
	s := c.out
	var accepted, took, failure string
	if run.AcceptedAtMs != 0 {
		accepted = time.UnixMilli(run.AcceptedAtMs).Format(time.DateTime) + s.dim(" ("+c.age(run.AcceptedAtMs)+" ago)")
	}
	if run.StartedAtMs != 0 && run.EndedAtMs != 0 {
		took = spanMs(run.EndedAtMs - run.StartedAtMs)
	}
	if run.Error != nil {
		failure = oneLine(run.Error.Message) + s.dim(" ("+run.Error.Code+")")
	}
	pairs := []string{
		"run", run.RunID, "status", s.status(run), "error", failure, "prompt", oneLine(run.Title),
		"session", oneLine(run.SessionKey), "merged into", run.MergedInto, "model", s.model(run.Model),
		"node", oneLine(run.Node), "directory", oneLine(run.Cwd), "accepted", accepted, "took", took, "usage", usage(run.Usage),
	}
	for _, call := range run.UncertainCalls {
		pairs = append(pairs, "uncertain", oneLine(call.Tool+" "+call.Summary))
	}
	lines := s.facts(pairs...)
	if run.WaitingFor != nil && run.WaitingFor.Approval != nil {
		lines = append(append(lines, ""), s.request(*run.WaitingFor.Approval)...)
		lines = append(lines, s.dim(howToAnswer(*run.WaitingFor.Approval)))
	}
	if run.Answer != "" {
		lines = append(lines, "", strings.TrimRight(c.safe(run.Answer), "\n"))
	}
	c.show(run, lines)
}

func usage(u messages.Usage) string {
	in := u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens
	if in+u.OutputTokens == 0 {
		return ""
	}
	text := fmt.Sprintf("%s in, %d out", count(in, "token"), u.OutputTokens)
	if u.CostUSD != nil {
		text += fmt.Sprintf(", $%.4f", *u.CostUSD)
	}
	return text
}

// Fail reports an error: as the JSON document if one is still due, and
// otherwise on standard error.
func (c *Console) Fail(err *messages.Error) {
	if c.JSON && !c.printed {
		c.Document(map[string]any{"error": err})
		return
	}
	c.remark(c.paragraph(c.err.red("lemon: "), err.Message))
}
