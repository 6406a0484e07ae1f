package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"lemon/internal/suggest"
	"lemon/messages"
)

// defaultProfile governs runs that name none. It exists even if no file has it.
const defaultProfile = "default"

// policyAliases are upstream's other spellings of deny and require_approval.
var policyAliases = []string{"blocked_tools", "approvals"}

// Policy returns the layers that govern a profile's tools: the approval mode,
// the user's policy for the profile, then the project's. "" means the default
// profile. The caller must not change the lists in the layers.
func (s *Settings) Policy(profile string) ([]messages.ToolPolicy, error) {
	id := cmp.Or(profile, defaultProfile)
	chosen, err := s.profile(id)
	if err != nil {
		return nil, err
	}
	layers := []messages.ToolPolicy{{ApprovalMode: s.Runtime.Tools.ApprovalMode}}
	for _, p := range []ToolPolicy{chosen.ToolPolicy, s.projectPolicies[id]} {
		if !p.isZero() {
			layers = append(layers, messages.ToolPolicy{Profile: p.Profile, Allow: p.Allow, Deny: p.Deny, RequireApproval: p.RequireApproval})
		}
	}
	return layers, nil
}

// ProfileOf returns the profile of a run: the one that it names, or else the one
// in a session key such as agent:research:main, or else the default.
func (s *Settings) ProfileOf(named, sessionKey string) string {
	if rest, keyed := strings.CutPrefix(sessionKey, "agent:"); keyed && named == "" {
		named, _, _ = strings.Cut(rest, ":")
	}
	return cmp.Or(named, defaultProfile)
}

func (s *Settings) profile(id string) (Profile, error) {
	if s.hasProfile(id) {
		return s.Profiles[id], nil
	}
	ids := slices.AppendSeq([]string{defaultProfile}, maps.Keys(s.Profiles))
	slices.Sort(ids)
	return Profile{}, invalid("there is no profile %q in %s; %s", id, s.userFile, suggest.Hint(id, slices.Compact(ids)))
}

func (s *Settings) hasProfile(id string) bool {
	_, found := s.Profiles[id]
	return found || id == defaultProfile
}

func (p ToolPolicy) isZero() bool {
	return p.Profile == "" && p.Allow == nil && len(p.Deny) == 0 && len(p.RequireApproval) == 0
}

// foldPolicyAliases rewrites the aliases in a tool_policy table as the keys
// they stand for. Ignoring them would widen what the user allowed.
func (c *checker) foldPolicyAliases(path keyPath, values table) {
	extend := func(name string, tools []string) {
		existing, _ := values[name].([]string)
		values[name] = append(existing, tools...)
	}
	if value, found := values["blocked_tools"]; found {
		tools, err := toToolNames(value, false)
		if at := path.child("blocked_tools"); err != nil {
			c.fail(at, "%s %v", at.key(), err)
		}
		extend("deny", tools)
	}
	if value, found := values["approvals"]; found {
		extend("require_approval", c.alwaysApproved(path.child("approvals"), value))
	}
}

// alwaysApproved returns the tools that an approvals table marks "always".
func (c *checker) alwaysApproved(path keyPath, value any) []string {
	rules, ok := value.(table)
	if !ok {
		c.fail(path, "%s %v", path.key(), mustBe(`a table, such as { bash = "always" }`, value))
	}
	var tools []string
	for _, tool := range slices.Sorted(maps.Keys(rules)) {
		switch at := path.child(tool); rules[tool] {
		case "always":
			tools = append(tools, tool)
		case "never":
			c.warn(at, c.untrusted, `%s is "never", which has no effect: a policy cannot waive what approval_mode asks for`, at.key())
		default:
			c.fail(at, "%s %v", at.key(), mustBe(`"always" or "never"`, rules[tool]))
		}
	}
	return tools
}
