package ai

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
)

// finished reports whether the whole reply has come. A plain completion has, as
// it parsed. A stream must give a finish reason, and if it goes on after that,
// another or [DONE].
func (r *reply) finished(end ending) bool {
	return r.settled || r.finish != "" && end == endedDone || r.whole && r.begun && end == endedPlain && r.foreign == nil
}

// message ends the reply.
func (r *reply) message(reader reader, end ending) (Message, error) {
	if !r.finished(end) {
		return Message{}, r.unfinished(end)
	}
	parts := reader.content()
	hasText := slices.ContainsFunc(parts, func(p *part) bool { return p.kind == TextBlock && len(p.pieces) > 0 })
	stop, err := r.stopReason(hasText, slices.ContainsFunc(parts, func(p *part) bool { return p.kind == ToolCallBlock }))
	if err != nil {
		return Message{}, err
	}
	message := Message{Role: Assistant, Provider: r.ID, Model: r.Model, API: r.API, StopReason: stop, Usage: r.usage, Served: r.served, Sampling: r.sampling}
	for _, p := range parts {
		switch {
		case p.kind == ToolCallBlock && stop != StopToolUse: // after a cut, even the whole calls are only part of what the model meant to do
		case p.kind == ToolCallBlock && p.name == "":
			return Message{}, r.transient(CodeFailed, "sent a tool call with no name; try again")
		case p.kind == ToolCallBlock, len(p.pieces) > 0, p.kind == ThinkingBlock && p.echo.encode() != nil:
			if len(message.Content) == 0 {
				p.echo.Prefix, p.echo.Anew = r.prefix, r.terms.without&echoes != 0
			}
			message.Content = append(message.Content, p.block(message.Content))
		}
	}
	if stop == StopLength && !hasText {
		failure := r.fail(CodeFailed, "reached the model's output limit before any answer or whole tool call; ask for less at a time, or raise the limit on the server")
		failure.Cut = new(message)
		return Message{}, failure
	}
	return message, nil
}

// block finishes the part. A call gets an ID that none of earlier has.
func (p *part) block(earlier []Block) Block {
	block := Block{Type: p.kind, Echo: p.echo.encode()}
	switch p.kind {
	case TextBlock:
		block.Text = p.text()
		return block
	case ThinkingBlock:
		block.Thinking = p.text()
		return block
	}
	block.ID, block.Name, block.Arguments = p.id, p.name, json.RawMessage("{}")
	if p.id == "" || slices.ContainsFunc(earlier, func(other Block) bool { return other.ID == p.id }) {
		block.ID = "call_" + rand.Text()
	}
	switch arguments := bytes.TrimSpace([]byte(p.text())); {
	case len(arguments) == 0, string(arguments) == "null":
	case arguments[0] == '{' && json.Valid(arguments):
		block.Arguments = arguments
	default:
		block.Malformed = string(arguments)
	}
	return block
}

// stopReason knows the words of every protocol, since gateways pass on one
// protocol's reasons in another.
func (r *reply) stopReason(hasText, hasCalls bool) (string, error) {
	switch finish := strings.ToLower(r.finish); finish {
	case "model_context_window_exceeded":
		if !hasText || hasCalls {
			return "", r.tooLong("its window filled up during the reply")
		}
		return StopLength, nil
	case "length", "max_tokens", "model_length", "max_output_tokens", "incomplete", "continuation":
		return StopLength, nil
	case "content_filter", "content_filtered", "guardrail_intervened", "refusal", "safety", "sensitive", "recitation",
		"prohibited_content", "blocklist", "spii", "language", "image_safety":
		return "", r.fail(CodeFailed, "withheld the reply (finish reason %s); rephrase the request or choose another model", finish)
	case "error", "network_error", "abort", "other", "insufficient_system_resource", "malformed_function_call", "malformed_tool_use",
		"malformed_model_output", "unexpected_tool_call", "too_many_tool_calls", "schema_enforcement_failed":
		return "", r.transient(CodeFailed, "broke off its reply (finish reason %s); try again", finish)
	}
	switch {
	case hasCalls:
		return StopToolUse, nil
	case !hasText:
		return "", r.transient(CodeFailed, "sent an empty reply; try again or choose another model")
	}
	return StopEnd, nil
}

// unfinished explains a response that ended without a finish reason.
func (r *reply) unfinished(end ending) *Error {
	switch {
	case r.foreign == nil:
		return r.transient(CodeFailed, "ended its reply before it was finished; try again")
	case end == endedPlain && !r.begun && !json.Valid(r.foreign):
		return r.notAReply(r.foreign)
	}
	return r.refused(0, r.foreign)
}

func (s *server) notAReply(body []byte) *Error {
	expected := "a reply in the protocol " + s.API
	if s.API == APIChat {
		expected = "a chat completion"
	}
	return s.fail(CodeFailed, "did not answer with %s (%s); check its base_url, %s", expected, s.quote(string(body)), s.shown())
}
