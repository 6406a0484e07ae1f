package ai

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
)

// chatExchange stands between go-openai and the network for one request.
//
// Outward, it adds the conversation to the library's request: the library's
// message types drop fields that providers need, and encode each message twice.
// Inward, it hands the library one plain data line for each event, which is
// the only form that the library reads without loss.
type chatExchange struct {
	server   *chat
	request  Request
	sampling map[string]any

	body   io.ReadCloser
	events *events
	line   bytes.Buffer // what the library has yet to read of the current event
}

// Do implements openai.HTTPDoer.
func (x *chatExchange) Do(request *http.Request) (*http.Response, error) {
	body, err := x.encode(request.Body)
	if err != nil {
		return nil, x.server.fail(CodeFailed, "was not asked, as the request cannot be encoded (%s); check the tools' schemas", x.server.quote(err.Error()))
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	if x.body, err = x.server.send(request); err != nil {
		return nil, err
	}
	x.events = newEvents(x.server.server, x.body)
	return &http.Response{StatusCode: http.StatusOK, Body: x}, nil
}

// encode joins the conversation to the options that the library has encoded.
func (x *chatExchange) encode(envelope io.Reader) ([]byte, error) {
	options, err := io.ReadAll(envelope)
	if err != nil {
		return nil, err
	}
	options, ok := bytes.CutPrefix(options, []byte(`{"model":"","messages":null`))
	if !ok {
		return nil, errors.New("go-openai wrote an envelope of an unknown form")
	}
	if x.sampling != nil {
		fields, err := json.Marshal(x.sampling)
		if err != nil {
			return nil, err
		}
		options = slices.Concat([]byte(","), fields[1:len(fields)-1], options)
	}
	tools, err := x.server.tools.encode(x.request.Tools)
	if err != nil {
		return nil, err
	}
	return encodeChat(x.request, x.server.ID, tools, options), nil
}

func (x *chatExchange) Read(p []byte) (int, error) {
	if x.line.Len() == 0 {
		payload, err := x.events.next()
		if err != nil {
			return 0, err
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

func (x *chatExchange) Close() error { return x.body.Close() }
