package ai

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
)

const noParameters = `{"type":"object","properties":{}}`

// chatTools encodes lists of tools, and remembers the latest: the list seldom
// changes, and checking its schemas is the dearest part of a request.
type chatTools struct {
	latest atomic.Pointer[encodedTools]
}

type encodedTools struct {
	tools []Tool
	json  []byte
}

// encode returns nil for no tools. The result must not be changed.
func (c *chatTools) encode(tools []Tool) ([]byte, error) {
	if len(tools) == 0 {
		return nil, nil
	}
	if latest := c.latest.Load(); latest != nil && slices.EqualFunc(latest.tools, tools, sameTool) {
		return latest.json, nil
	}
	tools = slices.Clone(tools)
	w := jsonWriter("[")
	for i, tool := range tools {
		tools[i].Schema = bytes.Clone(tool.Schema)
		if len(tool.Schema) == 0 {
			tool.Schema = json.RawMessage(noParameters)
		}
		var schema bytes.Buffer
		if err := json.Compact(&schema, tool.Schema); err != nil {
			return nil, fmt.Errorf("the schema of the tool %q is not JSON: %w", tool.Name, err)
		}
		w.item()
		w.text(`{"type":"function","function":{"name":`, tool.Name)
		w.text(`,"description":`, tool.Description)
		w.optional(`,"parameters":`, schema.Bytes())
		w.raw("}}")
	}
	w.raw("]")
	c.latest.Store(&encodedTools{tools: tools, json: w})
	return w, nil
}

func sameTool(a, b Tool) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}
