package ai

import "slices"

const unknownOutcome = "Outcome unknown: no result was recorded for this call. It may or may not have run."

// pair returns a history in which each tool call is directly followed by its
// one result, and whether that took any mending. Providers refuse every other
// history, so one flaw would otherwise end a session for good.
func pair(messages []Message) (paired []Message, mended bool) {
	var waiting []string
	// The history is copied only from the first flaw on.
	mendFrom := func(i int) {
		if !mended {
			paired, mended = slices.Clone(messages[:i]), true
		}
	}
	closeCalls := func(i int) {
		for _, id := range waiting {
			mendFrom(i)
			paired = append(paired, Message{Role: ToolResult, ToolCallID: id, IsError: true, Content: Text(unknownOutcome)})
		}
		waiting = waiting[:0]
	}
	for i, message := range messages {
		if message.Role != ToolResult {
			closeCalls(i)
			for _, block := range message.Content {
				if block.Type == ToolCallBlock {
					waiting = append(waiting, block.ID)
				}
			}
		} else if call := slices.Index(waiting, message.ToolCallID); call >= 0 {
			waiting = slices.Delete(waiting, call, call+1)
		} else {
			mendFrom(i)
			continue
		}
		if mended {
			paired = append(paired, message)
		}
	}
	closeCalls(len(messages))
	if !mended {
		return messages, false
	}
	return paired, true
}
