package tools

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestPlainCommandsAreListed(t *testing.T) {
	for script, want := range map[string][][]string{
		"go test ./... 2>&1 | tail -5":     {{"go", "test", "./..."}, {"tail", "-5"}},
		"a && b || c; d\ne # f":            {{"a"}, {"b"}, {"c"}, {"d"}, {"e"}},
		`git commit -m 'a; $b' -m "c \"d"`: {{"git", "commit", "-m", "a; $b", "-m", `c "d`}},
		`grep "a\|b*" c\ d ''`:             {{"grep", `a\|b*`, "c d", ""}},
		"git diff HEAD~1 --stat=5":         {{"git", "diff", "HEAD~1", "--stat=5"}},
		"cat lemon/a lemonade lemon.go":    {{"cat", "lemon/a", "lemonade", "lemon.go"}},
	} {
		if got := plainCommands(script); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestOtherCommandsAreNotPlain(t *testing.T) {
	for kind, scripts := range map[string][]string{
		"substitution": {"a $(b)", "a `b`", `a "$(b)"`, "a <(b)", "a $((1))"},
		"expansion":    {"a $B", `a "${B}"`, "a *", "a b?", "a [b]", "a {b,c}", "a ~", "a b=~", `a $'\n'`, `a $"b"`, "a @(b)"},
		"redirection":  {"a > b", "a >> b", "a < b", "a &> b", "a >&b", "a 3>&1", "a {b}>&1", "a <<< b", "a <<E\nE", "a | b > c", ">&2"},
		"assignment":   {"A=b c", "A=b", "export A=b", "printf -v PATH a", "test -v 'a[b]'"},
		"control":      {"a &", "! a", "(a)", "{ a; }", "a |& b", "time a", "a() { b; }", "if a; then b; fi", "[[ a ]]"},
		"Lemon":        {"lemon run", "a && bin/lemon", "env le'mon'", `l\emon`, "LEMON", "sh -c 'a;lemon run'", "a --exec=lemon"},
		"in doubt":     {"a\r#; b", "a # \\\nb", "a 'b", "a \\", "# a", strings.Repeat("(", 1<<20)},
	} {
		for _, script := range scripts {
			if got := plainCommands(script); got != nil {
				t.Errorf("%s: %.40q gave %q", kind, script, got)
			}
		}
	}
}

func TestPlainWordsAreWhatTheShellsPass(t *testing.T) {
	pieces := strings.Split(`a,b,1, , ,',',",",\,\,$,#,~,=,:,!,*,},],%,-,é,2>&1,	`, ",")
	random := rand.New(rand.NewPCG(1, 2))
	var scripts, want []string
	for len(scripts) < 3000 {
		script := "show "
		for range 1 + random.IntN(9) {
			script += pieces[random.IntN(len(pieces))]
		}
		if commands := plainCommands(script); commands != nil {
			scripts, want = append(scripts, script), append(want, strings.Join(commands[0][1:], "|"))
		}
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a"), []byte(`show() { IFS='|'; printf '%s\n' "$*"; }`+"\n"+strings.Join(scripts, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, shell := range []string{"bash", "sh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			command := exec.Command(shell, "a")
			command.Dir = dir
			output, err := command.CombinedOutput()
			got := strings.Split(string(output), "\n")
			for i := range min(len(got), len(want)) {
				if got[i] != want[i] {
					t.Fatalf("%s passes %q, not %q", scripts[i], got[i], want[i])
				}
			}
			if err != nil || len(got) != len(want)+1 {
				t.Errorf("%d lines for %d commands: %v", len(got)-1, len(want), err)
			}
		})
	}
}
