// Package author writes and curates skills: the skill_manage tool, pins and
// archives, the curator, and drafts that wait for a person to publish them.
//
// Whatever it writes is audited in a hidden copy first and then put in place by
// one rename, so a crash leaves the old or the new, and never what was blocked.
// It works on files alone, and any number of processes may do so at once.
package author

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lemon/internal/config"
	"lemon/internal/skills"
	"lemon/internal/skills/audit"
	"lemon/messages"
)

// Workshop is where skills are written: the global scope, and one project's.
type Workshop struct {
	Places  skills.Places
	Auditor audit.Auditor
	// AgentID is the profile at work, or "" for a person.
	AgentID string
}

// In returns the workshop of a run or a command in cwd.
func In(settings *config.Settings, cwd string) Workshop {
	return Workshop{Places: skills.PlacesOf(settings, cwd), Auditor: audit.Auditor{Settings: settings}}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// checkKey keeps a key to one plain name within its folder.
func checkKey(key string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyz0123456789"
	if key == "" || len(key) > 64 || strings.Trim(key, alphanumeric+"._-") != "" || !strings.Contains(alphanumeric, key[:1]) {
		return messages.Errorf(messages.CodeUsage, "the name %.80q is refused; use at most 64 of a-z, 0-9, '.', '_' and '-', starting with a letter or digit", key)
	}
	return nil
}

// refuseLinks fails if dir is a link. A project is not trusted to have links
// above it either, since they could aim a write anywhere.
func refuseLinks(scope skills.Scope, dir string) error {
	paths := []string{dir}
	if scope.Name == skills.Project {
		paths = append(paths, filepath.Dir(dir), scope.State)
	}
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return messages.Errorf(messages.CodeConflict, "%s is a symbolic link, which skills are not written through; replace it with a folder", path)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
