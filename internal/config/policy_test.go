package config

import (
	"reflect"
	"testing"

	"lemon/messages"
)

func TestAProfilesPolicyIsALayerAfterTheMode(t *testing.T) {
	for _, test := range []struct {
		name, text string
		want       []messages.ToolPolicy
	}{
		{"nothing", "", nil},
		{"all", "allow = 'all'", nil},
		{"all in a list", "allow = ['all']", nil},
		{"no tool at all", "allow = []", []messages.ToolPolicy{{Allow: []string{}}}},
		{"a set of tools", "profile = 'read_only'\nallow = ['read']", []messages.ToolPolicy{{Profile: "read_only", Allow: []string{"read"}}}},
		{"blocked_tools", "deny = ['bash']\nblocked_tools = ['write']", []messages.ToolPolicy{{Deny: []string{"bash", "write"}}}},
		{"approvals", "approvals = { read = 'always', bash = 'never' }", []messages.ToolPolicy{{RequireApproval: []string{"read"}}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := newMachine(t, "[profiles.default.tool_policy]\n"+test.text).settings().Policy("")
			if want := append([]messages.ToolPolicy{{ApprovalMode: "ask"}}, test.want...); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("layers are %#v (%v), want %#v", got, err, want)
			}
		})
	}
}

func TestAnUnknownProfileIsRefused(t *testing.T) {
	settings := newMachine(t, localConfig+"[profiles.review]").settings()
	_, err := settings.Policy("revew")
	wantError(t, err, messages.CodeInvalidConfig, `no profile "revew"`, `did you mean "review"?`)
	_, err = settings.Model("", "other")
	wantError(t, err, messages.CodeInvalidConfig, "use one of: default, review")
}
