package executor

import (
	"context"
	"slices"
	"strings"
	"time"

	"lemon/internal/agent"
	"lemon/internal/config"
	"lemon/internal/faculty"
	"lemon/internal/tools"
	"lemon/messages"
)

// equip gives a turn the tools and the knowledge of each faculty.
func (e *Executor) equip(ctx context.Context, turn *agent.Turn, settings *config.Settings, since time.Time) {
	e.once.Do(func() {
		for _, f := range e.Faculties {
			e.tools = append(e.tools, f.Tools()...)
		}
	})
	turn.Tools = slices.Concat(turn.Tools, e.tools)
	names := namesOf(turn.Tools)
	asking := faculty.Turn{
		Env: turn.Env, Settings: settings, Prompt: turn.Prompt, Since: since,
		Offers: func(name string) bool {
			at := slices.Index(names, name)
			return at >= 0 && turn.Policy.Allows(tools.Outline(turn.Tools[at]))
		},
		Room:   func() int { return room(turn) },
		Notice: func(text string) { turn.Journal.Emit(messages.Event{Type: messages.EventNotice, Text: text}) },
	}
	system, context := make([]string, 0, len(e.Faculties)), make([]string, 0, len(e.Faculties))
	for _, f := range e.Faculties {
		briefing := f.Brief(ctx, asking)
		system, context = append(system, briefing.System), append(context, briefing.Context)
		for _, name := range briefing.Withheld {
			if at := slices.Index(names, name); at >= 0 {
				turn.Tools, names = slices.Delete(turn.Tools, at, at+1), slices.Delete(names, at, at+1)
			}
		}
		turn.Tools, names = append(turn.Tools, briefing.Tools...), append(names, namesOf(briefing.Tools)...)
		if briefing.Diagnose != nil {
			turn.Env.Diagnose = briefing.Diagnose
		}
	}
	turn.Knowledge, turn.Context = paragraphs(system), paragraphs(context)
}

// listedBytes is what the listed tools may take, beside tool_search and Lemon's own
// words, for the fixed part of a request to stay under 8 KB.
const listedBytes = 5800

func room(turn *agent.Turn) int {
	const envelope = 75 // what a protocol adds to a tool
	left := listedBytes
	for _, tool := range turn.Tools {
		if spec := tools.Outline(tool); !spec.Unlisted && turn.Policy.Allows(spec) {
			left -= envelope + len(spec.Name) + len(spec.Description) + len(tool.Spec().Schema)
		}
	}
	return left
}

func paragraphs(texts []string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// Tools lists every tool that a run with these faculties could be offered.
func Tools(faculties []faculty.Faculty) []tools.Tool {
	all := slices.Concat(tools.All(), tools.Delegation())
	for _, f := range faculties {
		all = append(all, f.Tools()...)
	}
	return append(all, tools.Search(nil))
}

func namesOf(all []tools.Tool) []string {
	names := make([]string, len(all))
	for i, tool := range all {
		names[i] = tools.Outline(tool).Name
	}
	return names
}
