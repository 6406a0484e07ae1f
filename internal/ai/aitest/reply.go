package aitest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Reply writes one response. Those made here report a usage of 10 tokens in
// and 5 out, and may be used for any number of requests.
type Reply func(http.ResponseWriter)

const usage = `"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}`

// ToolCall is a call that the model asks for.
type ToolCall struct {
	Name      string
	Arguments map[string]any
}

// Say answers with text.
func Say(text string) Reply {
	message := textMessage(text)
	return func(w http.ResponseWriter) { complete(responseOf(w), message, "stop") }
}

// Call asks for one tool call.
func Call(name string, args map[string]any) Reply {
	return Calls(ToolCall{Name: name, Arguments: args})
}

// Calls asks for several tool calls in one message. Each gets a new ID.
func Calls(calls ...ToolCall) Reply {
	return func(w http.ResponseWriter) {
		encoded := make([]string, len(calls))
		for i, call := range calls {
			arguments := "{}"
			if call.Arguments != nil {
				arguments = encode(call.Arguments)
			}
			encoded[i] = fmt.Sprintf(`{"index":%d,"id":"call_%s","type":"function","function":{"name":%s,"arguments":%s}}`,
				i, rand.Text(), encode(call.Name), encode(arguments))
		}
		complete(responseOf(w), `{"role":"assistant","tool_calls":[`+strings.Join(encoded, ",")+`]}`, "tool_calls")
	}
}

// Refuse answers with an error status, in OpenAI's shape.
func Refuse(status int, message string) Reply {
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error":{"message":%s}}`, encode(message))
	}
}

// Raw sends exactly body as an event stream.
func Raw(body string) Reply {
	return func(w http.ResponseWriter) {
		beginStream(w)
		_, _ = io.WriteString(w, body)
	}
}

// Drip streams each piece of text as it arrives, and ends the reply when pieces
// is closed. If the client leaves, it stops receiving.
func Drip(pieces <-chan string) Reply {
	return func(w http.ResponseWriter) {
		r := responseOf(w)
		beginStream(r)
		for {
			r.Flush()
			select {
			case piece, open := <-pieces:
				if !open {
					endStream(r, "stop")
					return
				}
				writeChunk(r, textMessage(piece), "null")
			case <-r.ctx.Done():
				return
			}
		}
	}
}

func complete(r response, message, finish string) {
	if r.whole {
		r.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(r, `{"id":"c","object":"chat.completion","model":"mock","choices":[{"index":0,"message":%s,"finish_reason":%q}],%s}`,
			message, finish, usage)
		return
	}
	beginStream(r)
	writeChunk(r, message, "null")
	endStream(r, finish)
}

func beginStream(w http.ResponseWriter) { w.Header().Set("Content-Type", "text/event-stream") }

func endStream(w io.Writer, finish string) {
	writeChunk(w, "{}", `"`+finish+`"`)
	_, _ = io.WriteString(w, `data: {"choices":[],`+usage+"}\n\ndata: [DONE]\n\n")
}

func writeChunk(w io.Writer, delta, finish string) {
	fmt.Fprintf(w, `data: {"id":"c","object":"chat.completion.chunk","model":"mock","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`+"\n\n",
		delta, finish)
}

func textMessage(text string) string { return `{"role":"assistant","content":` + encode(text) + `}` }

// encode panics on a value that is not JSON, which is a mistake in the test.
func encode(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("aitest: %v", err))
	}
	return string(encoded)
}
