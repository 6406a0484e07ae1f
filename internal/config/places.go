package config

import (
	"net/url"
	"path/filepath"
	"strings"
)

// Home returns the folder that the settings were read from.
func (s *Settings) Home() string { return filepath.Dir(s.userFile) }

// File returns the user's configuration file, which need not exist.
func (s *Settings) File() string { return s.userFile }

// AgentDir returns the folder of the global skills and the default workspace.
func (s *Settings) AgentDir() string {
	dir, err := expandTilde(s.env.get("LEMON_AGENT_DIR"), s.env["HOME"])
	switch {
	case dir == "" || err != nil:
		return filepath.Join(s.Home(), "agent")
	case filepath.IsAbs(dir):
		return filepath.Clean(dir)
	}
	return filepath.Join(s.Home(), dir)
}

// Workspace returns the folder of a profile's own files. It need not exist.
func (s *Settings) Workspace(profile string) string {
	if profile == "" || profile == defaultProfile {
		return filepath.Join(s.AgentDir(), "workspace")
	}
	return filepath.Join(s.Home(), "profiles", strings.ReplaceAll(url.PathEscape(profile), ".", "%2E"), "workspace")
}
