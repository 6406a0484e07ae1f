package memory

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"lemon/messages"
)

// The outcomes of a [Document].
const (
	Success = "success"
	Partial = "partial" // it completed, but a call's outcome is unknown or its answer was cut short
	Failure = "failure"
	Aborted = "aborted"
	Unknown = "unknown"
)

const (
	defaultAgent = "default"
	summaryBytes = 2000
	labelBytes   = 256
	pathBytes    = 4096
	maxTools     = 32
)

// Document is what memory keeps of one run, or of something that was learned.
type Document struct {
	ID         string `json:"id"`
	RunID      string `json:"runId,omitempty"`
	SessionKey string `json:"sessionKey,omitempty"`
	AgentID    string `json:"agentId"`
	// WorkspaceKey is the project's folder. Without one, the document belongs to
	// all of its agent's projects.
	WorkspaceKey string `json:"workspaceKey,omitempty"`

	// A summary is the text itself, cut to 2,000 bytes.
	PromptSummary string   `json:"promptSummary"`
	AnswerSummary string   `json:"answerSummary"`
	ToolsUsed     []string `json:"toolsUsed"`
	Outcome       string   `json:"outcome"`
	Provider      string   `json:"provider,omitempty"`
	Model         string   `json:"model,omitempty"`
	// Scripted marks an answer that was played from a file.
	Scripted bool `json:"scripted,omitempty"`

	// IngestedAtMs is set by memory.
	IngestedAtMs int64 `json:"ingestedAtMs"`
}

func (d Document) text() string { return d.PromptSummary + "\n" + d.AnswerSummary }

// same reports whether two documents say the same, whenever they were stored.
func (d Document) same(other Document) bool {
	return d.AgentID == other.AgentID && d.WorkspaceKey == other.WorkspaceKey && d.Outcome == other.Outcome &&
		d.PromptSummary == other.PromptSummary && d.AnswerSummary == other.AnswerSummary
}

// normal fills in the defaults and applies the bounds.
func (d Document) normal() Document {
	d.AgentID, d.Outcome = cmp.Or(d.AgentID, defaultAgent), cmp.Or(d.Outcome, Unknown)
	d.PromptSummary, d.AnswerSummary = clip(d.PromptSummary, summaryBytes), clip(d.AnswerSummary, summaryBytes)
	d.Provider, d.Model = clip(d.Provider, labelBytes), clip(d.Model, labelBytes)
	used := []string{}
	for _, tool := range d.ToolsUsed {
		if tool = clip(tool, 64); len(used) < maxTools && !slices.Contains(used, tool) {
			used = append(used, tool)
		}
	}
	d.ToolsUsed = used
	return d
}

// check refuses a document that a client should not have sent.
func (d Document) check() error {
	outcomes := []string{Success, Partial, Failure, Aborted, Unknown}
	switch {
	case d.ID == "" || len(d.ID) > labelBytes || strings.ContainsFunc(d.ID, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		return invalid("%.60q is no document ID; use 1 to %d bytes of printable text, with no spaces", d.ID, labelBytes)
	case strings.TrimSpace(d.text()) == "":
		return invalid("the document %s is empty; give a promptSummary or an answerSummary", d.ID)
	case d.Outcome != "" && !slices.Contains(outcomes, d.Outcome):
		return invalid("the outcome of %s is %.60q; it must be one of %s", d.ID, d.Outcome, strings.Join(outcomes, ", "))
	case max(len(d.RunID), len(d.SessionKey), len(d.AgentID)) > labelBytes:
		return invalid("the runId, sessionKey and agentId of %s may each have %d bytes", d.ID, labelBytes)
	case d.WorkspaceKey != "" && !filepath.IsAbs(d.WorkspaceKey) || len(d.WorkspaceKey) > pathBytes:
		return invalid("the workspaceKey of %s is %.60q; give a project's absolute path, or none", d.ID, d.WorkspaceKey)
	}
	return nil
}

func invalid(format string, args ...any) error {
	return messages.Errorf(messages.CodeInvalidMessage, format, args...)
}

// clip cuts text to at most limit bytes.
func clip(text string, limit int) string {
	if text = strings.TrimSpace(text); len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}

// ProjectOf returns the project that dir lies in: the root of its git repository,
// or else dir itself. It returns "" for "".
func ProjectOf(dir string) string {
	if dir == "" {
		return ""
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	for root := dir; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return root
		}
	}
	return filepath.Clean(dir)
}
