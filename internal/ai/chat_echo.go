package ai

import "encoding/json"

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
func echoOf(block Block) chatEcho {
	if len(block.Echo) == 0 {
		return chatEcho{}
	}
	var echo chatEcho
	_ = json.Unmarshal(block.Echo, &echo)
	return echo
}
