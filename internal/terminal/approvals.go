package terminal

import (
	"strings"

	"lemon/internal/fence"
	"lemon/messages"
)

// request shows all of what an approval would allow. Nothing in it is cut or
// dropped, and its margin keeps it from passing for a line of Lemon's own.
func (c *Console) request(s screen, approval messages.Approval) []string {
	var lines []string
	for line := range strings.SplitSeq(fence.Visible(approval.Action), "\n") {
		lines = append(lines, s.bold(line))
	}
	for line := range strings.Lines(fence.Visible(approval.Preview)) {
		switch line = strings.TrimSuffix(line, "\n"); {
		case strings.HasPrefix(line, "+"):
			line = s.green(line)
		case strings.HasPrefix(line, "-"):
			line = s.red(line)
		case strings.HasPrefix(line, "@@"):
			line = s.cyan(line)
		}
		lines = append(lines, line)
	}
	heading := s.yellow("? ") + oneLine(approval.Tool) + " needs approval" + on(s.bold(c.named(approval.Node))) + s.dim(" in "+visibleLine(approval.Cwd))
	return append([]string{heading}, indent(s.dim("│ "), lines)...)
}

// on is the words that place something on a node, if that has a name.
func on(node string) string {
	if node == "" {
		return ""
	}
	return " on " + node
}

func (c *Console) question(approval messages.Approval) []string {
	s := c.err
	_, covers := Offer(approval)
	covers += on(c.named(approval.Node))
	return append(c.request(s, approval),
		"  "+s.bold("y")+"  yes, once",
		"  "+s.bold("s")+"  yes, and for this session allow "+covers,
		"  "+s.bold("a")+"  yes, and always allow "+covers,
		"  "+s.bold("n")+"  no")
}

func visibleLine(text string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(fence.Visible(text))
}

// Awaits says on standard error what a run waits for, and how to answer.
func (c *Console) Awaits(approval messages.Approval) {
	c.remark(strings.Join(c.request(c.err, approval), "\n"))
	c.remark(c.err.dim(c.howToAnswer(approval)))
}

func (c *Console) howToAnswer(approval messages.Approval) string {
	return "to allow: lemon approvals allow " + shellWord(oneLine(approval.ApprovalID)) + nodeFlag(c.Node)
}

// Approvals prints the approvals that wait, each in full.
func (c *Console) Approvals(pending []messages.Approval) {
	var lines []string
	for i, approval := range pending {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, c.out.bold(oneLine(approval.ApprovalID))+c.out.dim(
			"  session "+oneLine(approval.SessionKey)+", "+c.age(approval.RequestedAtMs)+" ago"))
		lines = append(lines, c.request(c.out, approval)...)
	}
	showList(c, pending, lines, "no approval is waiting")
	if len(pending) > 0 && !c.JSON && c.err.isTerminal() {
		id := " ID"
		if len(pending) == 1 {
			id = ""
		}
		c.Note("answer with `lemon approvals allow" + id + nodeFlag(c.Node) + "`, or `deny`")
	}
}

// Grants prints what is approved in advance.
func (c *Console) Grants(grants []messages.Grant) {
	var rows [][]string
	for _, grant := range grants {
		covers := "every call"
		if len(grant.Prefix) > 0 {
			covers = visibleLine(strings.Join(grant.Prefix, " ")) + " …"
		} else if grant.Digest != "" {
			covers = "exactly: " + visibleLine(grant.Action)
		}
		rows = append(rows, []string{grant.GrantID, c.age(grant.GrantedAtMs), oneLine(grant.Tool) + on(oneLine(grant.Node)), oneLine(grant.Scope), covers})
	}
	showList(c, grants, c.out.listing([]string{"GRANT", "AGE", "TOOL", "SCOPE", "COVERS"}, 3, rows), "nothing is granted")
}

// Decided prints value with JSON set, and otherwise what was decided about what.
func (c *Console) Decided(value any, approval messages.Approval, decision messages.Decision) {
	c.show(value, []string{verdict(decision) + on(c.named(approval.Node)) + ": " + oneLine(approval.Tool) + " " + visibleLine(approval.Action)})
}

func verdict(decision messages.Decision) string {
	switch decision {
	case messages.ApproveOnce:
		return "allowed once"
	case messages.ApproveSession:
		return "allowed for the session"
	case messages.ApproveAgent:
		return "allowed for the profile"
	case messages.ApproveGlobal:
		return "allowed always"
	}
	return "denied"
}
