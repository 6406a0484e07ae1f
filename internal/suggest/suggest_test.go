package suggest

import "testing"

func TestHint(t *testing.T) {
	choices := []string{"prompt", "queueMode", "model"}
	for name, test := range map[string]struct{ typed, want string }{
		"missing letter":  {"promt", `did you mean "prompt"?`},
		"swapped letters": {"mdoel", `did you mean "model"?`},
		"other casing":    {"queue_mode", `did you mean "queueMode"?`},
		"nothing near":    {"zzz", "use one of: prompt, queueMode, model"},
	} {
		if got := Hint(test.typed, choices); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
