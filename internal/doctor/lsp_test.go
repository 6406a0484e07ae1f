package doctor

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lemon/internal/backup"
	"lemon/internal/config"
	"lemon/internal/lsp"
)

func TestWithNoLanguageServerTheHintHasTheCommandsThatInstallOne(t *testing.T) {
	t.Setenv("PATH", "")
	home, environ := t.TempDir(), []string{"HOME=" + t.TempDir()}
	user, err := config.Load(home, environ)
	if err != nil {
		t.Fatal(err)
	}
	findings := Examine(t.Context(), Subject{Home: home, Cwd: t.TempDir(), Environ: environ, Backups: backup.Home{Dir: home}}).Findings
	hint := findings[slices.IndexFunc(findings, func(f Finding) bool { return f.Check == "lsp" })].Fix
	for _, server := range lsp.Survey(&user.Settings) {
		if !slices.Contains([]string{"gopls", "typescript", "pyright", "clangd"}, server.ID) {
			continue
		}
		if _, command, found := strings.Cut(fmt.Sprint(server.Problem), "get it with "); !found || !strings.Contains(hint, command) {
			t.Errorf("of %s, Lemon says %q, and the hint is %q", server.ID, server.Problem, hint)
		}
	}
}
