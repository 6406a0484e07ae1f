package terminal

import (
	"fmt"
	"strings"

	"lemon/internal/doctor"
	"lemon/internal/fence"
	"lemon/internal/setup"
)

// SetUp prints what setup saved, and what to type next.
func (c *Console) SetUp(r setup.Result) {
	s := c.out
	key, model := oneLine(r.KeySource), oneLine(r.Model)
	if r.Secret != "" {
		key = "stored encrypted, as " + r.Secret
	}
	if !r.Tested {
		model += " " + s.yellow("(not tested)")
	}
	lines := []string{s.green("●") + " Lemon is set up"}
	lines = append(lines, indent("  ", s.facts("model", model, "key", key, "approvals", r.ApprovalMode, "time zone", r.Timezone, "settings", oneLine(r.File)))...)
	for _, chat := range r.Channels {
		lines = append(append(lines, ""), s.chatSetUp(chat)...)
	}
	lines = append(append(lines, "", "Next:"), indent("  ", table([][]string{
		{`lemon run "what is in this directory?"`, s.dim("run a prompt")},
		{"lemon", s.dim("chat in the terminal")},
		{"lemon service install", s.dim("keep a node running")},
		{"lemon doctor", s.dim("check everything")},
	}))...)
	c.show(r, lines)
	for _, warning := range r.Warnings {
		c.Warn(warning)
	}
}

// ChatSetUp prints what setup saved of a channel, and whether a node must be started.
func (c *Console) ChatSetUp(r setup.ChatResult) { c.show(r, c.out.chatSetUp(r)) }

func (s screen) chatSetUp(r setup.ChatResult) []string {
	lines := s.wrap(s.green("● "), r.Channel+" is set up, as "+oneLine(r.Identity))
	fact := func(label, text string) {
		lines = append(lines, s.wrap("  "+s.dim(fmt.Sprintf("%-10s", label)), text)...)
	}
	switch {
	case r.Paired != nil:
		fact("paired", who(*r.Paired))
	case r.Allowed != "":
		fact("let in", oneLine(r.Allowed))
	default:
		fact("pairing", "`lemon channels pair "+r.Channel+"`")
	}
	if r.Secret != "" {
		fact("secret", "stored encrypted, as "+r.Secret)
	}
	if r.NoModel {
		fact("model", s.yellow("none")+"; `lemon setup` chooses one")
	}
	if fact("settings", oneLine(r.File)); r.NodeRunning {
		return append(lines, s.wrap("", "The running node has taken it up; `lemon channels` shows how it goes.")...)
	}
	return append(lines, s.wrap("", noNodeListens)...)
}

// Checkup prints each finding, with its fix beneath.
func (c *Console) Checkup(r doctor.Report) {
	s := c.out
	marks := map[string]string{doctor.OK: s.green("✓"), doctor.Warning: s.yellow("!"), doctor.Broken: s.red("✗")}
	counts := map[string]int{}
	var lines []string
	for _, f := range r.Findings {
		counts[f.Status]++
		lead := marks[f.Status] + " " + s.dim(fmt.Sprintf("%-12s", f.Check))
		lines = append(lines, s.wrap(lead, fence.Printable(f.Message))...)
		label := s.cyan("fix: ")
		if f.Status == doctor.OK {
			label = s.dim("optional: ")
		}
		if f.Fix != "" {
			lines = append(lines, s.wrap(strings.Repeat(" ", columns(lead))+label, fence.Printable(f.Fix))...)
		}
	}
	verdict := "Nothing is broken"
	if !r.OK {
		verdict = s.red(count(counts[doctor.Broken], "problem"))
	}
	if counts[doctor.Warning] > 0 {
		verdict += "; " + count(counts[doctor.Warning], "warning")
	}
	c.show(r, append(lines, "", verdict+"."))
}
