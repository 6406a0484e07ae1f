package ai

import (
	"cmp"
	"slices"

	"github.com/sashabaranov/go-openai"
)

// noOutput stands for an empty tool result, which some servers refuse.
const noOutput = "(no output)"

// chatOptions is what the library is given of a request. The model is left out,
// since the library refuses some names whichever server they are meant for.
func chatOptions(askUsage bool) openai.ChatCompletionRequest {
	var options openai.ChatCompletionRequest
	if askUsage {
		options.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	return options
}

// chatSampling returns the fields that steer a reply, or nil. They are not left
// to the library, which drops a temperature of 0.
func chatSampling(request Request, provider string) map[string]any {
	accepts := func(probe openai.ChatCompletionRequest) bool {
		probe.Model = request.Model
		return openai.NewReasoningValidator().Validate(probe) == nil
	}
	fields := map[string]any{}
	// Some models take tools over this protocol only with reasoning off.
	if tools := []openai.Tool{{}}; len(request.Tools) > 0 && !accepts(openai.ChatCompletionRequest{Tools: tools}) &&
		accepts(openai.ChatCompletionRequest{Tools: tools, ReasoningEffort: openai.ReasoningEffortNone}) {
		fields["reasoning_effort"] = openai.ReasoningEffortNone
	}
	if request.Temperature != nil {
		fields["temperature"] = *request.Temperature
	}
	// OpenAI has replaced the name that most other servers go by.
	switch {
	case request.MaxTokens == 0:
	case provider == "openai" || !accepts(openai.ChatCompletionRequest{MaxTokens: request.MaxTokens}): //nolint:staticcheck // the old name is what is asked about
		fields["max_completion_tokens"] = request.MaxTokens
	default:
		fields["max_tokens"] = request.MaxTokens
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

// chatBody writes the JSON of a request. The whole history is encoded again for
// each request, and by reflection that would cost more than sending it.
type chatBody struct {
	jsonWriter
	provider string // whose thinking and echoes are sent back
}

// encodeChat joins the conversation to the encoded tools, which may be nil, and
// to options, which are the last fields of an object and its closing brace.
func encodeChat(request Request, provider string, tools, options []byte) []byte {
	b := chatBody{jsonWriter: make(jsonWriter, 0, roomFor(request)+len(tools)+len(options)), provider: provider}
	b.text(`{"model":`, request.Model)
	b.raw(`,"messages":[`)
	if request.System != "" {
		b.begin(openai.ChatMessageRoleSystem, request.System)
		b.raw("}")
	}
	for i := range request.Messages {
		b.message(&request.Messages[i])
	}
	b.raw("]")
	b.optional(`,"tools":`, tools)
	return append(b.jsonWriter, options...)
}

// roomFor is enough bytes for a usual conversation, escapes included.
func roomFor(request Request) int {
	const framing = 80
	size := len(request.System) + len(request.Model) + framing
	for i := range request.Messages {
		for j := range request.Messages[i].Content {
			block := &request.Messages[i].Content[j]
			size += len(block.Text) + len(block.Thinking) + len(block.Arguments) + len(block.Echo) + framing
		}
	}
	return size + size/8
}

func (b *chatBody) begin(role, content string) {
	b.item()
	b.text(`{"role":`, role)
	b.text(`,"content":`, content)
}

// message leaves out an assistant message with neither text nor calls, which
// servers refuse.
func (b *chatBody) message(message *Message) {
	text := message.Text()
	switch {
	case message.Role == User:
		b.begin(openai.ChatMessageRoleUser, text)
	case message.Role == ToolResult:
		b.begin(openai.ChatMessageRoleTool, cmp.Or(text, noOutput))
		b.text(`,"tool_call_id":`, message.ToolCallID)
	case text != "":
		b.begin(openai.ChatMessageRoleAssistant, text)
		b.calls(message)
	case hasCalls(message):
		b.item()
		b.raw(`{"role":"assistant","content":null`)
		b.calls(message)
	default:
		return
	}
	b.raw("}")
}

func hasCalls(message *Message) bool {
	return slices.ContainsFunc(message.Content, func(block Block) bool { return block.Type == ToolCallBlock })
}

func (b *chatBody) calls(message *Message) {
	if !hasCalls(message) {
		return
	}
	own := message.Provider == b.provider
	b.raw(`,"tool_calls":[`)
	for _, block := range message.Content {
		if block.Type != ToolCallBlock {
			continue
		}
		b.item()
		b.text(`{"id":`, block.ID)
		b.text(`,"type":"function","function":{"name":`, block.Name)
		b.text(`,"arguments":`, cmp.Or(string(block.Arguments), "{}"))
		b.raw("}")
		if own {
			b.optional(`,"extra_content":`, echoOf(block).ExtraContent)
		}
		b.raw("}")
	}
	b.raw("]")
	if own {
		b.thinking(message.Content)
	}
}

// thinking goes back in the field that it came in.
func (b *chatBody) thinking(blocks []Block) {
	var thinking string
	var echo chatEcho
	for _, block := range blocks {
		if block.Type == ThinkingBlock {
			thinking, echo = thinking+block.Thinking, echoOf(block)
		}
	}
	switch {
	case thinking == "":
	case echo.Field == reasoningField:
		b.text(`,"reasoning":`, thinking)
	default:
		b.text(`,"reasoning_content":`, thinking)
	}
	b.optional(`,"reasoning_details":`, echo.ReasoningDetails)
	b.optional(`,"extra_content":`, echo.ExtraContent)
}
