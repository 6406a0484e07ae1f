package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"lemon/internal/config"
)

func TestCurrentFollowsTheFileAndKeepsTheLastGoodOne(t *testing.T) {
	home := t.TempDir()
	first, err := config.Load(home, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		text, mode string
		fails      bool
	}{
		{"[runtime.tools]\napproval_mode = 'yolo'", "yolo", false},
		{"[runtime.tools]\napproval_mode = 'write'", "write", false},
		{"[runtime.tools]\napproval_mood = 'ask'", "write", true},
		{"", "ask", false},
	} {
		if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if now, err := first.Current(); now.Runtime.Tools.ApprovalMode != step.mode || (err != nil) != step.fails {
				t.Errorf("after %q the mode is %q, with %v", step.text, now.Runtime.Tools.ApprovalMode, err)
			}
		}
	}
}
