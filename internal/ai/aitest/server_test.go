package aitest_test

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"

	"lemon/internal/ai/aitest"
)

func serve(t *testing.T, reply aitest.Reply) (*aitest.Server, *openai.Client) {
	t.Helper()
	server := aitest.Start(func(aitest.Request) aitest.Reply { return reply })
	t.Cleanup(server.Close)
	config := openai.DefaultConfig("k")
	config.BaseURL = server.URL
	return server, openai.NewClientWithConfig(config)
}

func user(text string) openai.ChatCompletionMessage {
	return openai.ChatCompletionMessage{Role: "user", Content: text}
}

func calls(ids ...string) openai.ChatCompletionMessage {
	message := openai.ChatCompletionMessage{Role: "assistant"}
	for _, id := range ids {
		message.ToolCalls = append(message.ToolCalls, openai.ToolCall{ID: id})
	}
	return message
}

func result(id string) openai.ChatCompletionMessage {
	return openai.ChatCompletionMessage{Role: "tool", ToolCallID: id, Content: "output"}
}

func history(messages ...openai.ChatCompletionMessage) openai.ChatCompletionRequest {
	return openai.ChatCompletionRequest{Model: "m", Messages: messages}
}

func TestAStockClientGetsItsReplyAndTheRequestIsKept(t *testing.T) {
	server, client := serve(t, aitest.Call("bash", map[string]any{"command": "ls"}))
	inParts := openai.ChatCompletionMessage{Role: "user", MultiContent: []openai.ChatMessagePart{{Type: "text", Text: "first"}}}
	reply, err := client.CreateChatCompletion(t.Context(), history(inParts, calls("a"), result("a"), user("second"), calls("b"), result("b")))
	if err != nil {
		t.Fatal(err)
	}
	if call := reply.Choices[0].Message.ToolCalls[0]; call.Function.Arguments != `{"command":"ls"}` || reply.Usage.PromptTokens != 10 {
		t.Errorf("reply = %+v", reply)
	}
	request := server.Requests()[0]
	output, ok := request.ToolResult()
	if !ok || output != "output" || request.Prompt() != "second" || request.Authorization != "Bearer k" ||
		!request.CalledAfter("second") || request.CalledAfter("third") || !strings.HasPrefix(request.Transcript(), "first\n") {
		t.Errorf("request = %+v", request.Messages)
	}
}

func TestUnpairedHistoriesAreRefused(t *testing.T) {
	for name, test := range map[string]struct {
		request openai.ChatCompletionRequest
		fault   string
	}{
		"open at the end": {history(calls("a")), "a tool call has no result"},
		"interrupted":     {history(calls("a"), user("hi"), result("a")), "a tool call has no result"},
		"stray result":    {history(result("a")), "a tool result answers no call"},
		"empty id":        {history(calls(""), result("")), "tool call ids are empty or repeated"},
		"repeated id":     {history(calls("a", "a"), result("a")), "tool call ids are empty or repeated"},
	} {
		t.Run(name, func(t *testing.T) {
			server, client := serve(t, aitest.Say("ok"))
			_, err := client.CreateChatCompletion(t.Context(), test.request)
			var refusal *openai.APIError
			if !errors.As(err, &refusal) || refusal.HTTPStatusCode != http.StatusBadRequest || !slices.Equal(server.Refused(), []string{test.fault}) {
				t.Errorf("err = %v, refused = %q", err, server.Refused())
			}
		})
	}
}

func TestDripSendsEachPieceAsItArrives(t *testing.T) {
	pieces := make(chan string)
	_, client := serve(t, aitest.Drip(pieces))
	stream, err := client.CreateChatCompletionStream(t.Context(), history(user("hi")))
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	for _, piece := range []string{"one", "two"} {
		pieces <- piece
		if chunk, err := stream.Recv(); err != nil || chunk.Choices[0].Delta.Content != piece {
			t.Fatalf("chunk = %+v, %v", chunk, err)
		}
	}
	close(pieces)
	for err == nil {
		_, err = stream.Recv()
	}
	if !errors.Is(err, io.EOF) {
		t.Error(err)
	}
}
