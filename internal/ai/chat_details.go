package ai

import (
	"encoding/json"
	"strings"
)

// reasoningDetail is one item of OpenRouter's reasoning_details, or a piece of one.
type reasoningDetail map[string]any

// reasoningDetails joins streamed pieces into the items that the provider wants
// back: a signature is valid only beside the whole of the text that it signs.
type reasoningDetails []*joinedDetail

type joinedDetail struct {
	fields reasoningDetail
	text   strings.Builder
}

// textKey names the field that arrives in pieces, or "" if the item comes whole.
func (d reasoningDetail) textKey() string {
	switch d["type"] {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	}
	return ""
}

func (j *joinedDetail) continuedBy(piece reasoningDetail) bool {
	index, _ := j.fields["index"].(float64)
	pieceIndex, _ := piece["index"].(float64)
	return piece.textKey() != "" && piece.textKey() == j.fields.textKey() && index == pieceIndex && !present(j.fields["signature"])
}

func (d *reasoningDetails) add(piece reasoningDetail) {
	if len(*d) == 0 || !(*d)[len(*d)-1].continuedBy(piece) {
		*d = append(*d, &joinedDetail{fields: reasoningDetail{}})
	}
	item := (*d)[len(*d)-1]
	for key, value := range piece {
		if !present(item.fields[key]) {
			item.fields[key] = value
		}
	}
	if text, ok := piece[piece.textKey()].(string); ok {
		item.text.WriteString(text)
	}
}

func (d reasoningDetails) encode() json.RawMessage {
	if len(d) == 0 {
		return nil
	}
	items := make([]reasoningDetail, len(d))
	for i, item := range d {
		if item.text.Len() > 0 {
			item.fields[item.fields.textKey()] = item.text.String()
		}
		items[i] = item.fields
	}
	encoded, _ := json.Marshal(items) // they were parsed as JSON
	return encoded
}
