package config

import (
	"strings"
	"testing"

	"lemon/messages"
)

func TestDotenvValues(t *testing.T) {
	for text, want := range map[string]string{
		"A=plain":               "plain",
		"  A = spaced  ":        "spaced",
		"export A=1":            "1",
		"export\tA=1":           "1",
		`A="two words" # note`:  "two words",
		`A='$B "#" \n'`:         `$B "#" \n`,
		"A=a#b=c # note":        "a#b=c",
		"A= # note":             "",
		"# A=1\n\nB=2":          "",
		"A=first\nA=last":       "last",
		"exported=1\nA=another": "another",
	} {
		if got := newMachine(t, "").write(dotenvFile, text).settings().Getenv("A"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestABadDotenvLineIsNamedButNotQuoted(t *testing.T) {
	for _, line := range []string{"sk-secret", `A="sk-secret`, `A="sk"-secret`, "A: sk-secret", "set A=sk-secret", "=sk-secret", "A=“sk-secret”"} {
		_, err := newMachine(t, "").write(dotenvFile, "B=1\n"+line).load()
		wantError(t, err, messages.CodeInvalidConfig, ".env:2: expected NAME=value")
		if strings.Contains(err.Error(), "secret") {
			t.Errorf("the error shows the key: %v", err)
		}
	}
}
