package skills

import (
	"fmt"
	"strings"
	"testing"
)

func TestScores(t *testing.T) {
	entries := []Entry{
		{Key: "a", State: Active, Manifest: Manifest{Name: "Alpha", Keywords: []string{"Deploy", "rollback"}, Description: "Überprüfung", Body: "common"}},
		{Key: "git-flow", State: NotReady, Manifest: Manifest{Description: "生成图片", Body: "common " + strings.Repeat("x", excerptCharacters) + " late"}},
		{Key: "off", State: Hidden, Manifest: Manifest{Body: "common"}},
		{Key: "zz", State: Active, Scope: Project, Manifest: Manifest{Body: "the local"}},
	}
	for query, want := range map[string]string{
		"git-flow":     "git-flow 180",
		"FLOW":         "git-flow 90",
		"use git-flow": "git-flow 110",
		"deploy roll":  "a 60",
		"prüfung":      "a 10",
		"请帮我生成一张图片":    "git-flow 20",
		"common":       "a 2, git-flow 2",
		"common loc":   "zz 1002, a 2",
		"off":          "",
		" ":            "",
		"late":         "", // a key within a word is no match, and the other's word is too far in
		"the deploy":   "a 40, zz 2",
		"buzz":         "",
		"buzz or zz":   "zz 1030",
		"用zz写":         "zz 1030",
	} {
		var got []string
		for _, m := range Search(entries, query, 2) {
			got = append(got, fmt.Sprint(m.Key, " ", m.Score))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %q, want %s", query, got, want)
		}
	}
}
