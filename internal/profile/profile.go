// Package profile is who the assistant is: the files in a profile's workspace,
// a project's instructions, and the profiles in the user's configuration.
package profile

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"lemon/internal/faculty"
	"lemon/internal/fence"
	"lemon/internal/fresh"
	"lemon/internal/textfile"
	"lemon/internal/tools"
	"lemon/messages"
)

// Files are those of a workspace that the model is shown, in order. A run that
// is done for another run or node gets only the shared ones.
var Files = []struct {
	Name, Purpose string
	Shared        bool
}{
	{"AGENTS.md", "how to work", true},
	{"SOUL.md", "manner and values", false},
	{"TOOLS.md", "notes on this machine's tools", true},
	{"IDENTITY.md", "the assistant's name and role", false},
	{"USER.md", "what it knows of you", false},
	{"HEARTBEAT.md", "what to check on regularly", false},
	{"BOOTSTRAP.md", "what to do when it is new", false},
	{"MEMORY.md", "facts that it has kept", false},
}

const (
	// fileChars bounds a workspace's file in the prompt.
	fileChars = 20_000
	readBytes = 1 << 20
)

// Faculty puts the workspace's files and the project's instructions in the
// system prompt. It reads them for every run, so an edit counts at once.
type Faculty struct{ read fresh.Cache[reading, found] }

// reading is all that decides which files a run is shown.
type reading struct {
	workspace, agentDir, cwd string
	main                     bool
}

// found is their text, and what the user is told of those that are left out.
type found struct {
	text    string
	notices []string
}

// Tools returns none.
func (*Faculty) Tools() []tools.Tool { return nil }

// Brief returns the files that exist. The public could have any of them recited.
func (f *Faculty) Brief(_ context.Context, turn faculty.Turn) faculty.Briefing {
	if turn.ReplyTo.Audience == messages.Public {
		return faculty.Briefing{}
	}
	wanted := reading{turn.Workspace, turn.Settings.AgentDir(), turn.Cwd, turn.Main}
	files, _ := f.read.Since(turn.Since, wanted, wanted.files)
	for _, notice := range files.notices {
		turn.Notice(notice)
	}
	return faculty.Briefing{System: turn.Settings.Masker().Mask(files.text)}
}

func (w reading) files() (files found, _ error) {
	notice := func(text string) { files.notices = append(files.notices, text) }
	var parts []string
	if w.main {
		parts = append(parts, "Your workspace (notes: memory/*.md): "+w.workspace)
	}
	present, err := os.ReadDir(w.workspace)
	if os.IsNotExist(err) {
		_ = os.MkdirAll(w.workspace, 0o700) // a tool that needs it says why it is missing
	}
	for _, file := range Files {
		for _, entry := range present {
			if entry.Name() != file.Name || !w.main && !file.Shared {
				continue
			}
			if text, err := readText(os.OpenFile, filepath.Join(w.workspace, file.Name), readBytes); err != nil {
				notice(fmt.Sprintf("%v; the run goes on without it", err))
			} else if text != "" {
				parts = append(parts, "# Workspace file "+file.Name+"\n"+shorten(text, fileChars))
			}
		}
	}
	files.text = strings.Join(append(parts, w.instructions(notice)...), "\n\n")
	return files, nil
}

type opener func(name string, flag int, perm os.FileMode) (*os.File, error)

// readText returns the start of a regular file, without what would not print.
func readText(open opener, path string, limit int64) (string, error) {
	// Without O_NONBLOCK a named pipe would hold the run up for ever.
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", path)
	}
	data, err := io.ReadAll(textfile.NewReader(io.LimitReader(file, limit)))
	text := strings.TrimSpace(fence.Printable(string(data)))
	if info.Size() > limit {
		text += "\n[the rest of the file is left out]"
	}
	return text, err
}

// shorten keeps the first 70% and the last 20% of a limit in characters.
func shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	letters := []rune(text)
	head, tail := limit*7/10, limit*2/10
	return fmt.Sprintf("%s\n[%d characters are left out here; read the file for them]\n%s",
		string(letters[:head]), len(letters)-head-tail, string(letters[len(letters)-tail:]))
}
