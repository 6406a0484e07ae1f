package config

import (
	"strings"
	"testing"
	"time"

	"lemon/internal/ai"
	"lemon/internal/ai/aitest"
	"lemon/internal/catalog"
	"lemon/messages"
)

func TestAKeyVariableAloneGivesAModel(t *testing.T) {
	m, seen := newMachine(t, ""), map[string]bool{}
	for _, p := range presets {
		if !p.hosted() {
			continue
		}
		if _, listed := catalog.Find(p.id, p.model); !listed {
			t.Errorf("the catalogue lacks the usual model of %s", p.id)
		}
		for _, variable := range p.keyVariables() {
			if seen[variable] {
				continue
			}
			seen[variable] = true
			model := m.model("", "", variable+"=the-key\n", "AZURE_OPENAI_RESOURCE_NAME=mine")
			if e := model.Endpoint; model.Spec != p.id+":"+p.model || e.APIKey != "the-key" || e.KeyHint != variable || e.OtherAPI != "" {
				t.Errorf("%s gives %+v", variable, model)
			}
			if _, err := ai.New(model.Endpoint); err != nil {
				t.Errorf("%s: %v", variable, err)
			}
		}
	}
}

func TestVariablesAloneReachAServer(t *testing.T) {
	server := aitest.Start(func(r aitest.Request) aitest.Reply { return aitest.Say(r.Authorization) })
	defer server.Close()
	m := newMachine(t, "")
	model := m.model("", "", "OPENAI_API_KEY=the-key", "OPENAI_BASE_URL="+server.URL)
	provider, err := ai.New(model.Endpoint)
	m.must(err)
	reply, err := provider.Stream(t.Context(), ai.Request{Model: model.Name, System: "Hello."}, func(ai.Delta) {})
	if err != nil || reply.Text() != "Bearer the-key" {
		t.Errorf("the server was sent %q (%v)", reply.Text(), err)
	}
}

func TestAnEndpointCarriesTimeoutsAndLimits(t *testing.T) {
	got := newMachine(t, localConfig+"[runtime.retry]\nstall_timeout_ms = 5\n[limits]\nnesting = 7").model("", "")
	want := Model{Spec: "local:qwen3", Name: "qwen3", Endpoint: ai.Endpoint{
		ID: "local", BaseURL: "http://127.0.0.1:8080/v1", APIKey: "key-of-local", KeyHint: "api_key in [providers.local]",
		FirstTokenTimeout: 5 * time.Minute, StallTimeout: 5 * time.Millisecond, MaxEventBytes: 32 << 20, MaxNesting: 7,
	}}
	if got != want {
		t.Errorf("model is\n%+v, want\n%+v", got, want)
	}
}

func TestWhichModelIsChosen(t *testing.T) {
	const profiles = localConfig + "[profiles.fast]\nmodel = 'local:small'\n[profiles.plain]"
	for _, test := range []struct{ name, text, environ, requested, profile, want string }{
		{"the default", profiles, "", "", "plain", "local:qwen3"},
		{"a profile's", profiles, "", "", "fast", "local:small"},
		{"the default profile's", localConfig + "[profiles.default]\nmodel = 'local:own'", "", "", "", "local:own"},
		{"the variable's, over a profile's", profiles, "LEMON_DEFAULT_MODEL=local:env", "", "fast", "local:env"},
		{"the request's, over all", profiles, "LEMON_DEFAULT_MODEL=local:env", "ollama:a", "fast", "ollama:a"},
		{"a file's, over a key's", localConfig, "OPENAI_API_KEY=k", "", "", "local:qwen3"},
		{"the first provider with a key", "", "GROQ_API_KEY=k OPENAI_API_KEY=k", "", "", "openai:" + presetFor("openai").model},
		{"the default provider's usual one", "defaults.provider = 'groq'", "GROQ_API_KEY=k OPENAI_API_KEY=k", "", "", "groq:" + presetFor("groq").model},
		{"a name with colons", "", "", "ollama:qwen3:8b", "", "ollama:qwen3:8b"},
		{"a name with colons, of the default provider", "defaults.provider = 'ollama'", "", "qwen3:8b", "", "ollama:qwen3:8b"},
		{"a bare name, of the default model's provider", localConfig, "", "other", "", "local:other"},
		{"a bare name, when a variable replaces the default model", localConfig, "LEMON_DEFAULT_MODEL=other", "", "", "local:other"},
		{"a bare name, of the only provider with a key", "", "XAI_API_KEY=k", "grok", "", "xai:grok"},
		{"a provider that only variables define", "", "LEMON_DEFAULT_MODEL=my-box:a MY_BOX_BASE_URL=http://127.0.0.1:1", "", "", "my-box:a"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := newMachine(t, test.text).model(test.requested, test.profile, strings.Fields(test.environ)...).Spec; got != test.want {
				t.Errorf("model is %q, want %q", got, test.want)
			}
		})
	}
}

func TestWhereAProviderIsAndWhichKeyItGets(t *testing.T) {
	const secret = "[providers.a]\nbase_url = 'http://a/v1/'\napi_key_secret = 'MINE'\n"
	for _, test := range []struct{ name, text, environ, provider, wantURL, wantKey string }{
		{"variables over the file", localConfig, "LOCAL_API_KEY=env LOCAL_BASE_URL=http://b/v1", "local", "http://b/v1", "env"},
		{"a named variable", secret, "MINE=mine", "a", "http://a/v1", "mine"},
		{"a key over a named variable", secret + "api_key = 'file'", "MINE=mine", "a", "http://a/v1", "file"},
		{"no other provider's key", "providers.a.base_url = 'http://a'", "OPENAI_API_KEY=k", "a", "http://a", ""},
		{"a moved provider needs no key", "", "OPENAI_BASE_URL=http://a/v1", "openai", "http://a/v1", ""},
		{"an address without its path", "", "ANTHROPIC_BASE_URL=http://a/ ANTHROPIC_API_KEY=k", "anthropic", "http://a/v1", "k"},
		{"a bare host", "", "OLLAMA_HOST=box", "ollama", "http://box:11434/v1", ""},
		{"a bare port", "", "OLLAMA_HOST=:9", "ollama", "http://127.0.0.1:9/v1", ""},
		{"a bare IPv6 address", "", "OLLAMA_HOST=::1", "ollama", "http://[::1]:11434/v1", ""},
		{"another provider's bad address", localConfig, "OPENAI_BASE_URL=%", "local", "http://127.0.0.1:8080/v1", "key-of-local"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := newMachine(t, test.text).model(test.provider+":m", "", strings.Fields(test.environ)...).Endpoint
			if got.BaseURL != test.wantURL || got.APIKey != test.wantKey {
				t.Errorf("endpoint is %+v, want %s with the key %q", got, test.wantURL, test.wantKey)
			}
		})
	}
}

func TestAScriptedModelHasAFileAndNoEndpoint(t *testing.T) {
	m := newMachine(t, "")
	if got := m.model("script:~/demo.toml", ""); got.Script != m.path("demo.toml") || got.Endpoint != (ai.Endpoint{}) {
		t.Errorf("model is %+v", got)
	}
}

func TestWithNoUsableModelTheErrorSaysWhatToDo(t *testing.T) {
	for _, test := range []struct{ name, text, environ, requested, want string }{
		{"nothing configured", "", "", "", "no model is configured; run `lemon setup`, or set a provider's key, such as ANTHROPIC_API_KEY"},
		{"an empty key", "", "OPENAI_API_KEY=", "", "no model is configured"},
		{"only a provider", "providers.box.base_url = 'http://a'", "", "", `model = "box:NAME" in [defaults]`},
		{"only a default provider", "defaults.provider = 'ollama'", "", "", `model = "ollama:NAME" in [defaults]`},
		{"a misspelt default provider", "defaults.provider = 'olama'", "", "", `did you mean "ollama"?`},
		{"a misspelt provider", "", "", "opnai:a", `did you mean "openai"?`},
		{"no key", "", "", "openai:a", "openai needs a key; set OPENAI_API_KEY"},
		{"an unset named variable", "providers.openai.api_key_secret = 'MY_KEY'", "", "openai:a", "MY_KEY is not set"},
		{"no address", "providers.a.api_key = 'k'", "", "a:b", "set base_url in [providers.a]"},
		{"a bad address", "", "OPENAI_BASE_URL=nowhere", "openai:a", `OPENAI_BASE_URL is "nowhere"; it must be an http or https URL`},
		{"no name", "", "", "ollama:", "write provider:model"},
		{"an ambiguous name", "", "XAI_API_KEY=k GROQ_API_KEY=k", "a", "it names no provider"},
		{"a local model named like a provider", "defaults.provider = 'ollama'", "", "mistral:7b", `write "ollama:mistral:7b"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := newMachine(t, test.text).settings(strings.Fields(test.environ)...).Model(test.requested, "")
			wantError(t, err, messages.CodeNoModel, "model", test.want)
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("the error has several lines: %v", err)
			}
		})
	}
}

func BenchmarkModel(b *testing.B) {
	for name, text := range map[string]string{"file": localConfig, "key": ""} {
		b.Run(name, func(b *testing.B) {
			settings := newMachine(b, text).settings("OPENAI_API_KEY=k")
			for b.Loop() {
				if _, err := settings.Model("", ""); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
