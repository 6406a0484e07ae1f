package sessions

import (
	"encoding/json"
	"testing"

	"lemon/internal/secrets"
)

func TestArgumentsAreShownAsTheyWereWritten(t *testing.T) {
	const written = `{"command":"make && grep '\\u0026' <in >out"}`
	stored, err := json.Marshal(json.RawMessage(written))
	if shown := (masker{new(secrets.Known).Masker()}).arguments(stored); err != nil || shown != written {
		t.Errorf("%s is shown as %s (%v)", stored, shown, err)
	}
}
