package ai_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lemon/internal/ai"
	"lemon/internal/ai/aitest"
)

const (
	key  = "sk-test-4f9a/1c+77e0b2"
	done = "[DONE]"
)

var hello = ai.Request{Model: "mock", Messages: []ai.Message{user("hello")}}

type option func(*ai.Endpoint)

func open(t testing.TB, url string, options ...option) ai.Provider {
	t.Helper()
	endpoint := ai.Endpoint{
		ID: "local", BaseURL: url, APIKey: key, KeyHint: "LOCAL_TOKEN",
		FirstTokenTimeout: time.Hour, StallTimeout: time.Hour, MaxEventBytes: 32 << 20, MaxNesting: 100,
	}
	for _, change := range options {
		change(&endpoint)
	}
	provider, err := ai.New(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

func start(t testing.TB, answer func(aitest.Request) aitest.Reply) *aitest.Server {
	server := aitest.Start(answer)
	t.Cleanup(server.Close)
	return server
}

// serve answers every request with reply.
func serve(t testing.TB, reply aitest.Reply, options ...option) (*aitest.Server, ai.Provider) {
	t.Helper()
	server := start(t, inTurn(reply))
	return server, open(t, server.URL, options...)
}

// inTurn gives each request the next reply, and the last one for ever.
func inTurn(replies ...aitest.Reply) func(aitest.Request) aitest.Reply {
	var asked atomic.Int64
	return func(aitest.Request) aitest.Reply { return replies[min(int(asked.Add(1)), len(replies))-1] }
}

// outcome is everything that one call of Stream gave.
type outcome struct {
	ai.Message
	err                     error
	text, thinking, notices string
	tools                   []string
}

func stream(t testing.TB, provider ai.Provider, request ai.Request) (o outcome) {
	o.Message, o.err = provider.Stream(t.Context(), request, func(delta ai.Delta) {
		o.text += delta.Text
		o.thinking += delta.Thinking
		if delta.Tool != "" {
			o.tools = append(o.tools, delta.Tool)
		}
		if delta.Notice != "" {
			o.notices += delta.Notice + "\n"
		}
	})
	return o
}

func mustStream(t testing.TB, provider ai.Provider, request ai.Request) outcome {
	t.Helper()
	o := stream(t, provider, request)
	if o.err != nil {
		t.Fatal(o.err)
	}
	return o
}

// ask says hello to a server that gives reply.
func ask(t testing.TB, reply aitest.Reply, options ...option) outcome {
	t.Helper()
	_, provider := serve(t, reply, options...)
	return stream(t, provider, hello)
}

func (o outcome) answers(t testing.TB, want string) {
	t.Helper()
	if o.err != nil || o.Text() != want || o.text != want || o.StopReason != ai.StopEnd {
		t.Errorf("got %.200q (emitted %.200q, stop reason %q), error %v; want %.200q", o.Text(), o.text, o.StopReason, o.err, want)
	}
}

// fails also checks what holds for every error: it comes with no message, and
// does not give the key away.
func (o outcome) fails(t testing.TB, code string, words ...string) *ai.Error {
	t.Helper()
	failure, ok := errors.AsType[*ai.Error](o.err)
	if !ok || failure.Code != code {
		t.Fatalf("got %+v, error %#v; want the code %s", o.Message, o.err, code)
	}
	mentions(t, failure.Message, words...)
	if strings.Contains(failure.Message+o.notices, key) {
		t.Errorf("the key is in %q", failure.Message+o.notices)
	}
	equal(t, "the message beside an error", o.Message, ai.Message{})
	return failure
}

func mentions(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in %q", word, text)
		}
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func user(text string) ai.Message { return ai.Message{Role: ai.User, Content: ai.Text(text)} }

func says(text string) ai.Message { return asks(ai.Text(text)...) }

func asks(blocks ...ai.Block) ai.Message {
	return ai.Message{Role: ai.Assistant, Provider: "local", Content: blocks}
}

func toolCall(id, name, arguments string) ai.Block {
	return ai.Block{Type: ai.ToolCallBlock, ID: id, Name: name, Arguments: json.RawMessage(arguments)}
}

func result(id, text string) ai.Message {
	return ai.Message{Role: ai.ToolResult, ToolCallID: id, Content: ai.Text(text)}
}

// sse frames each payload as an event.
func sse(payloads ...string) string {
	return "data: " + strings.Join(payloads, "\n\ndata: ") + "\n\n"
}

func events(payloads ...string) aitest.Reply { return aitest.Raw(sse(payloads...)) }

func chunk(fields, finishReason string) string {
	return fmt.Sprintf(`{"id":"c","object":"chat.completion.chunk","created":1,"model":"mock","choices":[{"index":0,"delta":{%s},"finish_reason":%s}]}`,
		fields, cmp.Or(finishReason, "null"))
}

func delta(fields string) string  { return chunk(fields, "") }
func text(words string) string    { return delta(`"content":` + quoted(words)) }
func finish(reason string) string { return chunk("", quoted(reason)) }
func usage(fields string) string  { return `{"choices":[],"usage":{` + fields + `}}` }

// piece is part of a tool call. Its labels are JSON fields, such as index and id.
func piece(labels, name, arguments string) string {
	if labels != "" {
		labels += ","
	}
	return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%s,"arguments":%s}}]`, labels, quoted(name), quoted(arguments)))
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// respond sends a status and a body. The header is names and values in turn.
func respond(status int, body string, header ...string) aitest.Reply {
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// send writes part of a stream at once.
func send(w http.ResponseWriter, part string) {
	aitest.Raw(part)(w)
	_ = http.NewResponseController(w).Flush()
}

// cut sends body and then drops the connection.
func cut(body string) aitest.Reply {
	return func(w http.ResponseWriter) {
		send(w, body)
		panic(http.ErrAbortHandler)
	}
}
