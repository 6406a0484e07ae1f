package profile_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lemon/internal/config"
	"lemon/internal/faculty"
	"lemon/internal/profile"
	"lemon/internal/tools"
	"lemon/messages"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree writes files under a new folder. A text that starts with "->" is a link.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(text, "->"); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return dir
}

func brief(t *testing.T, dir, cwd, agent string, main bool) (system string, notices []string) {
	t.Helper()
	user, err := config.Load(filepath.Join(dir, "home"), []string{"OPENAI_API_KEY=sk-a-very-secret-key"})
	must(t, err)
	briefing := new(profile.Faculty).Brief(t.Context(), faculty.Turn{
		Env:      tools.Env{Cwd: filepath.Join(dir, cwd), Caller: tools.Caller{Workspace: user.Workspace(agent), Main: main}},
		Settings: &user.Settings, Notice: func(text string) { notices = append(notices, text) },
	})
	return briefing.System, notices
}

// holds checks that text has each of want once, in order, and none of the unwanted.
func holds(t *testing.T, text, want, unwanted string) {
	t.Helper()
	at := 0
	for word := range strings.FieldsSeq(want) {
		if next := strings.Index(text, word); next < at || strings.Count(text, word) != 1 {
			t.Errorf("%s is missing, repeated or out of order in:\n%.2000s", word, text)
		} else {
			at = next
		}
	}
	for word := range strings.FieldsSeq(unwanted) {
		if strings.Contains(text, word) {
			t.Errorf("%q is in:\n%.2000s", word, text)
		}
	}
}

func TestAWorkspaceIsShownOnlyToItsOwnMainRuns(t *testing.T) {
	dir := tree(t, map[string]string{
		"home/agent/workspace/MEMORY.md":         "HEAD" + strings.Repeat("é", 20_000) + "MIDDLE" + strings.Repeat("é", 9000) + "TAIL",
		"home/agent/workspace/USER.md":           "\xff\xfeO\x00W\x00N\x00E\x00R\x00",
		"home/agent/workspace/AGENTS.md":         "\ufeffRULES\x1b[2J\r\nsk-a-very-secret-key",
		"home/agent/AGENTS.md":                   "GLOBAL",
		"home/profiles/other/workspace/USER.md":  "STRANGER",
		"home/profiles/other/workspace/NOTES.md": "UNLISTED",
	})
	own, _ := brief(t, dir, "", "default", true)
	holds(t, own, "RULES OWNER HEAD TAIL GLOBAL", "MIDDLE STRANGER sk-a-very \x1b \ufeff")
	guest, _ := brief(t, dir, "", "default", false)
	holds(t, guest, "RULES", "OWNER HEAD GLOBAL")
	other, _ := brief(t, dir, "", "other", true)
	holds(t, other, "STRANGER", "RULES OWNER UNLISTED")
}

func TestProjectInstructionsGoFromTheRootDownAndNeverLeaveIt(t *testing.T) {
	dir := tree(t, map[string]string{
		"AGENTS.md": "ABOVE", "private.md": "PRIVATE", "repo/.git": "", "repo/.env": "DOTENV", "repo/code.md": "QUOTED",
		"repo/AGENTS.md":     "ROOT, see @docs/style.md. Not `@code.md`, @.env, @nobody.md or @../private.md\n```\n@code.md\n```",
		"repo/CLAUDE.md":     "->AGENTS.md",
		"repo/docs/style.md": "STYLE @../AGENTS.md",
		"repo/a/CLAUDE.md":   "INNER",
		"repo/a/AGENTS.md":   "->../../private.md",
		"repo/b/AGENTS.md":   "SIBLING",
		"repo/a/deep/x":      "",
	})
	must(t, syscall.Mkfifo(filepath.Join(dir, "repo/a/deep/AGENTS.md"), 0o600))
	system, notices := brief(t, dir, "repo/a/deep", "default", true)
	if holds(t, system, "ROOT STYLE INNER", "ABOVE PRIVATE DOTENV QUOTED SIBLING"); len(notices) != 3 {
		t.Errorf("the user was told %q", notices)
	}
}

func TestEditingKeepsTheRestOfTheFile(t *testing.T) {
	const before = "\ufeff# mine\r\n[profiles.old] # kept\r\nmodel = 'ollama:a'\r\n# about limits\r\n[limits]\r\nbacklog = 5"
	dir := tree(t, map[string]string{"dotfiles.toml": before, "home/config.toml": "->../dotfiles.toml"})
	editor := profile.Editor{Home: filepath.Join(dir, "home")}
	read := func() string {
		data, err := os.ReadFile(filepath.Join(dir, "dotfiles.toml"))
		must(t, err)
		return string(data)
	}
	const odd = "two\nlines, 'quoted'\n[limits]"
	made, err := editor.Create("new", profile.Values{"description": odd, "node": "builder", "tool_policy.profile": "read_only"})
	if must(t, err); made.Description != odd || made.Node != "builder" || made.ToolPolicy[1].Profile != "read_only" {
		t.Errorf("made %+v", made)
	}
	changed, err := editor.Set("old", profile.Values{"model": "ollama:b", "name": ""})
	if must(t, err); changed.Model != "ollama:b" {
		t.Errorf("changed to %+v", changed)
	}
	_, err = editor.Delete("new")
	if must(t, err); strings.TrimSpace(read()) != strings.Replace(before, "'ollama:a'", `"ollama:b"`, 1) {
		t.Errorf("the file is %q", read())
	}

	for text, edit := range map[string]func() (profile.Profile, error){
		before + "\n#exists":  func() (profile.Profile, error) { return editor.Create("old", nil) },
		before + "\n#path":    func() (profile.Profile, error) { return editor.Create("../up", nil) },
		before + "\n#unknown": func() (profile.Profile, error) { return editor.Set("olde", nil) },
		before + "\n#default": func() (profile.Profile, error) { return editor.Delete("default") },
		before + "\n#invalid": func() (profile.Profile, error) {
			return editor.Set("old", profile.Values{"tool_policy.profile": "read_some"})
		},
	} {
		must(t, os.WriteFile(filepath.Join(dir, "dotfiles.toml"), []byte(text), 0o600))
		if _, err := edit(); err == nil || messages.AsError(err).Code == messages.CodeInternal || read() != text {
			t.Errorf("on %q: %v, leaving %q", text, err, read())
		}
	}
}
