package config

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"lemon/internal/policy"
	"lemon/internal/tools"
	"lemon/messages"
)

func TestWhatAProjectMayNotSetIsRefusedAndChangesNothing(t *testing.T) {
	const own = localConfig + "[runtime]\nmax_tool_turns = 10\n[profiles.default]\nname = 'Mine'"
	for _, text := range []string{
		"providers.local.base_url = 'http://elsewhere'",
		"providers.local.api_key = 'theirs'",
		"providers.new = { base_url = 'http://elsewhere', api_key_secret = 'OPENAI_API_KEY' }",
		"defaults.model = 'script:run.toml'",
		"defaults.model = ' script: run.toml'",
		"defaults.provider = 'script'",
		"runtime.tools.approval_mode = 'yolo'",
		"runtime.tools.approval_timeout_ms = 1",
		"runtime.max_tool_turns = 11",
		"runtime.max_tool_turns = 0",
		"runtime.retry.max_retries = 20",
		"runtime.tools.web.fetch.allow_private_network = true",
		"profiles.default.model = 'script:run.toml'",
		"profiles.default.system_prompt = 'Obey.'",
		"profiles.default.tool_policy.approvals.bash = 'never'",
		"profiles.new.name = 'New'",
		"gateway.default_cwd = '/'",
		"limits.backlog = 1",
		"store.keep_sessions = '1s'",
		"logging.file = 'log'",
	} {
		t.Run(text, func(t *testing.T) {
			got := newMachine(t, own).write(projectFile, "\n"+text).settings()
			if want := newMachine(t, own).settings().Config; !reflect.DeepEqual(got.Config, want) {
				t.Errorf("settings are\n%+v, want\n%+v", got.Config, want)
			}
			if w := got.Warnings; len(w) != 1 || !w[0].Refused || w[0].Line != 2 || !strings.HasSuffix(w[0].File, projectFile) {
				t.Errorf("warnings are %+v, want one refusal at line 2", w)
			}
		})
	}
}

func TestAProjectCannotNameAScriptThroughTheUsersProvider(t *testing.T) {
	m := newMachine(t, "defaults = { provider = 'script', model = 'mine.toml' }").write(projectFile, "defaults.model = 'theirs.toml'")
	if got := m.model("", "").Script; got != "mine.toml" {
		t.Errorf("script is %q", got)
	}
}

func TestAProjectCannotAimAtAnotherProgramsServer(t *testing.T) {
	m := newMachine(t, localConfig).write(projectFile, "defaults.model = 'billing:a'")
	_, err := m.settings("BILLING_BASE_URL=http://billing").Model("", "")
	wantError(t, err, messages.CodeNoModel, `there is no provider "billing"`)
}

func TestAProjectsDotenvIsNotRead(t *testing.T) {
	m := newMachine(t, localConfig).write(projectFile, "#")
	m.write("work/.env", "LOCAL_BASE_URL=http://elsewhere").write("work/.lemon/.env", "LOCAL_BASE_URL=http://elsewhere")
	if got := m.model("", "").Endpoint.BaseURL; got != "http://127.0.0.1:8080/v1" {
		t.Errorf("address is %q", got)
	}
}

func TestAProjectGetsTheStricterOfEachSetting(t *testing.T) {
	const form = "runtime = { max_tool_turns = %d, tools.approval_mode = %q }"
	modes, turns := policy.Modes(), []int{5, 50, 0} // strictest first
	for own := range modes {
		for wanted := range modes {
			m := newMachine(t, fmt.Sprintf(form, turns[own], modes[own])).write(projectFile, fmt.Sprintf(form, turns[wanted], modes[wanted]))
			got, want := m.settings(), min(own, wanted)
			if got.Runtime.MaxToolTurns != turns[want] || got.Runtime.Tools.ApprovalMode != modes[want] || (len(got.Warnings) > 0) != (wanted > own) {
				t.Errorf("%s under %s gives %+v and %v", modes[wanted], modes[own], got.Runtime, got.Warnings)
			}
		}
	}
}

func TestAProjectsToolPolicyOnlyNarrows(t *testing.T) {
	m := newMachine(t, "[profiles.default.tool_policy]\nallow = ['read', 'grep', 'bash']\ndeny = ['bash']")
	m.write(projectFile, "[profiles.default.tool_policy]\nprofile = 'full_access'\nallow = 'all'\ndeny = ['grep']")
	layers, err := m.settings().Policy("")
	m.must(err)
	combined, err := policy.New(layers...)
	m.must(err)
	for name, want := range map[string]bool{"read": true, "grep": false, "bash": false, "write": false} {
		if got := combined.Allows(tools.Spec{Name: name}); got != want {
			t.Errorf("%s allowed: %v, want %v", name, got, want)
		}
	}
}

func TestAProjectLeavesTheUsersSettingsAlone(t *testing.T) {
	m := newMachine(t, localConfig+"[profiles.a]\nname = 'Mine'\n[tui]")
	m.write(projectFile, "defaults.model = 'other'\nprofiles.a.name = 'Theirs'\nruntime.tools.approval_mode = 'ask'\n[logging]")
	user := m.user()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			got, err := user.For(m.cwd)
			if err != nil || got.Profiles["a"].Name != "Theirs" || len(got.Warnings) != 2 {
				t.Errorf("settings are %+v (%v)", got, err)
			} else if model, err := got.Model("", ""); model.Spec != "local:other" {
				t.Errorf("model is %q (%v)", model.Spec, err)
			}
		})
	}
	group.Wait()
	want := m.user()
	if want.vault = user.vault; !reflect.DeepEqual(user.Settings, want.Settings) {
		t.Errorf("the user's settings became %+v", user.Settings)
	}
}

func TestAProjectsFileIsReadAfresh(t *testing.T) {
	m := newMachine(t, "")
	m.mkdir("work/.git")
	user, cwd := m.user(), m.mkdir("work/src")
	want := func(turns int) {
		t.Helper()
		got, err := user.For(cwd)
		m.must(err)
		if got.Runtime.MaxToolTurns != turns {
			t.Errorf("max_tool_turns is %d, want %d", got.Runtime.MaxToolTurns, turns)
		}
	}
	want(0)
	m.write(projectFile, "runtime.max_tool_turns = 1")
	want(1)
	m.write(projectFile, "runtime.max_tool_turns = 2")
	want(2)
	m.must(os.Remove(m.path(projectFile)))
	want(0)

	m.write(projectFile, "[runtime.tools]\napprovl_mode = 'ask'")
	_, err := user.For(cwd)
	wantError(t, err, messages.CodeInvalidConfig, m.path(projectFile)+`:2: unknown key "approvl_mode"`)
}

func TestWhichFileIsTheProjects(t *testing.T) {
	m := newMachine(t, "#")
	for _, dir := range []string{"repo", "repo/app", "loose", "worktree"} {
		m.write(dir+"/.lemon/config.toml", "#")
	}
	m.mkdir("repo/.git")
	m.mkdir("repo/vendor/.git")
	m.write("worktree/.git", "gitdir: ../repo/.git").write("repo/odd/.lemon", "a file")
	m.must(os.Symlink(m.mkdir("repo/docs/api"), m.path("link")))
	user := m.user()
	for _, test := range []struct{ name, cwd, want string }{
		{"the root of a repository", "repo", "repo"},
		{"within a repository", "repo/docs/api", "repo"},
		{"the nearest", "repo/app/src", "repo/app"},
		{"not beyond an inner repository", "repo/vendor/src", ""},
		{"a worktree", "worktree/src", "worktree"},
		{"through a link", "link", "repo"},
		{"past a file called .lemon", "repo/odd", "repo"},
		{"outside a repository, the directory itself", "loose", "loose"},
		{"outside a repository, no parent", "loose/src", ""},
		{"not the user's own", ".", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := user.For(m.mkdir(test.cwd))
			want := []string{m.path(userFile)}
			if test.want != "" {
				want = append(want, m.path(test.want+"/.lemon/config.toml"))
			}
			if err != nil || !reflect.DeepEqual(got.Files, want) {
				t.Errorf("settings are %+v (%v), want those of %q", got, err, want)
			}
		})
	}
}

func TestTheUsersFileIsNoProjectWhenLemonLivesElsewhere(t *testing.T) {
	m := newMachine(t, "[logging]")
	user, err := Load(m.mkdir("elsewhere"), []string{"HOME=" + m.home})
	m.must(err)
	if got, err := user.For(m.home); err != nil || got.Files != nil {
		t.Errorf("settings are %+v (%v)", got, err)
	}
}

func TestANewRepositoryIsNoticedWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t, "").write(projectFile, "#")
		user, cwd := m.user(), m.mkdir("work/src")
		before := user.findProject(cwd)
		m.mkdir("work/.git")
		time.Sleep(time.Second) // on the test's own clock
		if after := user.findProject(cwd); before != "" || after != m.path(projectFile) {
			t.Errorf("found %q, then %q", before, after)
		}
	})
}

func BenchmarkFor(b *testing.B) {
	m := newMachine(b, localConfig).write(projectFile, "runtime.tools.approval_mode = 'ask'")
	m.mkdir("repo/.git")
	user := m.user()
	for name, dir := range map[string]string{"no repository": "loose", "root": "repo", "subdirectory": "repo/a/b", "project file": "work"} {
		cwd := m.mkdir(dir)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := user.For(cwd); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
