package agent

import (
	"cmp"
	"slices"
	"strings"

	"lemon/internal/ai"
	"lemon/internal/tools"
)

// maxFoundBytes bounds the tools that searches add to a request.
const maxFoundBytes = 32 << 10

func (l *loop) request() ai.Request {
	request := ai.Request{Model: l.Model, System: systemPrompt, Messages: make([]ai.Message, len(l.notes))}
	for i := range l.notes {
		request.Messages[i] = l.notes[i].seen
	}
	if l.Stage != nil {
		request.System, request.Tools = l.Stage.System, l.Stage.Tools
		return request
	}
	if l.Instructions != "" {
		request.System = l.Instructions + "\n\n" + systemPrompt
	}
	if l.Knowledge != "" {
		request.System += "\n\n" + l.Knowledge
	}
	l.addContext(request.Messages)
	request.Tools, request.Thinking, request.CacheKey = l.offered(), l.Thinking, l.Session
	return request
}

// addContext puts the context between the heading and the words of the run's
// first message, which stay a block of their own.
func (l *loop) addContext(seen []ai.Message) {
	if first := l.firstOf(l.RunID); l.Context != "" && first < len(seen) {
		heading, prompt, _ := strings.Cut(seen[first].Text(), "\n")
		seen[first].Content = slices.Concat(images(seen[first]), ai.Text(heading+"\n"+l.Context+"\n\n"), ai.Text(prompt))
	}
}

// equip sorts the tools that the policy allows into those that are listed and those
// that are searched for. If it allows no search, all are listed.
func (l *loop) equip() {
	searches := l.Policy.Allows(tools.Spec{Name: tools.SearchName})
	l.listed, l.unlisted = make([]ai.Tool, 0, 16), make([]tools.Tool, 0, len(l.Tools))
	for _, tool := range l.Tools {
		switch spec := tools.Outline(tool); {
		case !l.Policy.Allows(spec):
		case spec.Unlisted && searches:
			l.unlisted = append(l.unlisted, tool)
		default:
			l.listed = append(l.listed, describe(tool))
		}
	}
	if len(l.unlisted) > 0 {
		search := tools.Search(l.unlisted)
		l.Tools, l.listed = append(slices.Clip(l.Tools), search), append(l.listed, describe(search))
	}
}

// offered returns the listed tools, and then the newest that were found, as far as
// they leave the window to the conversation.
func (l *loop) offered() []ai.Tool {
	offered := slices.Clip(l.listed)
	left := min(cmp.Or(l.Window, boundless)/2, maxFoundBytes)
	for _, name := range tools.Found(l.toolState(tools.SearchName)) {
		at := slices.IndexFunc(l.unlisted, func(tool tools.Tool) bool { return tools.Outline(tool).Name == name })
		if at < 0 {
			continue
		}
		if tool := describe(l.unlisted[at]); toolBytes(tool) <= left {
			offered, left = append(offered, tool), left-toolBytes(tool)
		}
	}
	return offered
}

func describe(tool tools.Tool) ai.Tool {
	spec := tool.Spec()
	return ai.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema, Plain: spec.Plain}
}
