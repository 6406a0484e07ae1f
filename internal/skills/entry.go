package skills

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// The states of a skill. It has the first that applies.
const (
	Invalid              = "invalid"
	Hidden               = "hidden"
	PlatformIncompatible = "platform_incompatible"
	Blocked              = "blocked"
	NotReady             = "not_ready"
	Active               = "active"
)

const builtin = "builtin" // a source kind, and a level of trust

// Entry is a skill as it was found.
type Entry struct {
	// Key is the name of the skill's folder, and Path is the folder.
	Key string `json:"key"`
	Manifest
	Path string `json:"path"`
	// Scope is [Global] or [Project].
	Scope      string `json:"scope"`
	SourceKind string `json:"sourceKind"`
	TrustLevel string `json:"trustLevel"`
	State      string `json:"state"`
	// Reason says why the skill is not active.
	Reason      string       `json:"reason,omitempty"`
	Missing     Requirements `json:"missing"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	// ContentHash is the SHA-256 of the SKILL.md as it is now.
	ContentHash string `json:"contentHash,omitempty"`
	// Shadows lists the folders of the same key that this one wins over.
	Shadows []string `json:"shadows,omitempty"`
	// Lock is the skill's record, or empty.
	Lock LockRecord `json:"-"`
}

// Usable reports whether the model may be offered the skill.
func (e Entry) Usable() bool { return e.State == Active || e.State == NotReady }

func (m Manifest) runsHere() bool {
	return len(m.Platforms) == 0 || slices.Contains(m.Platforms, "any") || slices.Contains(m.Platforms, runtime.GOOS)
}

// Host is what requirements are checked against.
type Host struct {
	Getenv func(name string) string
	// HasTool reports whether the agent has a tool.
	HasTool func(name string) bool
}

func (h Host) hasProgram(name string) bool {
	isProgram := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	}
	if filepath.IsAbs(name) {
		return isProgram(name)
	}
	return slices.ContainsFunc(filepath.SplitList(h.Getenv("PATH")), func(dir string) bool {
		return filepath.IsAbs(dir) && isProgram(filepath.Join(dir, name))
	})
}

// checked returns the entry with its requirements checked now.
func (e Entry) checked(host Host, hasProgram func(string) bool) Entry {
	if !e.Usable() {
		return e
	}
	lacking := func(names []string, has func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(names), has)
	}
	e.Missing = Requirements{
		Bins:  lacking(e.Requires.Bins, hasProgram),
		Env:   lacking(e.Requires.Env, func(name string) bool { return host.Getenv(name) != "" }),
		Tools: lacking(e.Requires.Tools, func(name string) bool { return host.HasTool(name) || hasProgram(name) }),
	}
	if !slices.ContainsFunc(e.Requires.AnyBins, hasProgram) {
		e.Missing.AnyBins = e.Requires.AnyBins
	}
	e.State, e.Reason = Active, ""
	if missing := e.Missing.List(); len(missing) > 0 {
		e.State, e.Reason = NotReady, "needs "+strings.Join(missing, ", ")
	}
	return e
}
