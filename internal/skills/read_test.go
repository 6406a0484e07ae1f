package skills

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestReadSkill(t *testing.T) {
	r := newRig(t, false, time.Hour)
	r.skill("real", "description: d", "Run {baseDir}/x \u202E\n## One\n```\n## no\n```\n### Sub\nin\n## Two\nout\n")
	r.write("real/references/a.md", "inner")
	r.write("real/image", "\x00\x01")
	r.write("secret", "SECRET")
	r.skill(".agents/skills/windows", "platforms: [win32]", "SECRET")
	must(t, os.Symlink(r.path("real"), r.path(".agents/skills/k")))
	must(t, os.Symlink("../secret", r.path("real/out")))
	must(t, os.Symlink("references/a.md", r.path("real/in")))
	loads := 0
	for arguments, want := range map[string]string{
		`{"key": "k"}`:                              "Run " + r.path(".agents/skills/k/x") + " \uFFFD\n",
		`{"key": "k", "section": "one"}`:            "\n\n## One\n```\n## no\n```\n### Sub\nin<nil>",
		`{"key": "k", "view": "summary"}`:           "Sections: One; Sub; Two\nFiles: image; in; out; references/a.md\n",
		`{"key": "k", "path": "in"}`:                "inner<nil>",
		`{"key": "k", "offset": 1, "max_chars": 2}`: "un\n\n[It goes on at offset 3.]",
		`{"key": "k", "offset": 9999}`:              "past the end",
		`{"key": "k", "section": "no"}`:             `no section "no"`,
		`{"key": "k", "path": "out"}`:               "leads out",
		`{"key": "k", "path": "../../../secret"}`:   "leads out",
		`{"key": "k", "path": "/secret"}`:           "leads out",
		`{"key": "k", "path": "image"}`:             "not text",
		`{"key": "../../real"}`:                     "there is no skill",
		`{"key": "windows"}`:                        "only for win32",
		`{}`:                                        "give the key",
	} {
		result, err := r.call(arguments)
		if got := result.Text + fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "SECRET") || result.Text != "" && !result.Untrusted {
			t.Errorf("%s: got %+v, %v", arguments, result, err)
		}
		if err == nil {
			loads++
		}
	}
	if details, err := Inspect(r.places, "k"); err != nil || details.LoadCount != loads {
		t.Errorf("%d of %d loads are counted: %v", details.LoadCount, loads, err)
	}
}

func TestOnlyAnUnmodifiedBuiltinIsTrusted(t *testing.T) {
	r := newRig(t, true, time.Hour)
	if result, err := r.call(`{"key": "tmux"}`); err != nil || result.Untrusted {
		t.Errorf("got %+v, %v", result, err)
	}
	r.write(".lemon/agent/skill/tmux/"+File, string(builtinText("tmux"))+"And more.")
	if result, err := r.call(`{"key": "tmux"}`); err != nil || !result.Untrusted {
		t.Errorf("got %+v, %v", result, err)
	}
}
