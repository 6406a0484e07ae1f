package doctor

import (
	"context"
	"strings"

	"lemon/internal/lsp"
)

// lspHint installs each server that is on by default.
const lspHint = "install one: `go install golang.org/x/tools/gopls@latest` for Go, `npm install -g pyright` for Python, " +
	"`npm install -g typescript typescript-language-server` for TypeScript, or `apt install clangd` for C and C++"

// checkLSP warns only of a server that the user has asked for.
func (e *exam) checkLSP(context.Context) {
	if !e.user.Runtime.Tools.LSP.Enabled {
		e.optional("language servers are turned off", "`lemon config set runtime.tools.lsp.enabled true`")
		return
	}
	var usable []string
	for _, s := range lsp.Survey(&e.user.Settings) {
		switch {
		case s.Problem == nil:
			usable = append(usable, s.ID)
		case s.Wanted:
			e.relay(Warning, s.Problem.Error(), "mend [runtime.tools.lsp.servers] in "+e.user.File())
		case s.Installed:
			e.relay(OK, s.Problem.Error(), "")
		}
	}
	if len(usable) > 0 {
		e.add(OK, strings.Join(usable, ", "), "")
	} else {
		e.optional("no language server can be used, so the lsp tools are not offered", lspHint)
	}
}
