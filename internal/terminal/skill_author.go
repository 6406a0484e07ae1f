package terminal

import (
	"fmt"
	"strconv"
	"strings"

	"lemon/internal/fence"
	"lemon/internal/skills/author"
	"lemon/internal/skills/learn"
)

// SkillUsage prints how each skill has been used.
func (c *Console) SkillUsage(all []author.Standing) {
	var rows [][]string
	for _, s := range all {
		maker, idle, lifecycle := "-", "-", oneLine(s.Lifecycle)
		if s.AgentMade {
			maker = "agent"
		}
		if s.IdleDays != nil {
			idle = strconv.Itoa(*s.IdleDays) + "d"
		}
		if s.Due != "" {
			lifecycle += c.out.yellow(", due to be " + s.Due)
		}
		rows = append(rows, []string{oneLine(s.Key), s.Scope, maker, strconv.Itoa(s.Loads), strconv.Itoa(s.Writes), idle, lifecycle})
	}
	showList(c, all, c.out.listing([]string{"KEY", "SCOPE", "MADE BY", "LOADS", "WRITES", "IDLE", "LIFECYCLE"}, 3, rows), "there are no skills")
}

// CuratorStatus prints what a curator remembers, and whether a node runs it.
func (c *Console) CuratorStatus(status author.CuratorStatus, enabled bool) {
	automatic, last := "on", "never"
	switch {
	case status.Paused:
		automatic = "paused"
	case !enabled:
		automatic = "off; set enabled = true in [skills.curator]"
	}
	if !status.LastRunAt.IsZero() {
		last = c.age(status.LastRunAt.UnixMilli()) + " ago: " + oneLine(status.LastSummary)
	}
	c.show(struct {
		Enabled bool `json:"enabled"`
		author.CuratorStatus
	}{enabled, status}, c.out.facts("automatic", automatic, "runs", strconv.Itoa(status.Runs), "last run", last, "report", visibleLine(status.LastReport)))
}

// Curation prints what a curator's run did, and its review prompt if it has one.
func (c *Console) Curation(run author.Curation) {
	lines := []string{run.Summary}
	for _, step := range run.Transitions {
		lines = append(lines, "  "+oneLine(step.String()))
	}
	lines = append(lines, c.out.dim("report: "+visibleLine(run.ReportPath)))
	if run.ReviewPrompt != "" {
		lines = append(lines, "", strings.TrimSpace(fence.Printable(run.ReviewPrompt)))
	}
	c.show(run, lines)
}

func (c *Console) draftRows(drafts []author.Draft) []string {
	var rows [][]string
	for _, draft := range drafts {
		rows = append(rows, []string{draft.Key, oneLine(string(draft.Audit)), oneLine(draft.Description)})
	}
	return c.out.listing([]string{"DRAFT", "AUDIT", "DESCRIPTION"}, 2, rows)
}

// Drafts prints the drafts that wait.
func (c *Console) Drafts(drafts []author.Draft) {
	showList(c, drafts, c.draftRows(drafts), "no draft is waiting")
}

// Synthesis prints the drafts that a pass made, and why it made no more.
func (c *Console) Synthesis(pass author.Synthesis) {
	lines := append(c.draftRows(pass.Generated), count(len(pass.Generated), "draft")+" from "+count(pass.Examined, "run"))
	var reasons []string
	counts := map[string]int{}
	for _, skipped := range pass.Skipped {
		if counts[skipped.Reason]++; counts[skipped.Reason] == 1 {
			reasons = append(reasons, skipped.Reason)
		}
	}
	for _, reason := range reasons {
		lines = append(lines, c.out.dim(fmt.Sprintf("  %d skipped: %s", counts[reason], reason)))
	}
	c.show(pass, lines)
}

// Draft prints a draft whole, with nothing in it invisible.
func (c *Console) Draft(draft author.Draft) {
	lines := c.out.facts("draft", draft.Key, "folder", visibleLine(draft.Path), "source", oneLine(draft.SourceID), "audit", string(draft.Audit))
	for _, finding := range draft.Findings {
		lines = append(lines, "  "+c.out.yellow(visibleLine(finding)))
	}
	c.show(draft, append(lines, "", strings.TrimSuffix(fence.Visible(draft.Content), "\n")))
}

// Learned prints a review of sources, and what to do next.
func (c *Console) Learned(review learn.Review, local bool) {
	c.show(review, c.out.facts(
		"read", fmt.Sprintf("%s, %s; %d skipped, %d redacted", count(review.Files, "file"), count(review.Bytes, "byte"), review.Skipped, review.Redacted),
		"memory", review.Memory.Action+" "+review.Memory.ID,
		"draft", review.Draft.Action+" "+review.Draft.ID,
		"audit", strings.Join(append([]string{string(review.Verdict)}, review.Rules...), " "),
		"conflicts", strings.Join(review.Conflicts, ", "),
		"digest", review.Digest))
	switch next := "lemon skill draft review " + review.Draft.ID; {
	case c.JSON:
	case review.Confirmed && local:
		c.Note("learned; read the draft with `" + next + " --local`")
	case review.Confirmed:
		c.Note("learned; read the draft with `" + next + "`")
	case review.CanConfirm:
		c.Note("nothing is written yet; repeat the command with `--confirm " + review.Digest + "`")
	default:
		c.Note("this cannot be confirmed: take out what the audit blocks, or delete what has the same ID")
	}
}
