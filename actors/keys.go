package actors

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"lemon/messages"
)

const (
	maxKeyBytes = 256
	// tokenPrefix, and then a session's ID, is its resume token.
	tokenPrefix = "lemon resume "
)

// resolveKey checks a session key, or turns a resume token into one. So every
// way to name a session leads to the one conversation.
func (r *Runtime) resolveKey(key string) (string, error) {
	if id, isToken := strings.CutPrefix(strings.Trim(key, "`"), tokenPrefix); isToken && len(key) <= maxKeyBytes {
		key, found, err := read(r.store, tokensTable, id)
		if err == nil && !found {
			err = messages.Errorf(messages.CodeNotFound, "no session has the resume token %q; `lemon runs list` shows the sessions' keys", tokenPrefix+id)
		}
		return key, err
	}
	unprintable := func(c rune) bool { return !unicode.IsPrint(c) }
	if key == "" || len(key) > maxKeyBytes || key != strings.TrimSpace(key) || !utf8.ValidString(key) || strings.ContainsFunc(key, unprintable) {
		return "", messages.Errorf(messages.CodeInvalidAddress,
			"%.60q is no session key; use 1 to %d bytes of printable text, with no space at either end", key, maxKeyBytes)
	}
	return key, nil
}
