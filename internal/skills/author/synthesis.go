package author

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lemon/internal/memory"
	"lemon/internal/skills/audit"
)

// PassSize is how many documents one pass reads, unless it is told otherwise.
const PassSize = 50

// Synthesis is what a pass made of some documents.
type Synthesis struct {
	Examined  int       `json:"examined"`
	Generated []Draft   `json:"generated"`
	Skipped   []Skipped `json:"skipped"`
}

// Skipped is a document that gave no draft.
type Skipped struct {
	DocumentID string `json:"documentId"`
	Reason     string `json:"reason"`
}

// Synthesize makes a draft of each document that holds a lesson, by a template.
// The documents are given newest first, and a draft that exists is never replaced.
func (d Drafts) Synthesize(ctx context.Context, documents []memory.Document) (Synthesis, error) {
	pass := Synthesis{Examined: len(documents), Generated: []Draft{}, Skipped: []Skipped{}}
	seen := map[string]bool{}
	for _, document := range documents {
		prompt := strings.Join(wordsOf(document.PromptSummary), " ")
		reason := objection(document)
		if reason == "" && seen[prompt] {
			reason = "a newer run has the same prompt"
		} else if reason == "" {
			var err error
			seen[prompt] = true
			if reason, err = d.draft(ctx, document); err != nil {
				return pass, err
			}
		}
		if reason != "" {
			pass.Skipped = append(pass.Skipped, Skipped{document.ID, reason})
			continue
		}
		made := d.read(keyOf(document.PromptSummary))
		made.Content = ""
		pass.Generated = append(pass.Generated, made)
	}
	return pass, nil
}

// draft returns why it made no draft, or "".
func (d Drafts) draft(ctx context.Context, document memory.Document) (reason string, err error) {
	key := keyOf(document.PromptSummary)
	switch {
	case exists(d.Dir(key)):
		return "the draft " + key + " exists", nil
	case exists(filepath.Join(d.Scope().Root, key)):
		return "the skill " + key + " exists", nil
	}
	report, err := d.Add(ctx, key, document.ID, skillOf(document))
	if err == nil && report.Verdict == audit.Block {
		return "the audit blocks it: " + strings.Join(Rules(report), ", "), nil
	} else if err != nil && !errors.Is(err, errFull) && exists(d.Dir(key)) {
		return "the draft " + key + " exists", nil // another process was first
	}
	return "", err
}

// Rules names the rules that an audit found broken, and quotes nothing.
func Rules(report audit.Report) []string {
	rules := []string{}
	for _, finding := range report.Findings {
		rules = append(rules, finding.Rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// defeats are claims that an agent must not learn to repeat.
var defeats = []string{
	"does not work", "doesn t work", "not supported", "unable to", "cannot be done", "can t be done", "gave up", "is broken", "no way to",
}

// objection says why a document is no candidate, or returns "".
func objection(document memory.Document) string {
	prompt, answer := document.PromptSummary, document.AnswerSummary
	says := func(text, phrase string) bool {
		return strings.Contains(" "+strings.Join(wordsOf(text), " ")+" ", " "+phrase+" ")
	}
	switch {
	case document.Outcome != memory.Success:
		return "it is not a run that succeeded"
	case utf8.RuneCountInString(prompt) < 50 || utf8.RuneCountInString(answer) < 100:
		return "it is too short"
	case memory.LooksSecret(prompt + "\n" + answer):
		return "it seems to hold a secret"
	case categoryOf(document) == "" || strings.HasPrefix(document.SessionKey, reviewSession):
		return "it is no task"
	}
	all := sentences(answer)
	if slices.ContainsFunc(defeats, func(claim string) bool { return says(answer, claim) }) || says(all[len(all)-1], "failed to") {
		return "its answer admits defeat"
	}
	return ""
}

// families tell a task's category by a word of its prompt, or else by a tool that it used.
var families = []struct{ category, words, tools string }{
	{"engineering", "implement fix debug refactor build compile test tests deploy migrate code bug function script", "edit patch bash"},
	{"filesystem", "rename move copy delete organize organise archive file files folder folders directory", "read write ls find grep"},
	{"knowledge", "explain describe analyze analyse compare summarize summarise research review search find", "websearch webfetch"},
}

// categoryOf returns "" for chat.
func categoryOf(document memory.Document) string {
	among := func(given []string, known string) bool {
		return slices.ContainsFunc(strings.Fields(known), func(word string) bool { return slices.Contains(given, word) })
	}
	words := wordsOf(document.PromptSummary)
	for _, family := range families {
		if among(words, family.words) {
			return family.category
		}
	}
	for _, family := range families {
		if among(document.ToolsUsed, family.tools) {
			return family.category
		}
	}
	if slices.ContainsFunc(document.ToolsUsed, func(tool string) bool { return !slices.Contains(upkeepTools, tool) }) {
		return "general"
	}
	return ""
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// sentences returns at least one.
func sentences(text string) []string {
	ends := strings.NewReplacer(". ", ".\n", "? ", "?\n", "! ", "!\n", "。", "。\n")
	return strings.Split(strings.TrimSpace(ends.Replace(text)), "\n")
}

func keyOf(prompt string) string {
	words := wordsOf(prompt)
	key := "synth-" + strings.Join(words[:min(len(words), 5)], "-")
	if checkKey(key) != nil { // it is long, or in another script
		return "synth-" + digest(strings.Join(words, " "))[:12]
	}
	return key
}

func skillOf(document memory.Document) string {
	first := sentences(document.PromptSummary)[0]
	return Compose(Front{Name: first, Description: first, Category: categoryOf(document), Tools: document.ToolsUsed},
		fmt.Sprintf("## Task Pattern\n\n%s\n\n## Approach\n\n%s", document.PromptSummary, document.AnswerSummary))
}
