package config

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lemon/messages"
)

func TestCommandsGetNoKeysOrTokens(t *testing.T) {
	m := newMachine(t, `[providers]
a = { base_url = "http://ada@a", api_key = "key-in-the-file" }
b = { base_url = "http://b", api_key_secret = "B_SECRET" }
c = { base_url = "http://c", api_key = "none" }
`).write(dotenvFile, "FROM_DOTENV=1\nGROQ_API_KEY=key-in-dotenv")
	kept := []string{"PATH=/bin", "GITHUB_TOKEN=the-users-own", "LEMON_HOME=/srv", "OLLAMA_HOST=box", "USER=ada", "BROWSER=none", "EMPTY="}
	dropped := []string{
		"OPENAI_API_KEY=key-of-openai", "GOOGLE_API_KEY=short", "A_API_KEY=key-of-a", "B_SECRET=key-of-b",
		"LEMON_CONTROL_PLANE_OPERATOR_TOKEN=operator", "LEMON_SECRETS_MASTER_KEY=master",
		"XAI_BASE_URL=http://me:a-password@x", "COPY=key-in-the-file", "OTHER_COPY=key-in-dotenv",
	}
	settings := m.settings(slices.Concat(dropped, kept)...)
	if got, want := settings.CommandEnviron(), append([]string{"HOME=" + m.home}, kept...); !slices.Equal(got, want) {
		t.Errorf("environment is\n%q, want\n%q", got, want)
	}
	want := []string{"http://me:a-password@x", "key-in-the-file", "key-in-dotenv", "key-of-openai", "a-password", "key-of-a", "key-of-b", "operator"}
	if got := settings.Secrets(); !slices.Equal(got, want) {
		t.Errorf("secrets are %q, want %q", got, want)
	}
}

func TestAnEmptyEnvironmentIsNotNil(t *testing.T) {
	if user, err := Load(t.TempDir(), nil); err != nil || user.CommandEnviron() == nil {
		t.Errorf("a nil environment would hand a command every variable (%v)", err)
	}
}

func TestNothingShownHoldsAKey(t *testing.T) {
	settings := newMachine(t, `[providers]
a = { base_url = "https://me:hidden@a/v1?key=hidden", api_key = "hidden" }
b = { base_url = "https://hidden@b", api_key_secret = "B_SECRET" }
c = { base_url = "https://c", api_key_secret = "sk-hidden" }
d = { base_url = "https://d", api_key_secret = "0A1B2C3D4E5FHIDDEN6A7B8C9D" }
[gateway.telegram]
bot_token = "hidden"
`).write(dotenvFile, "B_SECRET=hidden").settings("OPENAI_API_KEY=hidden", "XAI_BASE_URL=me:hidden@x", "GROQ_BASE_URL=http://me:hid?den-hidden@x")
	text, err := settings.TOML()
	if err != nil {
		t.Fatal(err)
	}
	shown := []any{string(text), settings.Redacted(), settings.Warnings}
	for _, id := range []string{"c", "d", "xai", "groq"} {
		_, err := settings.Model(id+":m", "")
		wantError(t, err, messages.CodeNoModel)
		shown = append(shown, err)
	}
	all, err := json.Marshal(shown)
	if err != nil || strings.Contains(strings.ToLower(string(all)), "hidden") {
		t.Errorf("a key is shown (%v): %s", err, all)
	}
	for _, want := range []string{"api_key = 'REDACTED'", "api_key_secret = 'B_SECRET'", "https://REDACTED@a/v1?REDACTED"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
	if key := settings.Providers["a"].APIKey; key != "hidden" {
		t.Errorf("showing the settings changed a key to %q", key)
	}
}

func TestNoErrorHoldsAKey(t *testing.T) {
	for _, line := range []string{
		"api_key = 98765", "api_key = ['98765']", "api_key = sk-98765", "api_key = 98765abc", `api_key = "98765`,
		"api_key = 98765987659876598765987659876598765", "api_key = 98765e98765", "apikey = '98765'", "base_url = 'ftp://me:98765@a'",
	} {
		_, err := Load(newMachine(t, "[providers.a]\n"+line).path(dirName), nil)
		wantError(t, err, messages.CodeInvalidConfig)
		if _, message, _ := strings.Cut(err.Error(), "config.toml:2: "); message == "" || strings.Contains(message, "98765") {
			t.Errorf("%s gives: %v", line, err)
		}
	}
}

func TestShownSettingsLoadAgain(t *testing.T) {
	want := newMachine(t, "gateway.resume_within = '90s'\nstore.keep_sessions = '36h'\nruntime.retry.enabled = false\nprofiles.a.tool_policy.allow = []").settings()
	text, err := want.TOML()
	if err != nil {
		t.Fatal(err)
	}
	if got := newMachine(t, string(text)).settings(); !reflect.DeepEqual(got.Config, want.Config) {
		t.Errorf("settings are\n%+v, want\n%+v", got.Config, want.Config)
	}
}

func TestAProjectsPolicyIsShownApart(t *testing.T) {
	text, err := newMachine(t, "").write(projectFile, "profiles.default.tool_policy.deny = ['bash']").settings().TOML()
	if err != nil || !strings.Contains(string(text), "[profiles.default.project_tool_policy]\ndeny = ['bash']") {
		t.Errorf("shown (%v):\n%s", err, text)
	}
}
