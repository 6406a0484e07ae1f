package config

import (
	"slices"
	"strings"
)

// preset is a provider that needs no table. All speak OpenAI chat completions.
type preset struct {
	id      string
	baseURL string
	// model is used when the user names none. A local server has none, and
	// needs no key.
	model string
	// keys are the variables that may hold the key, if not just <ID>_API_KEY.
	keys []string
	// hostVariable holds the server's address, after <ID>_BASE_URL.
	hostVariable string
	// addsPath marks a server whose other clients take its address without
	// the final /v1.
	addsPath bool
}

// presets are in the order in which their keys are looked for.
var presets = []preset{
	{id: "anthropic", baseURL: "https://api.anthropic.com/v1", model: "claude-sonnet-5-5", addsPath: true},
	// Later models refuse tools over chat completions unless reasoning is turned off.
	{id: "openai", baseURL: "https://api.openai.com/v1", model: "gpt-5.4"},
	{
		id: "google", baseURL: "https://generativelanguage.googleapis.com/v1beta/openai", model: "gemini-3.8-flash",
		keys: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"},
	},
	{id: "openrouter", baseURL: "https://openrouter.ai/api/v1", model: "moonshotai/kimi-k2.6"},
	{id: "xai", baseURL: "https://api.x.ai/v1", model: "grok-4.5"},
	{id: "groq", baseURL: "https://api.groq.com/openai/v1", model: "openai/gpt-oss-120b"},
	{id: "cerebras", baseURL: "https://api.cerebras.ai/v1", model: "gpt-oss-120b"},
	{id: "fireworks", baseURL: "https://api.fireworks.ai/inference/v1", model: "accounts/fireworks/models/kimi-k2p6"},
	{id: "zai", baseURL: "https://api.z.ai/api/coding/paas/v4", model: "glm-5.1"},
	{id: "deepseek", baseURL: "https://api.deepseek.com/v1", model: "deepseek-v4-pro"},
	{id: "mistral", baseURL: "https://api.mistral.ai/v1", model: "mistral-medium-latest"},

	{id: "ollama", baseURL: "http://127.0.0.1:11434/v1", hostVariable: "OLLAMA_HOST", addsPath: true},
	{id: "lm_studio", baseURL: "http://127.0.0.1:1234/v1", addsPath: true},
	{id: "llama_cpp", baseURL: "http://127.0.0.1:8080/v1", addsPath: true},
}

// presetFor returns a preset that has only an id if Lemon does not know id.
func presetFor(id string) preset {
	if i := slices.IndexFunc(presets, func(p preset) bool { return p.id == id }); i >= 0 {
		return presets[i]
	}
	return preset{id: id}
}

func (p preset) hosted() bool { return p.model != "" }

func (p preset) variable(suffix string) string {
	return strings.ToUpper(strings.ReplaceAll(p.id, "-", "_")) + suffix
}

func (p preset) keyVariables() []string {
	if p.keys != nil {
		return p.keys
	}
	return []string{p.variable("_API_KEY")}
}

func (p preset) urlVariables() []string {
	if p.hostVariable != "" {
		return []string{p.variable("_BASE_URL"), p.hostVariable}
	}
	return []string{p.variable("_BASE_URL")}
}
