package config

import (
	"cmp"
	"path/filepath"
)

// Skills is the [skills] table.
type Skills struct {
	SeedBuiltinSkills      bool     `toml:"seed_builtin_skills" doc:"Copy each built-in skill to the global folder, once."`
	HarnessGlobalSkillsDir string   `toml:"harness_global_skills_dir" is:"path" doc:"The folder of skills that other assistants share. Default: ~/.agents/skills."`
	PromptBytes            int      `toml:"prompt_bytes" min:"1000" max:"1000000" doc:"The size of the list of skills in the system prompt. Beyond it, a turn is shown those that are relevant."`
	RequireApproval        bool     `toml:"require_approval" doc:"Ask before a skill is installed, updated or removed. An audit's warnings are asked about regardless."`
	RegistryURL            string   `toml:"registry_url" is:"url" doc:"A registry of skills to search and install from. There is none unless it is set."`
	HermesRepo             string   `toml:"hermes_repo" is:"path" doc:"A checkout of Hermes that hermes: sources are read from, in place of GitHub."`
	GitHubURL              string   `toml:"github_url" is:"url" doc:"Where github: sources are cloned from."`
	GitHubAPIURL           string   `toml:"github_api_url" is:"url" doc:"Where GitHub is searched for skills."`
	AuditLLM               AuditLLM `toml:"audit_llm"`
	Curator                Curator  `toml:"curator"`
}

// AuditLLM is the [skills.audit_llm] table.
type AuditLLM struct {
	Enabled bool   `toml:"enabled" doc:"Have a model review each skill that is audited."`
	Model   string `toml:"model" is:"name" doc:"The model that reviews. Default: that of the default profile."`
}

func defaultSkills() Skills {
	return Skills{Curator: defaultCurator(), SeedBuiltinSkills: true, PromptBytes: 8000, RequireApproval: true, GitHubURL: "https://github.com", GitHubAPIURL: "https://api.github.com"}
}

// HarnessSkillsDir returns the folder that replaces ~/.agents/skills, or "".
func (s *Settings) HarnessSkillsDir() string {
	dir, err := expandTilde(cmp.Or(s.env.get("LEMON_HARNESS_SKILLS_DIR"), s.Skills.HarnessGlobalSkillsDir), s.env["HOME"])
	switch {
	case dir == "" || err != nil:
		return ""
	case filepath.IsAbs(dir):
		return filepath.Clean(dir)
	}
	return filepath.Join(s.Home(), dir)
}
