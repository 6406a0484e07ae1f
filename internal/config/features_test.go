package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAProjectOnlyTightensMemoryAndFeatures(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	for dir, text := range map[string]string{
		home:                             "[memory]\nauto_recall = false\n[features]\nsession_search = 'opt-in'\n",
		filepath.Join(project, ".lemon"): "[memory]\nauto_recall = true\n[features]\nsession_search = 'default-on'\nskill_synthesis_drafts = 'off'\n",
	} {
		_ = os.MkdirAll(dir, 0o700)
		if err := os.WriteFile(filepath.Join(dir, fileName), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	user, err := Load(home, nil)
	if err != nil {
		t.Fatal(err)
	}
	got, err := user.For(project)
	if err != nil {
		t.Fatal(err)
	}
	if got.Memory.AutoRecall || got.Features != (Features{OptIn, Off}) || len(got.Warnings) != 2 {
		t.Errorf("got %+v and %+v, with the warnings %v", got.Memory, got.Features, got.Warnings)
	}
}
