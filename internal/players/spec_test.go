package players_test

import (
	"testing"

	"lemon/internal/players"
	"lemon/messages"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]players.Spec{
		"random":                   {Strategy: "random"},
		"strategy:random":          {Strategy: "random"},
		"ollama:qwen3:8b":          {Model: "ollama:qwen3:8b"},
		"model:openai:gpt-5.4":     {Model: "openai:gpt-5.4"},
		"external: ./bot --at a:b": {Command: "./bot --at a:b"},
	} {
		equal(t, text, must(players.Parse(text)), want)
	}
	for _, text := range []string{"", " ", ":", ":x", "model:", "external: ", "openai:"} {
		_, err := players.Parse(text)
		wantError(t, err, messages.CodeUsage, "external:COMMAND")
	}
}

func TestALabelHasNoPathOrArgument(t *testing.T) {
	for text, want := range map[string]string{
		"openrouter:moonshotai/kimi":                "openrouter:moonshotai/kimi",
		"llama_cpp:/srv/big.gguf":                   "llama_cpp:big.gguf",
		"script:tests/walk.toml":                    "script:walk.toml",
		"external:/opt/bot secret":                  "bot",
		"external:KEY=secret ~/bin/bot":             "bot",
		"external:python3 -u '/my files/a.py' x":    "a.py",
		"external:env KEY=secret node $HOME/a.js":   "a.js",
		"external:cd /src && uv run a.py | tee log": "a.py",
		"external:go run ./cmd/bot":                 "bot",
		"external:go run .":                         "go",
		"external:sh -c secret":                     "sh",
		"external:node --key secret a.js":           "node",
		"external:$BOT":                             "program",
		"external:'secret":                          "program",
	} {
		equal(t, text, must(players.Parse(text)).Label(), want)
	}
}

func TestBadSeatsAreRefused(t *testing.T) {
	g := newTable(t, 1, hang)
	for want, specs := range map[string][]players.Spec{
		"give one for each":  {{}, {}},
		"use steady, random": {{Strategy: "stedy"}},
		"choose one":         {{Strategy: "steady", Command: "bot"}},
		"from 0 to 2":        {{Model: "mock:paid", Temperature: new(-1.0)}},
		"1 or more":          {{Model: "mock:paid", MaxTokens: -1}},
		"missing.toml":       {{Model: "script:missing.toml"}},
	} {
		_, err := g.play(specs...)
		wantError(t, err, messages.CodeUsage, want)
	}
	equal(t, "the default", must(g.play(players.Spec{})).Seats[0].Name, "steady")
}

func TestAMaxCostNeedsEveryModelsPrice(t *testing.T) {
	g := newTable(t, 1, hang)
	equal(t, "error", g.Priced([]players.Spec{{}, paid, {Command: "bot"}, {Model: "script:walk.toml"}}), nil)
	wantError(t, g.Priced([]players.Spec{paid, plain}), messages.CodeUsage, `[prices."mock:plain"]`, "config.toml")
}
