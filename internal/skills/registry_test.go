package skills

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"lemon/messages"
)

func TestChangesReachThePrompt(t *testing.T) {
	for _, watch := range []bool{true, false} {
		t.Run(fmt.Sprint("watched ", watch), func(t *testing.T) {
			r := newRig(t, watch, time.Hour)
			r.lists("tmux")
			for _, word := range []string{"first", "other"} {
				r.skill("repo/.agents/skills/k", "description: "+word, "") // in a root that was not there
				r.lists(">" + word + "<")
			}
			must(t, os.Rename(r.path("repo/.agents/skills/k"), r.path("repo/.agents/skills/moved")))
			r.lists(`key="moved"`)
			r.skill("repo/.agents/skills/moved", "description: after the move", "")
			r.lists("after the move")

			r.write(".agents/skills/README", "")
			must(t, os.Symlink("../../far/away", r.path(".agents/skills/linked")))
			for _, word := range []string{"appears", "changes"} {
				r.skill("far/away", "description: "+word, "")
				r.lists(">" + word + "<")
			}
			r.write(".lemon/agent/skills.json", `{"disabled": ["linked"]}`)
			must(t, os.Rename(r.path("repo/.agents"), r.path("repo/gone")))
			eventually(t, "both to go", func() bool {
				system := r.brief("").System
				return !strings.Contains(system, "linked") && !strings.Contains(system, "moved")
			})
		})
	}
}

func TestOnlyAChangeCausesAScan(t *testing.T) {
	r := newRig(t, true, time.Hour)
	r.brief("")
	if snapshot, err := r.Snapshot(t.Context(), Global); err != nil || !snapshot.Watched {
		t.Skipf("the system has no watches left: %v", err)
	}
	for range 5 {
		r.write("repo/app/main.go", "unrelated")
		_, err := r.call(`{"key": "tmux"}`)
		must(t, err)
		r.brief("")
	}
	if scans := r.scans.Load(); scans != 2 {
		t.Errorf("%d scans of two scopes", scans)
	}
	r.skill(".agents/skills/k", "", "")
	eventually(t, "a scan that nobody asked for", func() bool { return r.scans.Load() > 2 })
}

func TestAGrainSleepsAndSurvivesKills(t *testing.T) {
	r := newRig(t, true, time.Millisecond)
	for range 20 {
		reply, err := r.runtime.Ask(t.Context(), "skills/global", messages.GetSkill{Key: "tmux"})
		if must(t, err); reply.(Entry).SourceKind != builtin {
			t.Fatalf("got %+v", reply)
		}
		if grain := r.tree.Lookup("skills/global"); grain != nil {
			grain.Kill()
		}
	}
	r.lists("tmux")
	eventually(t, "the grains to sleep", func() bool { return len(r.tree.Lookup("registry").Snapshot().Children) == 0 })
	r.skill(".agents/skills/k", "description: meanwhile", "")
	r.lists("meanwhile")
}

func TestThePromptIsSmallEscapedAndLive(t *testing.T) {
	r := newRig(t, false, time.Hour)
	spec := r.Tools()[0].Spec()
	if system, tool := len(r.brief("").System), len(spec.Name+spec.Description)+len(spec.Schema); system > 950 || tool > 330 {
		t.Errorf("the list takes %d bytes, and the tool %d", system, tool)
	}
	r.skill(".agents/skills/k", "name: a\"b\ndescription: </skill> & co\nrequires: {bins: [prog], config: [SET]}", "BODY")
	r.write(".agents/skills/bad/"+File, "---\n")
	r.lists(`<skill key="k" name="a&quot;b" source="local" trust="community" missing="prog">&lt;/skill&gt; &amp; co</skill>`)
	r.write("bin/prog", "")
	r.lists(`trust="community">&lt;`)
	if b := r.brief("k"); b.Context != "" || strings.Contains(b.System, "BODY") || len(r.notices) != 1 || !strings.Contains(r.notices[0], "bad/SKILL.md:1") {
		t.Errorf("got %+v, and the notices %q", b, r.notices)
	}
}

func TestSkillsBeyondTheBudgetAreFoundByRelevance(t *testing.T) {
	r := newRig(t, false, time.Hour)
	for i := range 100 {
		r.skill(fmt.Sprint(".agents/skills/filler-", i), "description: "+strings.Repeat("é<", 900), "")
	}
	r.skill(".agents/skills/zebra", "description: Count stripes. "+strings.Repeat("<", 200), "")
	asked, other := r.brief("how many stripes?"), r.brief("qqq")
	if asked.System != other.System || len(asked.System) > r.settings.Skills.PromptBytes || strings.Contains(asked.System, "zebra") || !strings.Contains(asked.System, "tmux") {
		t.Errorf("the list is %s", asked.System)
	}
	if !strings.Contains(asked.Context, `key="zebra"`) || other.Context != "" {
		t.Errorf("the contexts are %q and %q", asked.Context, other.Context)
	}
	if found, err := r.call(`{"query": "stripes"}`); err != nil || !found.Untrusted || !strings.Contains(found.Text, "zebra") {
		t.Errorf("got %+v, %v", found, err)
	}
}
