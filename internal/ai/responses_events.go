package ai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

type responsesEvent struct {
	responsesResponse                   // from a server that does not stream
	Type              string            `json:"type"`
	Index             int               `json:"output_index"`
	SummaryIndex      int               `json:"summary_index"`
	Delta             string            `json:"delta"`
	Item              responsesItem     `json:"item"`
	Response          responsesResponse `json:"response"`
}

type responsesResponse struct {
	Model      string          `json:"model"`
	Status     string          `json:"status"`
	Output     []responsesItem `json:"output"`
	Error      optionalJSON    `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input   float64 `json:"input_tokens"`
		Output  float64 `json:"output_tokens"`
		Details struct {
			Cached  float64 `json:"cached_tokens"`
			Written float64 `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

type responsesItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	CallID    string          `json:"call_id"`
	Name      string          `json:"name"`
	Arguments looseText       `json:"arguments"`
	Phase     string          `json:"phase"`
	Encrypted string          `json:"encrypted_content"`
	Content   []responsesText `json:"content"`
	Summary   []responsesText `json:"summary"`
}

type responsesText struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

type responsesReader struct{ *reply }

func newResponsesReader(r *reply) reader { return responsesReader{r} }

func (r responsesReader) read(payload []byte) error {
	var event responsesEvent
	if err := r.decode(payload, &event); err != nil {
		return err
	}
	switch strings.TrimPrefix(event.Type, "response.") {
	case "error":
		return r.refused(0, payload)
	case "output_text.delta", "refusal.delta":
		return r.add(event.Index, TextBlock, event.Delta)
	case "reasoning_summary_part.added":
		if event.SummaryIndex > 0 {
			return r.think(event.Index, "\n\n")
		}
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		return r.think(event.Index, event.Delta)
	case "function_call_arguments.delta":
		return r.add(event.Index, ToolCallBlock, event.Delta)
	case "output_item.added":
		return r.item(event.Index, event.Item, false)
	case "output_item.done":
		return r.item(event.Index, event.Item, true)
	case "completed", "incomplete", "failed":
		event.Response.Status = cmp.Or(event.Response.Status, strings.TrimPrefix(event.Type, "response."))
		return r.end(event.Response)
	case "":
		if event.Output != nil || event.Error != nil {
			return r.end(event.responsesResponse)
		}
		r.foreign = bytes.Clone(payload)
	}
	return nil
}

// think adds to a summary. The reasoning goes on, unseen, between its pieces.
func (r responsesReader) think(index int, piece string) error {
	err := r.add(index, ThinkingBlock, piece)
	r.musing = r.musing || piece != ""
	return err
}

// item reads an item as it begins, or when it is whole. Some servers send no
// deltas in between.
func (r responsesReader) item(index int, item responsesItem, whole bool) error {
	kind, text := "", ""
	switch item.Type {
	case "message":
		kind, text = TextBlock, joinTexts(item.Content, "")
	case "reasoning":
		kind, text = ThinkingBlock, cmp.Or(joinTexts(item.Summary, "\n\n"), joinTexts(item.Content, ""))
	case "function_call":
		kind, text = ToolCallBlock, string(item.Arguments)
	default:
		return nil
	}
	p, err := r.partAt(index, kind)
	if err == nil && p.id != "" && item.CallID != "" && p.id != item.CallID { // two calls under one index
		p, err = r.begin(index, kind)
	}
	if err != nil {
		return err
	}
	if p.name == "" && item.Name != "" {
		r.move()
		r.emit(Delta{Tool: item.Name})
	}
	p.id, p.name = cmp.Or(item.CallID, p.id), cmp.Or(item.Name, p.name)
	p.echo.ID, p.echo.Phase = cmp.Or(item.ID, p.echo.ID), cmp.Or(item.Phase, p.echo.Phase)
	if !whole {
		return nil
	}
	p.echo.Sealed = cmp.Or(item.Encrypted, p.echo.Sealed)
	if rest, extends := strings.CutPrefix(text, p.text()); extends {
		return r.extend(p, rest)
	}
	return nil
}

func joinTexts(texts []responsesText, separator string) string {
	pieces := make([]string, len(texts))
	for i, text := range texts {
		pieces[i] = text.Text + text.Refusal
	}
	return strings.Join(pieces, separator)
}

func (r responsesReader) end(response responsesResponse) error {
	if response.Error != nil || response.Status == "failed" {
		body, _ := json.Marshal(object{"error": json.RawMessage(response.Error)})
		return r.refused(0, body)
	}
	streamed := r.parts
	for i, item := range response.Output {
		// Encrypted reasoning may come only here.
		if at := slices.IndexFunc(streamed, func(p *part) bool { return item.ID != "" && p.echo.ID == item.ID }); at >= 0 {
			streamed[at].echo.Sealed = cmp.Or(streamed[at].echo.Sealed, item.Encrypted)
		} else if len(streamed) == 0 {
			if err := r.item(i, item, true); err != nil {
				return err
			}
		}
	}
	u := response.Usage
	r.usage, r.served, r.done = cachedWithin(u.Input, u.Output, u.Details.Cached, u.Details.Written), response.Model, true
	r.settle(cmp.Or(response.Incomplete.Reason, response.Status))
	return nil
}
