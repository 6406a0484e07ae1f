package tools

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestSearchObeysGitignore(t *testing.T) {
	files := fileTree{
		".gitignore":        "# note\r\n*.log\r\n!keep.log\n/top\nbuild/\ngen/**\n!gen/kept\n{a,b}\n\\#hash\n[\n",
		".git/info/exclude": "private\n",
		"sub/.gitignore":    "!again.log\ndeep/x\n",
	}
	kept := []string{"a", "gen/kept", "keep.log", "nested/a.log", "sub/again.log", "sub/build", "sub/top"}
	for _, name := range append([]string{
		"a.log", "top", "build/a", "gen/a", "{a,b}", "#hash", "private", ".git/HEAD", "nested/.git", "sub/a.log", "sub/deep/x",
	}, kept...) {
		files[name] = "needle"
	}
	r := newFileRig(t, files)
	r.gives(findTool, fileArgs{"pattern": "*", "type": "file"}, strings.Join(kept, "\n")+"\n")
	r.gives(grepTool, fileArgs{"pattern": "needle"}, strings.Join(kept, ":1:needle\n")+":1:needle\n")
	r.gives(findTool, fileArgs{"pattern": "*", "path": "build"}, "build/a\n")
	r.gives(grepTool, fileArgs{"pattern": "needle", "path": "a.log"}, "a.log:1:needle\n")
	r.Cwd = r.path("sub")
	r.gives(findTool, fileArgs{"pattern": "*.log"}, "again.log\n")
}

func TestFindMatchesNamesAndPaths(t *testing.T) {
	r := newFileRig(t, fileTree{"a.go": "", "src/b.go": "", "src/x/c.ts": "", ".github/d.go": "", "src/loop": "-> ..", "odd\nname": ""})
	r.gives(findTool, fileArgs{"pattern": "*.go"}, "a.go\nsrc/b.go\n")
	r.gives(findTool, fileArgs{"pattern": "*.go", "hidden": true, "max_depth": 2}, ".github/d.go\na.go\nsrc/b.go\n")
	r.gives(findTool, fileArgs{"pattern": "*.go", "max_depth": 1}, "a.go\n")
	r.gives(findTool, fileArgs{"pattern": ".github/*"}, ".github/d.go\n")
	r.gives(findTool, fileArgs{"pattern": "./src/**/*.{go,ts}"}, "src/b.go\nsrc/x/c.ts\n")
	r.gives(findTool, fileArgs{"pattern": "x/*", "path": "src"}, "src/x/c.ts\n")
	r.gives(findTool, fileArgs{"pattern": "*", "type": "directory"}, "src/\nsrc/x/\n")
	r.gives(findTool, fileArgs{"pattern": "odd*"}, "\"odd\\nname\"\n")
	r.refuses(findTool, fileArgs{"pattern": "[a"}, "not a valid glob")
	r.refuses(findTool, fileArgs{"pattern": "*", "path": "missing"}, "look for it")
}

func TestLsShowsIgnoredFoldersWithoutEnteringThem(t *testing.T) {
	r := newFileRig(t, fileTree{".gitignore": "build", "build/a": "", "src/x/b": "12345", "src/x/link": "-> b"})
	r.gives(lsTool, fileArgs{}, "build/\nsrc/\n")
	r.gives(lsTool, fileArgs{"all": true}, ".gitignore\nbuild/\nsrc/\n")
	r.gives(lsTool, fileArgs{"recursive": true}, "build/\nsrc/\nsrc/x/\nsrc/x/b\nsrc/x/link\n")
	r.gives(lsTool, fileArgs{"max_depth": 2}, "build/\nsrc/\nsrc/x/\n")
	r.gives(lsTool, fileArgs{"path": "build", "max_entries": 1}, "a\n")
	if got := r.call(lsTool, fileArgs{"path": "src/x", "long": true}).Text; !regexp.MustCompile(`^-rw\S+ 5 \S+ \S+ b\nL.* link -> b\n$`).MatchString(got) {
		t.Errorf("got %q", got)
	}
}

func TestGrepOptions(t *testing.T) {
	r := newFileRig(t, fileTree{"a.go": "1\n2\nHit\n4\nHit\n6\n7\n8\nHit", "b.txt": "hit f(x)\r\n"})
	r.gives(grepTool, fileArgs{"pattern": "hit"}, "b.txt:1:hit f(x)\n")
	r.gives(grepTool, fileArgs{"pattern": `\)$`}, "b.txt:1:hit f(x)\n")
	r.gives(grepTool, fileArgs{"pattern": "F(", "literal": true, "case_sensitive": false}, "b.txt:1:hit f(x)\n")
	r.gives(grepTool, fileArgs{"pattern": "it", "glob": "*.go", "context_lines": 1},
		"a.go-2-2\na.go:3:Hit\na.go-4-4\na.go:5:Hit\na.go-6-6\na.go-8-8\na.go:9:Hit\n")
	r.gives(grepTool, fileArgs{"pattern": "z", "path": "a.go"}, "[No matches.]")
	r.refuses(grepTool, fileArgs{"pattern": "f("}, "set literal")
	r.refuses(grepTool, fileArgs{"pattern": "a\nb"}, "one line")
}

func TestSearchesAreBoundedAndSaySo(t *testing.T) {
	padding := strings.Repeat("語", 1000)
	r := newFileRig(t, fileTree{"many": strings.Repeat("hit\n", 10_000), "long": padding + "pin" + strings.Repeat(padding, 400) + "\npin"})
	for limit, want := range map[int]string{0: "Stopped at 100 results", 3: "Stopped at 3 results", 1e6: "Stopped at"} {
		got := r.call(grepTool, fileArgs{"pattern": "hit", "path": "many", "max_results": limit}).Text
		if !strings.Contains(got, want) || len(got) > maxInspectBytes+200 {
			t.Errorf("with a limit of %d, got %d bytes: %.100q", limit, len(got), got)
		}
	}
	r.gives(grepTool, fileArgs{"pattern": "pin"},
		"long:1:…"+strings.Repeat("語", 41)+"pin"+strings.Repeat("語", 124)+"…\nlong:2:pin\n[Lines searched only in their first MiB: 1.]")
	if got := r.call(lsTool, fileArgs{"max_entries": 1}).Text; !strings.HasPrefix(got, "long\n[Stopped at 1") {
		t.Errorf("got %q", got)
	}
}

func BenchmarkGrep(b *testing.B) {
	text := strings.Repeat("\tif err := step(ctx, value); err != nil {\n", 500)
	files := fileTree{".gitignore": "*.log\n/bin\n"}
	for i := range 200 {
		files[fmt.Sprintf("%d/%d.go", i%20, i)] = text
	}
	r := newFileRig(b, files)
	b.SetBytes(int64(200 * len(text)))
	for b.Loop() {
		r.gives(grepTool, fileArgs{"pattern": `func \w+`}, "[No matches.]")
	}
}
