package skills

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestTheFirstRootWins(t *testing.T) {
	r := newRig(t, false, time.Hour)
	roots := []string{"repo/app/.lemon/skill", "repo/app/.agents/skills", "repo/.agents/skills", ".lemon/agent/skill", ".agents/skills"}
	for _, root := range roots {
		r.skill(root+"/k", "description: "+root, "")
	}
	for i, root := range roots {
		e, err := Find(r.places, "k")
		if err != nil || e.Description != root || len(e.Shadows) != len(roots)-1-i || (e.Scope == Project) != (i < 3) {
			t.Fatalf("got %+v, %v; want the one in %s", e, err, root)
		}
		must(t, os.RemoveAll(r.path(root)))
	}
}

func TestEachSkillHasItsStateAndTrust(t *testing.T) {
	r := newRig(t, false, time.Hour)
	const global, project = ".lemon/agent/skill/", "repo/app/.lemon/skill/"
	for _, dir := range []string{global + "off", global + "off-here", global + "blocked", global + "ours", global + ".staged", project + "boasts", "elsewhere"} {
		r.skill(dir, "", "")
	}
	r.skill(global+"windows", "platforms: [windows]", "")
	r.skill(global+"needy", "requires_tools: [bash, no-such-tool]", "")
	r.write(global+"notes/README.md", "")
	r.write(global+"huge/"+File, strings.Repeat("x", MaxFileBytes+1))
	r.write(global+"pipe/x", "")
	r.write(global+"leaves/x", "")
	must(t, syscall.Mkfifo(r.path(global+"pipe/"+File), 0o600))
	must(t, os.Symlink(r.path("elsewhere/"+File), r.path(global+"leaves/"+File)))
	must(t, os.Symlink(r.path("elsewhere"), r.path(global+"linked")))
	r.write(".lemon/agent/skills.json", `{"disabled": ["off"]}`)
	r.write("repo/app/.lemon/skills.json", `{"disabled": ["off-here"]}`)
	r.write(".lemon/agent/skills.lock.json", `{"skills": {"blocked": {"audit_status": "block"}, "ours": {"source_kind": "git", "trust_level": "official"}}}`)
	r.write("repo/app/.lemon/skills.lock.json", `{"skills": {"boasts": {"source_kind": "builtin", "trust_level": "builtin"}}}`)
	var got []string
	for _, e := range Scan(r.places) {
		got = append(got, strings.TrimSuffix(fmt.Sprint(e.Key, " ", e.State, " ", e.SourceKind, " ", e.TrustLevel), " local community"))
	}
	const want = "blocked blocked, boasts active, huge invalid, leaves invalid, linked active, needy not_ready, " +
		"off hidden, off-here hidden, ours active git official, pipe invalid, windows platform_incompatible"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

func TestSeedingRespectsTheUser(t *testing.T) {
	r := newRig(t, false, time.Hour)
	const root = ".lemon/agent/skill/"
	// An earlier Lemon seeded three, of which one is now edited and one removed.
	// Then this one was killed, with one in place and one staged.
	old := hashOf([]byte("old"))
	r.write(".lemon/agent/skills.seeded.json", fmt.Sprintf(`{"github": %q, "tmux": %[1]q, "summarize": %[1]q}`, old))
	r.write(root+"github/"+File, "old")
	r.write(root+"tmux/"+File, "edited")
	r.write(root+"session-logs/"+File, string(builtinText("session-logs")))
	r.write(root+".seed/"+File, "half")
	for range 2 {
		must(t, Seed(r.settings))
		var got []string
		for _, e := range Scan(r.places) {
			got = append(got, fmt.Sprint(e.Key, " ", e.TrustLevel, " ", e.Lock.SourceKind, len(e.Diagnostics)))
		}
		const want = "github builtin builtin0, lemon-actors builtin builtin0, session-logs builtin builtin0, skill-creator builtin builtin0, tmux community 0"
		if strings.Join(got, ", ") != want {
			t.Fatalf("got %q", got)
		}
	}
}

func TestStateFilesLoseNoEditAndAreNotOverwrittenWhenBroken(t *testing.T) {
	r := newRig(t, false, time.Hour)
	path := r.path("state/usage.json")
	count := func(u *Usage) error {
		u.Skills["k"] = UsageRecord{LoadCount: u.Skills["k"].LoadCount + 1}
		return nil
	}
	var editors sync.WaitGroup
	for range 10 {
		editors.Go(func() { _ = EditState(path, count) })
	}
	editors.Wait()
	if u, err := ReadState[Usage](path); err != nil || u.Skills["k"].LoadCount != 10 {
		t.Errorf("got %+v, %v", u, err)
	}
	r.write("state/usage.json", "{\n,")
	if err := EditState(path, count); err == nil || !strings.Contains(err.Error(), "usage.json:2:") {
		t.Errorf("got %v", err)
	}
}
