package ai_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"lemon/internal/ai"
	"lemon/internal/ai/aitest"
)

// BenchmarkStream sets one Stream call beside a client that posts the same bytes,
// already encoded, and discards the reply. Both figures include the server,
// which parses nothing.
func BenchmarkStream(b *testing.B) {
	request := longRequest()
	recorder, provider := serve(b, aitest.Say("ok"))
	mustStream(b, provider, request)
	body := recorder.Requests()[0].Body

	for _, words := range []int{1, 200} {
		reply := aitest.Raw(strings.Repeat(sse(text("word ")), words) + sse(finish("stop"), usage(`"prompt_tokens":10,"completion_tokens":5`), done))
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			reply(w)
		}))
		b.Cleanup(server.Close)

		b.Run(fmt.Sprintf("words=%d/bare", words), func(b *testing.B) {
			client := &http.Client{Transport: &http.Transport{WriteBufferSize: 64 << 10}}
			defer client.CloseIdleConnections()
			b.ReportAllocs()
			for b.Loop() {
				response, err := client.Post(server.URL, "application/json", bytes.NewReader(body))
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
		})
		b.Run(fmt.Sprintf("words=%d/lemon", words), func(b *testing.B) {
			provider := ai.WithRetry(open(b, server.URL), ai.Retry{Max: 3})
			b.ReportAllocs()
			for b.Loop() {
				if _, err := provider.Stream(b.Context(), request, func(ai.Delta) {}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(body)), "request-bytes")
		})
	}
}

// longRequest has 40 messages and 12 tools.
func longRequest() ai.Request {
	prose := func(lines int) string {
		return strings.Repeat("Lemons keep for a month in the cold, and \"ripen\" no further once they are picked.\n", lines)
	}
	request := ai.Request{Model: "mock", System: prose(25)}
	for i := range 10 {
		id := fmt.Sprint("call_", i)
		request.Messages = append(request.Messages,
			user(prose(2)), asks(toolCall(id, "read", `{"path":"notes/lemons.md"}`)), result(id, prose(10)), says(prose(4)))
	}
	for i := range 12 {
		request.Tools = append(request.Tools, ai.Tool{
			Name:        fmt.Sprint("tool_", i),
			Description: prose(1),
			Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string","description":"The file, relative to the working directory."},` +
				`"offset":{"type":"integer","description":"The first line, counted from 1."},` +
				`"limit":{"type":"integer","description":"How many lines to return."}},"required":["path"],"additionalProperties":false}`),
		})
	}
	return request
}
