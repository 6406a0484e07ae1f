package driver

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lemon/internal/config"
	"lemon/internal/fresh"
)

// freshFor is how long a lookup is trusted: a program that is installed meanwhile is found after it.
const freshFor = 5 * time.Second

var lookups fresh.Cache[lookup, string]

type lookup struct{ search, name string }

// Installed returns the path of the first of some programs that is on the node's PATH,
// or "". A name with a slash is a path. It is cheap enough for every turn.
func Installed(settings *config.Settings, names ...string) string {
	search := settings.Getenv("PATH")
	for _, name := range names {
		at := lookup{search, name}
		if path := lookups.Within(freshFor, at, at.look); path != "" {
			return path
		}
	}
	return ""
}

// look passes over a relative folder, which could be a project's.
func (l lookup) look() string {
	if strings.Contains(l.name, "/") {
		path, _ := exec.LookPath(l.name)
		return path
	}
	for _, dir := range filepath.SplitList(l.search) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, l.name)); err == nil {
			return path
		}
	}
	return ""
}

// Environ is what a driver's program inherits: what a command does, less Lemon's own variables.
func (h Host) Environ() []string {
	user := h.Config.Latest()
	return slices.DeleteFunc(slices.Clone(user.CommandEnviron()), func(variable string) bool { return strings.HasPrefix(variable, "LEMON_") })
}
