package ai

import (
	"fmt"
	"slices"
)

const unknownOutcome = "Outcome unknown: no result was recorded for this call. It may or may not have run."

// pair returns a history in which each tool call has an ID of its own and is
// directly followed by its one result, and whether that took any mending.
// Providers refuse every other history, so one flaw would otherwise end a
// session for good.
func pair(messages []Message) (paired []Message, mended bool) {
	if pairs(messages) {
		return messages, false
	}
	type call struct{ stored, sent string } // its IDs
	var waiting []call
	closeCalls := func() {
		for _, open := range waiting {
			paired = append(paired, Message{Role: ToolResult, ToolCallID: open.sent, IsError: true, Content: Text(unknownOutcome)})
		}
		waiting = nil
	}
	for i, message := range messages {
		if message.Role == ToolResult {
			if at := slices.IndexFunc(waiting, func(c call) bool { return c.stored == message.ToolCallID }); at >= 0 {
				message.ToolCallID = waiting[at].sent
				paired, waiting = append(paired, message), slices.Delete(waiting, at, at+1)
			}
			continue
		}
		closeCalls()
		message.Content = slices.Clone(message.Content)
		for j, block := range message.Content {
			if block.Type != ToolCallBlock {
				continue
			}
			if block.ID == "" || slices.ContainsFunc(waiting, func(c call) bool { return c.sent == block.ID }) {
				message.Content[j].ID = fmt.Sprintf("call_mended_%d_%d", i, j)
			}
			waiting = append(waiting, call{stored: block.ID, sent: message.Content[j].ID})
		}
		paired = append(paired, message)
	}
	closeCalls()
	return paired, true
}

// pairs reports whether a history needs no mending.
func pairs(messages []Message) bool {
	waiting := make([]string, 0, 8)
	for i := range messages {
		message := &messages[i]
		if message.Role == ToolResult {
			at := slices.Index(waiting, message.ToolCallID)
			if at < 0 {
				return false
			}
			waiting = slices.Delete(waiting, at, at+1)
			continue
		}
		if len(waiting) > 0 {
			return false
		}
		for _, block := range message.Content {
			if block.Type != ToolCallBlock {
				continue
			}
			if block.ID == "" || slices.Contains(waiting, block.ID) {
				return false
			}
			waiting = append(waiting, block.ID)
		}
	}
	return len(waiting) == 0
}
