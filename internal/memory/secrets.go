package memory

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// shape is one way that secrets look. Its pattern is compiled, and tried, only
// for a text that holds one of its clues in any case.
type shape struct {
	clues   [][]byte
	pattern func() *regexp.Regexp
}

func newShape(clues, pattern string) shape {
	return shape{bytes.Split([]byte(clues), []byte("|")), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

var shapes = sync.OnceValue(func() []shape {
	const assigned = `["']?[ \t]*(?::=|=>|[:=])[ \t]*`
	// Words for a password or a key in other languages, and what may stand for "is" after them.
	const (
		unspaced = "密码|密碼|口令|密钥|密鑰|金鑰|パスワード|暗証番号|비밀번호|패스워드|암호"
		spaced   = "пароль|passwort|kennwort|contraseña|senha|mot de passe|wachtwoord"
		is       = `[ \t]*(?:就?是|为|為|は、?|는|은|ist|es|é|est|is|[—-])?[ \t]*[:：=]?[ \t]*["'「“]?`
		value    = `(?:[!-~]{3,}[0-9]|[!-~]*[0-9][!-~]{5,})[!-~]*`
	)
	return []shape{
		newShape(unspaced, `(?:`+unspaced+`)`+is+value),
		newShape(spaced, `(?i)(?:`+spaced+`)[ \t:=]`+is+value),
		newShape(unspaced+"|"+spaced, `(?i)(?:`+unspaced+"|"+spaced+`)["']?[ \t]*[:：=][ \t]*[!-~]{4,}`),
		newShape("private key", `(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z0-9 ]*-----|.*)`),
		newShape("passw|passphrase", `(?i)pass(?:word|wd|phrase)`+assigned+`(?:"[^"\n]+"|'[^'\n]+'|["']?[^\s"'={\[]\S*)`),
		newShape("passw|passphrase", `(?i)pass(?:word|wd|phrase)(?: (?:for|to|of)(?: \S+){1,4}?)? (?:is|was):? \S*[0-9!@#$%^&*_]\S+`),
		newShape("key|secret|token", `(?i)(?:(?:api|access|secret|private)[ _-]?key|secret|token)`+assigned+`["']?[\w./+~=-]{8,}`),
		newShape("key|secret|token", `(?i)(?:(?:api|access|secret)[ _-]?key|secret|token) is:? ["']?[\w./+~=-]*[0-9][\w./+~=-]{7,}`),
		newShape("bearer ", `(?i)\bbearer +[\w./+~=-]{16,}`),
		newShape("authorization", `(?i)authorization`+assigned+`["']?(?:basic|bearer|token) +[\w./+~=-]{6,}`),
		newShape("sk-|k_live_|k_test_", `\b(?:sk-|[sr]k_(?:live|test)_)[\w-]{12,}`),
		newShape("akia|asia", `\b(?:AKIA|ASIA)[0-9A-Z]{16}`),
		newShape("aiza", `\bAIza[\w-]{30,}`),
		newShape("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|npm_|hf_", `\b(?:(?:gh[pousr]|npm|hf)_[A-Za-z0-9]{20,}|(?:github_pat_|glpat-)[\w-]{20,})`),
		newShape("xox", `\bxox[a-z]-[\w-]{10,}`),
		newShape(":aa", `[0-9]{8,10}:AA[\w-]{30,}`),
		newShape("eyj", `\beyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*`),
		newShape("://", `://[^\s/:@]*:[^\s/@]+@`),
	}
})

// A long text is searched for clues a window at a time, which spares a copy of it in
// lower case. The overlap is longer than any clue in any case.
const window, overlap = 64 << 10, 64

// suspects returns the shapes that text has a clue of, in their order.
func suspects(text string) (found []shape) {
	var clued uint64 // a bit for each shape
	lower := make([]byte, 0, min(len(text), window+overlap))
	for ; text != ""; text = text[min(len(text), window):] {
		lower = appendLower(lower[:0], text[:min(len(text), window+overlap)])
		for i, s := range shapes() {
			if slices.ContainsFunc(s.clues, func(clue []byte) bool { return bytes.Contains(lower, clue) }) {
				clued |= 1 << i
			}
		}
	}
	for i, s := range shapes() {
		if clued&(1<<i) != 0 {
			found = append(found, s)
		}
	}
	return found
}

func appendLower(lower []byte, text string) []byte {
	for _, r := range text {
		if r < 'A' || 'Z' < r && r < utf8.RuneSelf {
			lower = append(lower, byte(r))
		} else {
			lower = utf8.AppendRune(lower, unicode.ToLower(r))
		}
	}
	return lower
}

// LooksSecret reports whether text seems to hold a password, key or token. It goes
// by shape, so it errs both ways.
func LooksSecret(text string) bool {
	return slices.ContainsFunc(suspects(text), func(s shape) bool { return s.pattern().MatchString(text) })
}

// Redact replaces all that [LooksSecret] finds with "[redacted]".
func Redact(text string) string {
	for _, s := range suspects(text) {
		text = s.pattern().ReplaceAllLiteralString(text, "[redacted]")
	}
	return text
}

// holdsSecret is [LooksSecret] for one who also knows the configured keys.
func holdsSecret(text string, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(text, key) }) || LooksSecret(text)
}
