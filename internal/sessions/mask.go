package sessions

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"

	"lemon/internal/ai"
	"lemon/internal/memory"
	"lemon/internal/secrets"
)

// masker hides the secrets that are known, and whatever looks like one.
type masker struct{ known *secrets.Masker }

func (s *Service) masker() masker { return masker{s.settings().Masker()} }

// text must see a text whole, as the half of a secret has no shape.
func (m masker) text(text string) string { return memory.Redact(m.known.Mask(text)) }

// json masks each string by itself, since escapes would hide a secret, and a
// pattern could take a quote with it.
func (m masker) json(raw json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // it was stored as JSON
	changed := false
	if value = m.value("", value, &changed); !changed {
		return raw
	}
	return encode(value)
}

// arguments is [masker.json] for a person to read: the store spells & as \u0026.
func (m masker) arguments(raw json.RawMessage) string {
	return unescaped().Replace(string(m.json(raw)))
}

var unescaped = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">")
})

// value masks what stands under a name.
func (m masker) value(name string, value any, changed *bool) any {
	switch value := value.(type) {
	case string:
		masked := m.text(value)
		// In {"password": "…"} only the name tells.
		if masked == value && len(value) < 4<<10 && memory.LooksSecret(name+`: "`+value+`"`) {
			masked = secrets.Redacted
		}
		*changed = *changed || masked != value
		return masked
	case []any:
		for i := range value {
			value[i] = m.value(name, value[i], changed)
		}
	case map[string]any:
		masked := make(map[string]any, len(value))
		for key, member := range value {
			// A picture's bytes have every shape somewhere.
			if key != "data" || value["type"] != ai.ImageBlock {
				member = m.value(key, member, changed)
			}
			shown := m.text(key)
			masked[shown], *changed = member, *changed || shown != key
		}
		return masked
	}
	return value
}
