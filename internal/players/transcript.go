package players

import (
	"encoding/json"
	"path/filepath"

	"lemon/internal/ai"
	"lemon/scenarios/sim"
)

// transcript is what a player was shown and said in one decision. It goes into a
// bundle, so it holds nothing secret, local or random: a result belongs to a call
// by its order, and not by an ID. A model's holds a [sim.Record].
type transcript struct {
	Model    string       `json:"model,omitempty"`
	Scripted bool         `json:"scripted,omitempty"`
	System   string       `json:"system"`
	Prompt   string       `json:"prompt"`
	Tools    []toolSchema `json:"tools"`
	Messages []said       `json:"messages"`
}

// toolSchema is spelt as the external protocol has it.
type toolSchema struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// said is a reply, a tool's result or the nudge.
type said struct {
	Role     ai.Role        `json:"role"`
	Thinking string         `json:"thinking,omitempty"`
	Text     string         `json:"text,omitempty"`
	Calls    []sim.SaidCall `json:"calls,omitempty"`

	Served     string         `json:"served_model,omitempty"`
	Sampling   map[string]any `json:"sampling,omitempty"`
	StopReason string         `json:"stop_reason,omitempty"`
	Usage      ai.Usage       `json:"usage,omitzero"`

	Tool    string `json:"tool,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
}

// record begins a decision's transcript.
func record(d *sim.Decision) *transcript {
	t := &transcript{System: d.System, Prompt: d.Prompt(), Messages: []said{}}
	for _, tool := range d.Tools {
		t.Tools = append(t.Tools, toolSchema{Name: tool.Name, Description: tool.Doc, Parameters: tool.Schema()})
	}
	d.Transcript = t
	return t
}

func (t *transcript) reply(reply ai.Message) {
	s := said{Role: ai.Assistant, Text: reply.Text(), Served: reply.Served, Sampling: reply.Sampling, StopReason: reply.StopReason, Usage: reply.Usage}
	if filepath.IsAbs(s.Served) { // a local server may name its model's file
		s.Served = filepath.Base(s.Served)
	}
	for _, block := range reply.Content {
		if s.Thinking += block.Thinking; block.Type == ai.ToolCallBlock {
			s.Calls = append(s.Calls, sim.SaidCall{Name: block.Name, Arguments: string(arguments(block))})
		}
	}
	t.Messages = append(t.Messages, s)
}

// call makes a call, and records its result.
func (t *transcript) call(d *sim.Decision, call ai.Block) sim.Result {
	result := d.Call(call.Name, arguments(call))
	t.Messages = append(t.Messages, said{Role: ai.ToolResult, Tool: call.Name, Text: result.Text, IsError: result.Rejected})
	return result
}

func arguments(call ai.Block) []byte {
	if call.Malformed != "" {
		return []byte(call.Malformed)
	}
	return call.Arguments
}
