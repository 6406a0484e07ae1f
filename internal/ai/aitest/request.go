package aitest

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// maxBody bounds the size of a request.
const maxBody = 256 << 20

// Request is one call to the model.
type Request struct {
	Body          []byte
	Authorization string          // the header, as sent
	Context       context.Context // ends when the client leaves or the reply is done
	Messages      []Message       // the system prompt too

	streamed bool
}

// Message is one step of the history, with the protocol's roles: system, user,
// assistant and tool.
type Message struct {
	Role             string       `json:"role"`
	Content          string       `json:"-"`
	ToolCallID       string       `json:"tool_call_id"`
	ReasoningContent string       `json:"reasoning_content"`
	ToolCalls        []CallRecord `json:"tool_calls"`
}

// CallRecord is a tool call in the history.
type CallRecord struct {
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// Prompt returns the text of the newest user message.
func (r Request) Prompt() string {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "user" {
			return message.Content
		}
	}
	return ""
}

// ToolResult returns the tool output that the request ends with, if it does.
func (r Request) ToolResult() (string, bool) {
	if last := len(r.Messages) - 1; last >= 0 && r.Messages[last].Role == "tool" {
		return r.Messages[last].Content, true
	}
	return "", false
}

// Transcript joins the text of every message with newlines.
func (r Request) Transcript() string {
	texts := make([]string, len(r.Messages))
	for i, message := range r.Messages {
		texts[i] = message.Content
	}
	return strings.Join(texts, "\n")
}

// CalledAfter reports whether a tool was called since the newest user message
// that holds words. It is false if no user message does.
func (r Request) CalledAfter(words string) bool {
	called := false
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "user" && strings.Contains(message.Content, words) {
			return called
		}
		called = called || len(message.ToolCalls) > 0
	}
	return false
}

func readRequest(r *http.Request) (Request, error) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), maxBody)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(nil, r.Body, maxBody)); err != nil {
		return Request{}, err
	}
	var wire struct {
		Stream   bool `json:"stream"`
		Messages []struct {
			Message
			Content any `json:"content"`
		} `json:"messages"`
	}
	if err := json.Unmarshal(body.Bytes(), &wire); err != nil {
		return Request{}, err
	}
	request := Request{
		Body:          body.Bytes(),
		Authorization: r.Header.Get("Authorization"),
		Context:       r.Context(),
		Messages:      make([]Message, len(wire.Messages)),
		streamed:      wire.Stream,
	}
	for i, message := range wire.Messages {
		request.Messages[i] = message.Message
		request.Messages[i].Content = textOf(message.Content)
	}
	return request, nil
}

// textOf flattens content, which is a string, null or a list of parts.
func textOf(content any) string {
	switch content := content.(type) {
	case string:
		return content
	case map[string]any:
		return textOf(content["text"])
	case []any:
		texts := make([]string, len(content))
		for i, part := range content {
			texts[i] = textOf(part)
		}
		return strings.Join(texts, "\n")
	}
	return ""
}

// pairingFault says why a hosted API would refuse the history, or "".
func pairingFault(messages []Message) string {
	const unanswered = "a tool call has no result"
	waiting := map[string]bool{}
	for _, message := range messages {
		if message.Role == "tool" {
			if !waiting[message.ToolCallID] {
				return "a tool result answers no call"
			}
			delete(waiting, message.ToolCallID)
			continue
		}
		if len(waiting) > 0 {
			return unanswered
		}
		for _, call := range message.ToolCalls {
			if call.ID == "" || waiting[call.ID] {
				return "tool call ids are empty or repeated"
			}
			waiting[call.ID] = true
		}
	}
	if len(waiting) > 0 {
		return unanswered
	}
	return ""
}
