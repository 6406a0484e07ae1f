package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"lemon/internal/ai"
	"lemon/messages"
)

const localConfig = `[defaults]
model = "local:qwen3"

[providers.local]
base_url = "http://127.0.0.1:8080/v1"
api_key = "key-of-local"

[runtime.tools]
approval_mode = "write"
`

func TestNoFileMeansTheDefaults(t *testing.T) {
	got, want := newMachine(t, "").settings(), Default()
	want.Providers = map[string]Provider{}
	if !reflect.DeepEqual(got.Config, want) || got.Files != nil || got.Warnings != nil {
		t.Errorf("settings are %+v, want %+v", got, want)
	}
}

func TestAFileChangesOnlyWhatItNames(t *testing.T) {
	m := newMachine(t, `
runtime.retry = { max_retries = 0, base_delay_ms = "10" }
[gateway]
default_cwd = "~/code"
resume_within = "1d12h"
[limits]
backlog = 1_000
prompt_bytes = 2e6
[store]
keep_sessions = 0
[logging]
level = "WARNING"
file = "logs/lemon.log"
`)
	want := Default()
	want.Providers = map[string]Provider{}
	want.Runtime.Retry.MaxRetries, want.Runtime.Retry.BaseDelayMs = 0, 10
	want.Gateway.DefaultCwd, want.Gateway.ResumeWithin = m.path("code"), Duration(36*time.Hour)
	want.Limits.Backlog, want.Limits.PromptBytes = 1000, 2_000_000
	want.Logging = Logging{Level: "warn", File: m.path(".lemon/logs/lemon.log")}
	if got := m.settings().Config; !reflect.DeepEqual(got, want) {
		t.Errorf("settings are\n%+v, want\n%+v", got, want)
	}
}

func TestEachLayerOverridesThoseBeneath(t *testing.T) {
	m := newMachine(t, `defaults.model = "ollama:user"`)
	want := func(name string, environ ...string) {
		t.Helper()
		if got := m.model("", "", environ...).Name; got != name {
			t.Errorf("model is %q, want %q", got, name)
		}
		if got := m.settings(environ...).Defaults.Model; got != "ollama:"+name {
			t.Errorf("the model shown is %q, want ollama:%s", got, name)
		}
	}
	want("user")
	want("user", "LEMON_DEFAULT_MODEL=")
	m.write(projectFile, `defaults.model = "ollama:project"`)
	want("project")
	m.write(dotenvFile, "LEMON_DEFAULT_MODEL=ollama:dotenv")
	want("dotenv")
	want("process", "LEMON_DEFAULT_MODEL=ollama:process")

	if got, want := m.settings().Files, []string{m.path(userFile), m.path(dotenvFile), m.path(projectFile)}; !slices.Equal(got, want) {
		t.Errorf("files are %q, want %q", got, want)
	}
}

func TestVariablesAreCheckedLikeKeys(t *testing.T) {
	m := newMachine(t, "gateway.max_concurrent_runs = 2\ngateway.idle_timeout_ms = 5")
	got := m.settings("LEMON_GATEWAY_MAX_CONCURRENT_RUNS= 7 ", "LEMON_LOG_LEVEL=Debug", "LEMON_LOG_FILE=~/log")
	if got.Gateway.MaxConcurrentRuns != 7 || got.Gateway.IdleTimeoutMs != 5 || got.Logging != (Logging{"debug", m.path("log")}) {
		t.Errorf("settings are %+v and %+v", got.Gateway, got.Logging)
	}
	_, err := m.load("LEMON_GATEWAY_MAX_CONCURRENT_RUNS=many", "LEMON_LOG_LEVEL=debgu")
	wantError(t, err, messages.CodeInvalidConfig,
		`LEMON_GATEWAY_MAX_CONCURRENT_RUNS is "many"; it must be a whole number from 1 to 100000`, `did you mean "debug"?`)
}

func TestRetry(t *testing.T) {
	for text, want := range map[string]ai.Retry{
		"":                                 {Max: 3, BaseDelay: time.Second},
		"runtime.retry.enabled = false":    {Max: 0, BaseDelay: time.Second},
		"runtime.retry.base_delay_ms = 10": {Max: 3, BaseDelay: 10 * time.Millisecond},
	} {
		if got := newMachine(t, text).settings().Retry(); got != want {
			t.Errorf("%q gives %+v, want %+v", text, got, want)
		}
	}
}

func TestHome(t *testing.T) {
	cwd, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]string{
		"": "/home/ada/.lemon", "/srv/lemon/": "/srv/lemon", "~/state": "/home/ada/state", "state": filepath.Join(cwd, "state"),
	} {
		if got, err := Home(environment{"HOME": "/home/ada", "LEMON_HOME": value}.get); got != want || err != nil {
			t.Errorf("LEMON_HOME=%s gives %q (%v), want %q", value, got, err, want)
		}
	}
	_, err = Home(environment{}.get)
	wantError(t, err, messages.CodeInvalidConfig, "HOME is not set", "set LEMON_HOME")
}

func BenchmarkLoad(b *testing.B) {
	m := newMachine(b, localConfig)
	for b.Loop() {
		m.user()
	}
}
