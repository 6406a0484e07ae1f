package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"lemon/internal/ai"
	"lemon/messages"
)

// loop is the state of one attempt.
type loop struct {
	Turn
	notes []note // the history, with the entries of step
	step  Step   // what has happened since the last commit
}

func (l *loop) run(ctx context.Context) (answer string, err error) {
	if !l.Resumed {
		l.open()
	}
	for {
		if ctx.Err() != nil {
			return "", l.abandonCalls(context.Cause(ctx))
		}
		if err := l.Journal.Paused(); err != nil {
			return "", errors.Join(err, l.commit())
		}
		if calls := openCalls(l.notes); len(calls) > 0 {
			if err := l.call(ctx, calls); err != nil {
				return "", l.abandonCalls(err)
			}
			continue
		}
		steering, err := l.Journal.Steering()
		if err != nil {
			return "", err
		}
		last := l.notes[len(l.notes)-1].seen
		if last.Role == ai.Assistant && len(steering) == 0 {
			return last.Text(), nil
		}
		if err := l.steer(last, steering); err != nil {
			return "", err
		}
		if err := l.ask(ctx); err != nil {
			return "", err
		}
	}
}

func (l *loop) open() {
	// A run that was cancelled or given up can leave calls open.
	for _, call := range openCalls(l.notes) {
		l.addResult(call, result{text: "outcome unknown: the run that made this call ended before it had a result", failed: true})
	}
	l.addPrompt(l.Prompt)
}

func (l *loop) steer(last ai.Message, prompts []string) error {
	if len(prompts) == 0 {
		return nil
	}
	if last.Role == ai.Assistant {
		l.Journal.Emit(messages.Event{Type: messages.EventSaid})
	}
	for _, prompt := range prompts {
		l.addPrompt(prompt)
	}
	return l.commit()
}

// ask adds the model's next message, unless the request is no longer wanted.
func (l *loop) ask(ctx context.Context) error {
	asking, done := l.Journal.Asking(ctx)
	defer done()
	reply, err := l.Provider.Stream(asking, l.request(), l.relay)
	if err != nil {
		l.Journal.Emit(messages.Event{Type: messages.EventDiscard})
		if asking.Err() != nil {
			return nil
		}
		return l.failed(err)
	}
	l.add(entry{Message: message{Message: reply}})
	l.step.Usage = l.step.Usage.Plus(messages.Usage{
		InputTokens: reply.Usage.Input, OutputTokens: reply.Usage.Output,
		CacheReadTokens: reply.Usage.CacheRead, CacheWriteTokens: reply.Usage.CacheWrite,
	})
	if len(reply.ToolCalls()) > 0 {
		l.Journal.Emit(messages.Event{Type: messages.EventSaid})
	}
	if reply.StopReason == ai.StopLength {
		l.Journal.Emit(messages.Event{Type: messages.EventNotice, Text: "the model reached its limit on output, so its reply is cut short"})
	}
	return nil
}

func (l *loop) failed(err error) error {
	refused, isProviders := errors.AsType[*ai.Error](err)
	if !isProviders {
		return messages.AsError(err)
	}
	if refused.Code == ai.CodeOverflow && !l.Resumed {
		// Stored, a prompt that is too long would fail every later one too.
		l.step = Step{}
	}
	return &messages.Error{Code: refused.Code, Message: refused.Message}
}

func (l *loop) request() ai.Request {
	request := ai.Request{Model: l.Model, System: systemPrompt, Messages: make([]ai.Message, len(l.notes))}
	for i := range l.notes {
		request.Messages[i] = l.notes[i].seen
	}
	if l.Stage != nil {
		request.System, request.Tools = l.Stage.System, l.Stage.Tools
		return request
	}
	if l.Instructions != "" {
		request.System = l.Instructions + "\n\n" + systemPrompt
	}
	if l.Knowledge != "" {
		request.System += "\n\n" + l.Knowledge
	}
	l.addContext(request.Messages)
	request.Tools = slices.Grow(request.Tools, len(l.Tools))
	for _, tool := range l.Tools {
		if spec := tool.Spec(); l.Policy.Allows(spec) {
			request.Tools = append(request.Tools, ai.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema})
		}
	}
	return request
}

// addContext puts the context between the heading and the words of the run's
// first message, which stay a block of their own.
func (l *loop) addContext(seen []ai.Message) {
	first := len(l.notes)
	for l.Context != "" && first > 0 && l.notes[first-1].origin.RunID == l.RunID {
		first--
	}
	if first < len(seen) {
		heading, prompt, _ := strings.Cut(seen[first].Text(), "\n")
		seen[first].Content = slices.Concat(ai.Text(heading+"\n"+l.Context+"\n\n"), ai.Text(prompt))
	}
}

func (l *loop) relay(delta ai.Delta) {
	switch {
	case delta.Text != "":
		l.Journal.Emit(messages.Event{Type: messages.EventDelta, Text: delta.Text})
	case delta.Thinking != "":
		l.Journal.Emit(messages.Event{Type: messages.EventThinking, Text: delta.Thinking})
	case delta.Notice != "":
		l.Journal.Emit(messages.Event{Type: messages.EventNotice, Text: delta.Notice})
	}
}

func (l *loop) addPrompt(prompt string) {
	l.add(entry{Message: message{Message: ai.Message{Role: ai.User, Content: ai.Text(prompt)}}, Run: origin{RunID: l.RunID, Cwd: l.Env.Cwd}})
}

func (l *loop) add(e entry) {
	e.Type, e.ID, e.Timestamp = "message", fmt.Sprintf("%08x", rand.Uint32()), time.Now().UnixMilli()
	e.Message.Timestamp = e.Timestamp
	if len(l.notes) > 0 {
		e.ParentID = l.notes[len(l.notes)-1].id
	}
	encoded, err := json.Marshal(e)
	if err != nil {
		panic(fmt.Errorf("a provider or a tool returned invalid JSON: %w", err))
	}
	l.step.Entries = append(l.step.Entries, encoded)
	n := e.note(l.notes)
	if l.Stage != nil {
		n.seen = e.Message.Message
	}
	l.notes = append(l.notes, n)
}

func (l *loop) commit() error {
	if len(l.step.Entries) == 0 && len(l.step.Begin) == 0 {
		return nil
	}
	step := l.step
	l.step, l.Resumed = Step{}, true
	return l.Journal.Commit(step)
}
