package sessions

import (
	"encoding/json"
	"strings"

	"lemon/actors"
	"lemon/internal/ai"
	"lemon/internal/fence"
	"lemon/internal/history"
	"lemon/messages"
)

// The roles of a [Message].
const (
	RoleUser      = string(ai.User)
	RoleAssistant = string(ai.Assistant)
	RoleResult    = string(ai.ToolResult)
	// RoleSummary stands for what was compacted.
	RoleSummary = "summary"
	// RoleNote is what another program put in an imported history.
	RoleNote = "note"
)

// entry is a stored entry, decoded. A message that has a Summary is an imported
// note: that is its text, which the model is shown fenced.
type entry history.Entry

func (s *Service) entry(session actors.Session, n int) (entry, error) {
	raw, err := s.Stored.Entry(session.ID, n)
	if err != nil {
		return entry{}, err
	}
	return decode(raw, n)
}

func decode(raw json.RawMessage, n int) (e entry, err error) {
	if err := json.Unmarshal(raw, &e); err != nil {
		return e, messages.Errorf(messages.CodeInternal, "%v; `lemon sessions export` still writes it as JSONL", &history.Damaged{Ordinal: n, Cause: err})
	}
	return e, nil
}

// role is "" for an entry that only has a place in the tree.
func (e entry) role() string {
	switch {
	case e.Summary != "" && (e.Type == history.TypeBranch || e.Type == history.TypeMessage):
		return RoleNote
	case e.Type == history.TypeMessage:
		return string(e.Message.Role)
	case e.Type == history.TypeCompaction:
		return RoleSummary
	}
	return ""
}

func (e entry) said() bool { return e.role() == RoleUser || e.role() == RoleAssistant }

func (e entry) text() string {
	if e.Summary != "" {
		return e.Summary
	}
	return e.Message.Text()
}

func (e entry) model() string {
	if m := e.Message; m.Provider != "" && m.Model != "" && !strings.HasPrefix(m.Model, m.Provider+":") {
		return m.Provider + ":" + m.Model
	}
	return e.Message.Model
}

// Message is an entry as people read it.
type Message struct {
	ID          string `json:"id"`
	Role        string `json:"role"`
	Content     string `json:"content"`
	TimestampMs int64  `json:"timestampMs"`
	Truncated   bool   `json:"truncated,omitempty"`
	// Pending marks one that is not in the history yet, where it will have another ID.
	Pending bool `json:"pending,omitempty"`
	// RunID is set on a user's message.
	RunID string `json:"runId,omitempty"`

	Model    string `json:"model,omitempty"`
	Thinking string `json:"thinking,omitempty"`
	Calls    []Call `json:"toolCalls,omitempty"`
	Images   int    `json:"images,omitempty"`

	// Set on a result.
	CallID  string `json:"toolCallId,omitempty"`
	Tool    string `json:"toolName,omitempty"`
	IsError bool   `json:"isError,omitempty"`
}

// Call is a tool call. Its Arguments are JSON, unless they were truncated.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func (m masker) message(e entry) Message {
	said := e.Message
	message := Message{
		ID: e.ID, Role: e.role(), Content: m.text(e.text()), TimestampMs: e.Timestamp, RunID: e.Run.RunID,
		Model: m.text(e.model()), CallID: m.text(said.ToolCallID), Tool: m.text(said.ToolName), IsError: said.IsError,
	}
	for _, block := range said.Content {
		switch block.Type {
		case ai.ThinkingBlock:
			message.Thinking += m.text(block.Thinking)
		case ai.ToolCallBlock:
			message.Calls = append(message.Calls, Call{ID: m.text(block.ID), Name: m.text(block.Name), Arguments: m.arguments(block.Arguments)})
		case ai.ImageBlock:
			message.Images++
		}
	}
	return message
}

// clip cuts each of a message's texts to so many characters, and returns the
// bytes that are left.
func (m *Message) clip(runes int) (bytes int) {
	texts := []*string{&m.Content, &m.Thinking}
	for i := range m.Calls {
		texts = append(texts, &m.Calls[i].Arguments)
	}
	for _, text := range texts {
		start := fence.Head(*text, runes)
		clipped := len(start) < len(*text)
		*text, m.Truncated, bytes = start, m.Truncated || clipped, bytes+len(start)
	}
	return bytes
}
