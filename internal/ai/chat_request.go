package ai

import (
	"cmp"
	"encoding/json"

	"github.com/sashabaranov/go-openai"
)

// noOutput stands for an empty tool result, which some servers refuse.
const noOutput = "(no output)"

type chatBody struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
	Tools    []chatTool    `json:"tools,omitempty"`
}

type chatMessage struct {
	Role             string          `json:"role"`
	Content          *string         `json:"content"` // null beside tool calls
	ToolCallID       string          `json:"tool_call_id,omitempty"`
	ToolCalls        []chatCall      `json:"tool_calls,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
}

type chatCall struct {
	ID           string              `json:"id"`
	Type         openai.ToolType     `json:"type"`
	Function     openai.FunctionCall `json:"function"`
	ExtraContent json.RawMessage     `json:"extra_content,omitempty"`
}

type chatTool struct {
	Type     openai.ToolType           `json:"type"`
	Function openai.FunctionDefinition `json:"function"`
}

// chatEcho is this protocol's form of [Block.Echo]. It is stored, so a field may
// be added but never renamed.
type chatEcho struct {
	Field            string          `json:"field,omitempty"` // that the thinking came in, if not reasoning_content
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
}

const reasoningField = "reasoning"

func (e chatEcho) encode() json.RawMessage {
	if e.Field == "" && e.ReasoningDetails == nil && e.ExtraContent == nil {
		return nil
	}
	encoded, _ := json.Marshal(e) // its parts were parsed as JSON
	return encoded
}

// echoOf treats an Echo in another protocol's form as none.
func echoOf(block Block) (echo chatEcho) {
	if len(block.Echo) > 0 {
		_ = json.Unmarshal(block.Echo, &echo)
	}
	return echo
}

// chatOptions is the request without its conversation. The model is left out
// too, since the library refuses some names whichever server they are meant for.
func chatOptions(request Request, askUsage bool) openai.ChatCompletionRequest {
	var options openai.ChatCompletionRequest
	if askUsage {
		options.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	// Some models take tools over this protocol only with reasoning off.
	accepts := func(effort string) bool {
		probe := openai.ChatCompletionRequest{Model: request.Model, Tools: []openai.Tool{{}}, ReasoningEffort: effort}
		return openai.NewReasoningValidator().Validate(probe) == nil
	}
	if len(request.Tools) > 0 && !accepts("") && accepts(openai.ReasoningEffortNone) {
		options.ReasoningEffort = openai.ReasoningEffortNone
	}
	return options
}

func chatConversation(request Request, provider string) chatBody {
	body := chatBody{
		Model:    request.Model,
		Messages: make([]chatMessage, 0, len(request.Messages)+1),
		Tools:    make([]chatTool, len(request.Tools)),
	}
	if request.System != "" {
		body.Messages = append(body.Messages, chatMessage{Role: openai.ChatMessageRoleSystem, Content: &request.System})
	}
	for _, message := range request.Messages {
		if wire := toChatMessage(message, provider); wire.Content != nil || wire.ToolCalls != nil {
			body.Messages = append(body.Messages, wire)
		}
	}
	for i, tool := range request.Tools {
		if len(tool.Schema) == 0 {
			tool.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		body.Tools[i] = chatTool{
			Type:     openai.ToolTypeFunction,
			Function: openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema},
		}
	}
	return body
}

func toChatMessage(message Message, provider string) chatMessage {
	text := message.Text()
	switch message.Role {
	case ToolResult:
		text = cmp.Or(text, noOutput)
		return chatMessage{Role: openai.ChatMessageRoleTool, Content: &text, ToolCallID: message.ToolCallID}
	case User:
		return chatMessage{Role: openai.ChatMessageRoleUser, Content: &text}
	}
	wire := chatMessage{Role: openai.ChatMessageRoleAssistant}
	if text != "" {
		wire.Content = &text
	}
	own := message.Provider == provider
	for _, block := range message.Content {
		if block.Type == ToolCallBlock {
			wire.addCall(block, own)
		}
	}
	if own && wire.ToolCalls != nil {
		for _, block := range message.Content {
			if block.Type == ThinkingBlock {
				wire.addThinking(block)
			}
		}
	}
	return wire
}

func (m *chatMessage) addCall(block Block, withEcho bool) {
	call := chatCall{
		ID:       block.ID,
		Type:     openai.ToolTypeFunction,
		Function: openai.FunctionCall{Name: block.Name, Arguments: cmp.Or(string(block.Arguments), "{}")},
	}
	if withEcho {
		call.ExtraContent = echoOf(block).ExtraContent
	}
	m.ToolCalls = append(m.ToolCalls, call)
}

func (m *chatMessage) addThinking(block Block) {
	echo := echoOf(block)
	if echo.Field == reasoningField {
		m.Reasoning += block.Thinking
	} else {
		m.ReasoningContent += block.Thinking
	}
	m.ReasoningDetails, m.ExtraContent = echo.ReasoningDetails, echo.ExtraContent
}
