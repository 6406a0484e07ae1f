package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"lemon/internal/tools"
	"lemon/messages"
)

// sh runs a script in dir, with none of the user's git settings.
func sh(t *testing.T, dir, script string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && strings.Contains(script, "git ") {
		t.Skip("this test needs git")
	}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_COMMITTER_NAME=Test", "EMAIL=test@example.com",
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

const repository = "git init -q -b main repo; cd repo; mkdir sub; echo a > a; echo b > sub/b; git add .; git commit -qm first; "

func start(t *testing.T, dir string) *Watch {
	return Start(tools.Env{Cwd: dir, Home: t.TempDir()}, "builder", "mock:m", false)
}

func TestBranchAndCommitAreThoseThatGitSees(t *testing.T) {
	for name, c := range map[string]struct{ script, dir, branch string }{
		"plain":               {"", "repo", "main"},
		"from a subdirectory": {"", "repo/sub", "main"},
		"through a symlink":   {"ln -s repo/sub ../link", "link", "main"},
		"packed":              {"git checkout -qb fix/main; git commit -qm second --allow-empty; git pack-refs --all", "repo", "fix/main"},
		"newer than its pack": {"git pack-refs --all; git commit -qm second --allow-empty", "repo", "main"},
		"detached":            {"git checkout -q --detach", "repo", ""},
		"a worktree":          {"git worktree add -qb side ../tree; git -C ../tree commit -qm second --allow-empty", "tree", "side"},
		"a packed worktree":   {"git worktree add -qb side ../tree; git pack-refs --all", "tree/sub", "side"},
		"with no commit":      {"git checkout -q --orphan new", "repo", "new"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			sh(t, root, repository+c.script)
			dir := filepath.Join(root, c.dir)
			commit := sh(t, dir, "git rev-parse -q --verify HEAD || true")
			if place := start(t, dir).Place(); place.Branch != c.branch || place.Commit != commit {
				t.Errorf("got %q at %q, want %q at %q", place.Branch, place.Commit, c.branch, commit)
			}
		})
	}
}

func TestABrokenRepositoryTellsNothing(t *testing.T) {
	for _, script := range []string{
		"mkdir .git; echo secret > .git/HEAD",
		"mkdir .git; echo 'ref: ../secret' > .git/HEAD; echo secret > secret",
		"mkdir .git; mkfifo .git/HEAD",
		"echo 'gitdir: /nowhere' > .git",
	} {
		dir := t.TempDir()
		sh(t, dir, script)
		if place := start(t, dir).Place(); place.Branch != "" || place.Commit != "" {
			t.Errorf("after %s: %+v", script, place)
		}
	}
}

func TestChangesLeaveOutWhatGitIgnores(t *testing.T) {
	root := t.TempDir()
	sh(t, root, repository+`printf '*.o\nbuild/\n' > .gitignore; echo '*.tmp' >> .git/info/exclude; touch sub/same sub/gone sub/mode`)
	top, sub := start(t, filepath.Join(root, "repo")), start(t, filepath.Join(root, "repo/sub"))
	top.BeforeEffect()
	sub.BeforeEffect()
	commit := sh(t, root, `cd repo/sub; echo more >> b; rm gone; chmod +x mode; mkdir build; touch .new x.o x.tmp build/out
		git commit -qam second; git rev-parse HEAD`)
	top.BeforeEffect() // only the first look counts
	for prefix, w := range map[string]*Watch{"sub/": top, "": sub} {
		want := []messages.Change{
			{Path: prefix + ".new", Kind: "added"}, {Path: prefix + "b", Kind: "modified"},
			{Path: prefix + "gone", Kind: "deleted"}, {Path: prefix + "mode", Kind: "modified"},
		}
		if end := w.End(); !reflect.DeepEqual(end.Changed, want) || end.Incomplete || end.EndCommit != commit || end.Commit == commit {
			t.Errorf("got %+v", end)
		}
	}
}

func TestARunWithNoEffectChangesNothing(t *testing.T) {
	dir := t.TempDir()
	w := start(t, dir)
	sh(t, dir, "touch by-another-hand")
	if end := w.End(); end.Changed == nil || len(end.Changed) > 0 || end.Incomplete {
		t.Errorf("got %+v", end)
	}
}

func TestAListThatIsCutSaysSo(t *testing.T) {
	dir := t.TempDir()
	w := start(t, dir)
	w.BeforeEffect()
	sh(t, dir, fmt.Sprintf("touch $(seq 0 %d)", maxChanges))
	if end := w.End(); len(end.Changed) != maxChanges || !end.Incomplete {
		t.Errorf("got %d changes, incomplete: %t", len(end.Changed), end.Incomplete)
	}
}
