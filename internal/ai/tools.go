package ai

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const maxCachedTools = 1024

// toolCache keeps each tool as its protocol writes it: tools seldom change, and
// fitting their schemas is the dearest part of a request.
type toolCache struct {
	mu    sync.RWMutex
	tools map[toolKey]*encodedTool
}

type toolKey struct {
	name   string
	narrow bool
}

type encodedTool struct {
	Tool
	json jsonWriter
	err  error // why it cannot be offered
}

func (c *client) encodeTool(tool Tool, narrow bool) *encodedTool {
	cache, key := &c.tools, toolKey{tool.Name, narrow}
	cache.mu.RLock()
	encoded := cache.tools[key]
	cache.mu.RUnlock()
	if encoded != nil && sameTool(encoded.Tool, tool) {
		return encoded
	}
	encoded = &encodedTool{Tool: Tool{Name: tool.Name, Description: tool.Description, Schema: bytes.Clone(tool.Schema)}}
	if narrow || !tool.Plain {
		tool.Schema, encoded.err = fitSchema(tool.Schema, narrow)
	}
	if encoded.err == nil {
		c.protocol.tool(&encoded.json, c.server, tool)
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.tools == nil || len(cache.tools) >= maxCachedTools {
		cache.tools = map[toolKey]*encodedTool{}
	}
	cache.tools[key] = encoded
	return encoded
}

// fitTools encodes the tools, without those that would have the request refused.
func (a *attempt) fitTools() {
	narrow := a.API == APIGemini || a.API == APIVertex || strings.Contains(a.Model, "gemini")
	offered, pieces := make([]Tool, 0, len(a.Tools)), make([][]byte, 0, len(a.Tools))
	for _, tool := range a.Tools {
		switch encoded := a.client.encodeTool(tool, narrow); {
		case encoded.err != nil:
			a.notices = append(a.notices, toolNotice(tool, encoded.err.Error()))
		case slices.ContainsFunc(a.terms.tools, func(refused Tool) bool { return sameTool(refused, tool) }):
			a.notices = append(a.notices, toolNotice(tool, fmt.Sprintf("provider %q refuses it", a.ID)))
		default:
			offered, pieces = append(offered, encoded.Tool), append(pieces, encoded.json)
		}
	}
	a.Tools, a.toolsJSON = offered, pieces
}

func toolNotice(tool Tool, reason string) string {
	return fmt.Sprintf("the model is not offered the tool %q: %s", tool.Name, reason)
}

func sameTool(a, b Tool) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}

var toolPosition = pattern(`(?:tools\[0\]\.function_?declarations|tools)[.\[](\d+)`)

// blamedTool finds the tool whose definition a refusal is about, by its name or
// its place in the list.
func blamedTool(r refusal, tools []Tool) (Tool, bool) {
	if !r.mentions("schema", "parameters", ".name") {
		return Tool{}, false
	}
	if match := toolPosition().FindStringSubmatch(r.text); match != nil {
		if i, _ := strconv.Atoi(match[1]); i < len(tools) {
			return tools[i], true
		}
	}
	for _, tool := range tools {
		if name := strings.ToLower(tool.Name); r.mentions("function '"+name+"'", "tool '"+name+"'", "`"+name+"` functiondeclaration") {
			return tool, true
		}
	}
	return Tool{}, false
}
