package fence

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const sanitised = "[[MARKER_SANITIZED]]"

// neutralise replaces whatever a model could take for one of the markers.
func neutralise(text string) string {
	return rewrite(text, func(rest string) (int, string, bool) {
		// No other ASCII character can start a marker.
		if plain := span(rest, func(c byte) bool { return c < utf8.RuneSelf && c != '<' && c != 'e' && c != 'E' }); plain > 0 {
			return plain, "", false
		}
		r, size := utf8.DecodeRuneInString(rest)
		if marker := reader(rest); !invisible(r) && marker.takeMarker() {
			return len(rest) - len(marker), sanitised, true
		}
		return size, "", false
	})
}

// A reader matches text as it looks, not as it is spelt: it sees through case,
// accents, invisible characters, full-width forms and look-alike letters.
type reader string

// takeMarker passes a marker's name, with the brackets around it. Only after a
// bracket may the words be joined by other than underscores: without, it is prose.
func (r *reader) takeMarker() bool {
	joints := "_"
	if r.takeAny("<") {
		joints = "_- \t\n/"
		r.takeAny(joints)
	}
	if r.take("end") {
		r.takeAny(joints)
	}
	if !r.take("external") || !r.takeAny(joints) || !r.take("untrusted") || !r.takeAny(joints) || !r.take("content") {
		return false
	}
	r.takeAny(">")
	return true
}

// takeAny passes up to three of the characters. The bound keeps a long run of
// brackets from being read once for each of them.
func (r *reader) takeAny(characters string) bool {
	taken := 0
	for i := 0; i < len(characters) && taken < 3; i++ {
		if r.take(characters[i : i+1]) {
			taken, i = taken+1, -1
		}
	}
	return taken > 0
}

// take passes word, which is lower-case ASCII, or else stays where it is.
func (r *reader) take(word string) bool {
	rest := string(*r)
	for word != "" {
		if rest == "" {
			return false
		}
		var buffer [utf8.UTFMax]byte
		next, size := utf8.DecodeRuneInString(rest)
		parts := append(buffer[:0], rest[:size]...)
		if next >= utf8.RuneSelf {
			if plainer := norm.NFKD.PropertiesString(rest).Decomposition(); plainer != nil && !invisible(next) {
				parts = plainer
			}
		}
		for _, part := range string(parts) {
			if invisible(part) || part >= utf8.RuneSelf && unicode.IsMark(part) {
				continue
			}
			if word == "" || rune(word[0]) != latin(part) {
				return false
			}
			word = word[1:]
		}
		rest = rest[size:]
	}
	*r = reader(rest)
	return true
}

// latin returns the lower-case ASCII character that r passes for, if any.
func latin(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	for _, alike := range [...]string{"aАаΑα", "cСс", "eЕеΕ", "nΝ", "oОоΟο", "sЅѕ", "tТΤ", "xХхΧ", "<‹〈⟨", ">›〉⟩"} {
		if strings.ContainsRune(alike, r) {
			return rune(alike[0])
		}
	}
	return r
}
