package ai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

// chatReader reads chat completions, whose thinking, text and calls may interleave.
type chatReader struct {
	*reply
	thinking, text part
	details        reasoningDetails
	calls          []*partialCall
}

func newChatReader(r *reply) reader {
	return &chatReader{reply: r, thinking: part{kind: ThinkingBlock}, text: part{kind: TextBlock}}
}

func (r *chatReader) read(payload []byte) error {
	var chunk chatChunk
	err := json.Unmarshal(payload, &chunk)
	switch {
	case chunk.isError():
		return r.refused(0, payload)
	case err != nil && len(payload) > 0 && payload[0] == '{':
		return r.unreadable(payload)
	case chunk.usage() != Usage{}:
		r.usage = chunk.usage()
	case chunk.Choices == nil:
		r.foreign = bytes.Clone(payload)
	}
	if served, _ := chunk.Model.(string); served != "" {
		r.served = served
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := &chunk.Choices[0]
	if choice.Delta == nil && choice.Message != nil && !r.begun {
		choice.Delta, r.whole = choice.Message, true
		for i := range choice.Delta.ToolCalls {
			choice.Delta.ToolCalls[i].Index = &i
		}
	}
	if choice.Delta == nil {
		choice.Delta = &chatDelta{}
	}
	if choice.Delta.empty() && (choice.FinishReason == "" || r.settled && choice.FinishReason == r.finish) {
		return nil
	}
	return r.apply(choice)
}

// apply adds a real event to the reply, and emits what is new.
func (r *chatReader) apply(choice *chatChoice) error {
	r.move()
	r.settled, r.finish = choice.FinishReason != "", cmp.Or(choice.FinishReason, r.finish)
	delta := choice.Delta
	text, thinking := delta.texts()
	if thinking != "" && present(delta.Reasoning) && !present(delta.ReasoningContent) {
		r.thinking.echo.Field = reasoningField
	}
	if err := cmp.Or(r.extend(&r.thinking, thinking), r.extend(&r.text, text)); err != nil {
		return err
	}
	if delta.ExtraContent != nil {
		r.thinking.echo.ExtraContent = json.RawMessage(delta.ExtraContent)
	}
	for _, piece := range delta.ReasoningDetails {
		r.details.add(piece)
	}
	for _, piece := range delta.ToolCalls {
		if err := r.addToCall(piece); err != nil {
			return err
		}
	}
	return nil
}

func (r *chatReader) addToCall(piece chatCallDelta) error {
	if piece.empty() {
		return nil
	}
	call := continued(r.calls, piece)
	if call != nil && call.renamed && strings.HasPrefix(string(piece.Function.Arguments), "{") {
		piece.Function.Name, call = call.name, nil
	}
	if call == nil {
		if len(r.calls) == maxCalls {
			return r.fail(CodeFailed, "sent more than %d tool calls in one reply; ask for less at a time", maxCalls)
		}
		call = &partialCall{index: piece.Index}
		r.calls = append(r.calls, call)
	}
	if call.name == "" && piece.Function.Name != "" {
		r.emit(Delta{Tool: piece.Function.Name})
	}
	call.add(piece)
	return r.checkNesting(call.shape)
}

func (r *chatReader) content() []*part {
	r.thinking.echo.ReasoningDetails = r.details.encode()
	parts := []*part{&r.thinking, &r.text}
	for _, call := range r.calls {
		parts = append(parts, &part{kind: ToolCallBlock, id: call.id, name: call.name, pieces: []string{string(call.arguments)}, echo: echo{ExtraContent: call.extra}})
	}
	return parts
}
