package terminal

import (
	"fmt"
	"strings"

	"lemon/messages"
)

// briefChanges is how many changed files the end of a run lists.
const briefChanges = 20

// whereabouts says where a delegated run works.
func (s screen) whereabouts(w messages.Workspace) string {
	parts := []string{"on " + s.bold(oneLine(w.Node)) + " in " + visibleLine(w.Dir)}
	for _, part := range []string{revision(w), oneLine(w.Model)} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	if line := s.cyan("→ ") + strings.Join(parts, s.dim(" · ")); len(parts) == 1 || s.fit(line) == line {
		return line
	}
	return s.cyan("→ ") + parts[0] + "\n  " + strings.Join(parts[1:], s.dim(" · "))
}

func revision(w messages.Workspace) string {
	if w.Branch == "" || w.Commit == "" {
		return oneLine(w.Branch) + shortCommit(w.Commit)
	}
	return oneLine(w.Branch) + " at " + shortCommit(w.Commit)
}

func shortCommit(commit string) string { return fmt.Sprintf("%.7s", oneLine(commit)) }

// changes says what a run left behind on its node, naming at most limit files.
func (s screen) changes(w messages.Workspace, limit int) []string {
	on := " on " + oneLine(w.Node)
	lines := []string{count(len(w.Changed), "file") + " changed" + on + ":"}
	switch {
	case len(w.Changed) == 0 && w.Incomplete:
		lines[0] = s.yellow("cannot tell which files changed"+on) + ": there are too many to compare"
	case len(w.Changed) == 0:
		lines[0] = s.dim("no files changed" + on)
	case w.Incomplete:
		lines[0] = "at least " + strings.TrimSuffix(lines[0], ":") + "; " + s.yellow("the list is incomplete") + ":"
	}
	var rows [][]string
	for _, change := range w.Changed[:min(limit, len(w.Changed))] {
		paint := s.yellow
		switch change.Kind {
		case "added":
			paint = s.green
		case "deleted":
			paint = s.red
		}
		rows = append(rows, []string{paint(oneLine(change.Kind)), visibleLine(change.Path)})
	}
	lines = append(lines, indent("  ", table(rows))...)
	if more := len(w.Changed) - limit; more > 0 {
		lines = append(lines, s.dim(fmt.Sprintf("  … and %d more, which `lemon runs show` lists", more)))
	}
	if w.EndCommit != "" {
		lines = append(lines, oneLine(w.Node)+" is now at commit "+s.bold(shortCommit(w.EndCommit)))
	}
	return lines
}

// fate says what a node has told of a run whose outcome was unknown.
func (s screen) fate(run messages.Run, limit int) []string {
	fate := run.Fate
	var lines []string
	if fate.Error != nil {
		lines = s.aside(oneLine(fate.Error.Message))
	}
	for _, call := range fate.UncertainCalls {
		lines = append(lines, "  "+s.yellow("? ")+oneLine(call.Tool+" "+call.Summary)+s.dim(" (may have taken effect)"))
	}
	for line := range strings.Lines(strings.TrimSpace(fate.Answer)) {
		lines = append(lines, s.dim("  │ ")+visibleLine(strings.TrimRight(line, "\r\n")))
	}
	if fate.Workspace != nil {
		lines = append(lines, indent("  ", s.changes(*fate.Workspace, limit))...)
	}
	heading := s.bold(oneLine(run.Node)) + " has since told its fate: " + s.status(messages.Run{Status: fate.Status})
	if fate.Status == messages.OutcomeUnknown {
		heading = "its fate on " + s.bold(oneLine(run.Node)) + " stays unknown"
	}
	return append([]string{heading}, lines...)
}

// awaitsFate reports whether a run's own node may yet say what became of it.
func awaitsFate(run messages.Run) bool {
	return run.Status == messages.OutcomeUnknown && elsewhere(run.Node) && run.From == "" && run.EndedAtMs != 0 && run.Fate == nil
}
