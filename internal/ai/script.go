package ai

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

const scriptProvider = "script"

// Scripted returns the model that plays the TOML file at path, which is read
// once, now. Its reply depends on the request's messages alone, so sessions can
// share it and a resumed run carries on at the right step.
func Scripted(path string) (Provider, error) {
	source, err := readScript(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the model's script: %w", err)
	}
	turns, err := parseScript(path, source)
	if err != nil {
		return nil, err
	}
	return &script{path: path, turns: turns}, nil
}

type script struct {
	path  string
	turns []scriptTurn
}

func (s *script) Stream(ctx context.Context, request Request, emit func(Delta)) (Message, error) {
	prompt, step := position(request.Messages)
	reply, err := s.reply(prompt, step)
	if err != nil {
		return Message{}, err
	}
	if err := sleep(ctx, time.Duration(reply.DelayMs)*time.Millisecond); err != nil {
		return Message{}, err
	}
	message := Message{Role: Assistant, Provider: scriptProvider, Model: request.Model, API: scriptProvider, StopReason: StopEnd}
	if text := strings.NewReplacer("{{prompt}}", prompt, "{{result}}", lastResult(request.Messages)).Replace(reply.Text); text != "" {
		message.Content = Text(text)
	}
	for word := range strings.SplitAfterSeq(message.Text(), " ") {
		if ctx.Err() != nil {
			return Message{}, context.Cause(ctx)
		}
		if word != "" {
			emit(Delta{Text: word})
		}
	}
	for i, call := range reply.Calls {
		emit(Delta{Tool: call.Name})
		id := fmt.Sprintf("call_%d_%d", len(request.Messages), i+1)
		message.Content = append(message.Content, Block{Type: ToolCallBlock, ID: id, Name: call.Name, Arguments: json.RawMessage(call.encoded)})
		message.StopReason = StopToolUse
	}
	return message, nil
}

func (s *script) reply(prompt string, step int) (scriptReply, error) {
	for _, turn := range s.turns {
		if !strings.Contains(prompt, turn.When) {
			continue
		}
		if step >= len(turn.Replies) {
			return scriptReply{}, &Error{Code: CodeFailed, Message: fmt.Sprintf(
				"%s: this turn ran out of replies after %d; end it with a [[turn.reply]] that has no calls", turn.place, len(turn.Replies))}
		}
		return turn.Replies[step], nil
	}
	return scriptReply{}, &Error{Code: CodeFailed, Message: fmt.Sprintf(
		"%s: no turn matches %.80q; add one, or a last [[turn]] with no `when`", s.path, prompt)}
}

// position returns the newest user message, without the line that tells the
// time, and how many replies have followed it.
func position(messages []Message) (prompt string, step int) {
	for _, message := range slices.Backward(messages) {
		if message.Role == User {
			// Blocks before the last are context, and not the user's words.
			prompt = Message{Content: message.Content[max(len(message.Content)-1, 0):]}.Text()
			break
		}
		if message.Role == Assistant {
			step++
		}
	}
	if first, rest, _ := strings.Cut(prompt, "\n"); strings.HasPrefix(first, "[time: ") && strings.HasSuffix(first, "]") {
		prompt = rest
	}
	return prompt, step
}

func lastResult(messages []Message) string {
	for _, message := range slices.Backward(messages) {
		if message.Role == ToolResult {
			return unfence(message.Text())
		}
	}
	return ""
}

// unfence returns what is inside the fence that marks outside text as data, or
// text itself if no fence surrounds it.
func unfence(text string) string {
	warning, rest, opened := strings.Cut(text, "<<<EXTERNAL_UNTRUSTED_CONTENT>>>\n")
	_, rest, headed := strings.Cut(rest, "\n---\n")
	rest, closed := strings.CutSuffix(strings.TrimSuffix(rest, "\n"), "<<<END_EXTERNAL_UNTRUSTED_CONTENT>>>")
	if !opened || !headed || !closed || strings.Count(warning, "\n") > 1 {
		return text
	}
	return strings.TrimSuffix(rest, "\n")
}
