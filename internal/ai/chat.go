package ai

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/sashabaranov/go-openai"
)

// chatExchange stands between go-openai and the network for one request of chat
// completions, in the dialects of the many servers that offer them.
//
// Outward, it adds the conversation to the library's request: the library's
// message types drop fields that providers need, and encode each message twice.
// Inward, it hands the library one plain data line for each event, which is
// the only form that the library reads without loss.
type chatExchange struct {
	*events
	attempt *attempt
	library *openai.ChatCompletionStream
	line    bytes.Buffer // what the library has yet to read of the current event
	large   []byte       // the current event, if the library was given an empty one for it
}

// largeEvent is the size from which an event goes around the library, which would
// copy it three times.
const largeEvent = 64 << 10

func openChat(ctx context.Context, a *attempt) (stream, error) {
	x := &chatExchange{attempt: a}
	config := openai.DefaultConfig(a.APIKey)
	config.BaseURL, config.HTTPClient = address(a.base), x
	// The model is left out, since the library refuses some names whichever
	// server they are meant for.
	var options openai.ChatCompletionRequest
	if a.uses(streamUsage) {
		options.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	var err error
	x.library, err = openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, options)
	return x, err
}

func (x *chatExchange) next() ([]byte, error) {
	x.large = nil
	payload, err := x.library.RecvRaw()
	if x.large != nil {
		payload = x.large
	}
	return payload, err
}

// Do implements openai.HTTPDoer.
func (x *chatExchange) Do(request *http.Request) (*http.Response, error) {
	a := x.attempt
	envelope, err := io.ReadAll(request.Body)
	options, ok := bytes.CutPrefix(envelope, []byte(`{"model":"","messages":null`))
	if err != nil || !ok {
		return nil, errors.New("go-openai wrote an envelope of an unknown form")
	}
	body := encodeChat(a, options)
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	request.URL.User, request.URL.RawQuery = a.base.User, a.base.RawQuery
	if a.body, err = a.send(request); err != nil {
		return nil, err
	}
	x.events = newEvents(a.server, a.body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(x)}, nil
}

func (x *chatExchange) Read(p []byte) (int, error) {
	if x.line.Len() == 0 {
		payload, err := x.events.next()
		if err != nil {
			return 0, err
		}
		if len(payload) >= largeEvent {
			x.large, payload = payload, []byte("{}")
		}
		x.line.WriteString("data: ")
		// The library keeps a payload that begins {"error": for itself, and
		// loses most shapes of it. The space lets every payload through.
		if rest, ok := bytes.CutPrefix(payload, []byte("{")); ok {
			x.line.WriteString("{ ")
			payload = rest
		}
		x.line.Write(payload)
		x.line.WriteByte('\n')
	}
	return x.line.Read(p)
}
