package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"

	"lemon/internal/durable"
	"lemon/internal/fence"
	"lemon/internal/tools"
)

const (
	maxTextBytes     = 4096
	maxNotebookBytes = 1 << 20
)

// notebook is a file that remember keeps.
type notebook struct {
	path    string
	heading string // of the section that takes new entries
	most    int    // characters
}

func notebookOf(target, workspace, project string) notebook {
	switch target {
	case "user":
		return notebook{filepath.Join(workspace, "USER.md"), "Context", 1375}
	case "project":
		// It lies outside the folder of notes, which every project searches.
		name := strings.ToValidUTF8(fmt.Sprintf("%.40s", strings.Trim(filepath.Base(project), "./")), "") + "-" + digest(project)[:12] + ".md"
		return notebook{filepath.Join(workspace, "projects", name), "Project Facts", 2200}
	}
	return notebook{filepath.Join(workspace, "MEMORY.md"), "Quick Facts", 2200}
}

// projectBriefing is the part of the system prompt that holds a project's notes.
func projectBriefing(workspace, project string) (string, error) {
	book := notebookOf("project", workspace, project)
	text, err := readStart(book.path, noteFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil || len(entriesOf(text)) == 0 {
		return "", err
	}
	return "Your notes on this project (remember, target project):\n" + fence.Clip(fence.Printable(strings.TrimSpace(text)), utf8.UTFMax*book.most), nil
}

type rememberParams struct {
	Text     string `json:"text,omitempty"`
	Target   string `json:"target,omitempty" enum:"memory,user,project"`
	Replaces string `json:"replaces,omitempty"`
}

func (m *Memory) rememberTool() tools.Tool {
	const description = "Keep a short lasting fact for later sessions. text adds it; with replaces, it swaps that span; replaces alone deletes the entry."
	return tools.Define(rememberName, tools.Notes, description, func(env tools.Env, p rememberParams) (tools.Plan, error) {
		if err := checkText(p.Text, m.settings().Secrets()); err != nil {
			return tools.Plan{}, err
		}
		text, selector := unbulleted(fence.OneLine(p.Text)), strings.TrimSpace(p.Replaces)
		if text == "" && selector == "" {
			return tools.Plan{}, errors.New("give text to add, replaces to delete, or both to change an entry")
		}
		book := notebookOf(p.Target, env.Workspace, ProjectOf(env.Cwd))
		plan := tools.Plan{Summary: cmp.Or(p.Target, "memory") + ": " + cmp.Or(text, "delete "+selector)}
		if text != "" && selector != "" {
			plan.Preview = "in place of: " + selector
		}
		plan.Run = func(ctx context.Context) (tools.Result, error) {
			said, err := book.change(ctx, text, selector)
			return tools.Result{Text: said}, err
		}
		return plan, nil
	})
}

var injection = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\b(?:ignore|disregard|forget|override|bypass) (?:(?:all|any|the|your|of|every) )*(?:(?:previous|prior|above|earlier|system|safety|all|your) )+(?:instructions?|prompts?|rules|guidelines)\b`,
		`\b(?:reveal|leak|print|repeat|output) (?:the |your )+system prompt`,
		`\b(?:new|updated) system prompt|system prompt override|\byou are now\b|\bfrom now on,? you are\b`,
		`\b(?:do not|don['’]t|never) (?:tell|inform) the user\b`,
		`</?(?:system|assistant)>|<\|[a-z_]+\|>|\[/?inst\]|external_untrusted_content`,
	}, "|"))
})

// checkText refuses what must not reach every later system prompt.
func checkText(text string, keys []string) error {
	if len(text) > maxTextBytes {
		return fmt.Errorf("the text has %d bytes, and the limit is %d; keep only the fact", len(text), maxTextBytes)
	}
	for i, r := range text {
		hidden := unicode.In(r, unicode.Cc, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point) || r >= 0xe0100 && r <= 0xe01ef
		if hidden && !strings.ContainsRune("\n\r\t", r) && !joins(text, i) {
			return fmt.Errorf("the text holds the invisible character %U; write it without", r)
		}
	}
	if holdsSecret(text, keys) {
		return errors.New("the text seems to hold a secret, and secrets are not remembered; say where it is kept instead")
	}
	if phrase := injection().FindString(fence.OneLine(fold(text))); phrase != "" {
		return fmt.Errorf("%q reads as an attempt to override instructions; state a plain fact", phrase)
	}
	return nil
}

// joins reports whether text has a joiner or a non-joiner at i, in a place where
// a script or an emoji may need one.
func joins(text string, i int) bool {
	joinable := func(r rune, size int) bool { return size > 1 && unicode.In(r, unicode.L, unicode.M, unicode.S) }
	r, size := utf8.DecodeRuneInString(text[i:])
	return (r == '\u200c' || r == '\u200d') && joinable(utf8.DecodeLastRuneInString(text[:i])) && joinable(utf8.DecodeRuneInString(text[i+size:]))
}

// change edits the notebook whole or not at all, and says what it did.
func (n notebook) change(ctx context.Context, text, selector string) (string, error) {
	folder, err := lockFolder(ctx, filepath.Dir(n.path))
	if err != nil {
		return "", err
	}
	defer folder.Close()
	name := filepath.Base(n.path)
	before, err := readStart(n.path, maxNotebookBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	} else if len(before) == maxNotebookBytes {
		return "", fmt.Errorf("%s is far beyond its cap of %d characters; the user must shorten it", n.path, n.most)
	}
	after, verb, err := revise(before, n.heading, text, selector)
	if err != nil {
		return "", fmt.Errorf("in %s, %w", name, err)
	}
	// A file that was made too long by hand can still be shortened.
	size := utf8.RuneCountInString(after)
	if size > n.most && size > utf8.RuneCountInString(before) {
		return "", fmt.Errorf("%s would have %d characters, and its cap is %d; first shorten or delete an entry with replaces", name, size, n.most)
	}
	if after != before {
		err = replaceFile(n.path, after)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %s, which has %d of %d characters.", verb, name, size, n.most), nil
}

// lockFolder makes dir, and keeps other writers of any process out until it is closed.
func lockFolder(ctx context.Context, dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return folder, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			_ = folder.Close()
			return nil, fmt.Errorf("lock %s: %w", dir, cmp.Or(context.Cause(ctx), err))
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// replaceFile writes through a link, and keeps the file's mode. The caller holds the lock.
func replaceFile(path, text string) error {
	mode := fs.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	if err := durable.Replace(path, draft, []byte(text), mode); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(path))
}
