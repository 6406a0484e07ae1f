package fence

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = '\x1b'

// Printable removes escape sequences, control characters other than newline and
// tab, bidi overrides and hidden tag characters, and mends invalid UTF-8.
//
// It may be applied to each piece of a stream: a sequence that is split between
// pieces loses its escape character, and what is left of it is plain text.
func Printable(text string) string {
	return rewrite(text, func(rest string) (int, string, bool) {
		if size := span(rest, plain); size > 0 {
			return size, "", false
		}
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == escape:
			return sequenceSize(rest), "", true
		case r == utf8.RuneError && size == 1:
			return size, string(utf8.RuneError), true
		default:
			return size, "", unicode.IsControl(r) || reorders(r) || isTag(r)
		}
	})
}

// Visible writes as an escape, such as \x1b, each character that a person could
// not see or could take for a space. It keeps newline and tab, and drops nothing,
// so that what is approved is what was shown.
func Visible(text string) string {
	return rewrite(text, func(rest string) (int, string, bool) {
		if size := span(rest, plain); size > 0 {
			return size, "", false
		}
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == utf8.RuneError && size == 1:
			return size, fmt.Sprintf(`\x%02x`, rest[0]), true
		case !unicode.IsPrint(r) || invisible(r):
			return size, strings.Trim(strconv.QuoteRuneToASCII(r), "'"), true
		default:
			return size, "", false
		}
	})
}

// sequenceSize measures the escape sequence that starts text. One that does not
// end is only its escape character, so that it cannot swallow what follows.
func sequenceSize(text string) int {
	if len(text) < 2 {
		return 1
	}
	switch body := text[2:]; text[1] {
	case '[':
		if n := span(body, between(' ', '?')); n < len(body) && between('@', '~')(body[n]) {
			return 2 + n + 1
		}
	case ']', 'P', 'X', '^', '_':
		n := span(body, func(c byte) bool { return c >= ' ' })
		for _, terminator := range [...]string{"\a", "\x1b\\"} {
			if strings.HasPrefix(body[n:], terminator) {
				return 2 + n + len(terminator)
			}
		}
	default:
		if n := 1 + span(text[1:], between('!', '/')); n < len(text) && between('0', '~')(text[n]) {
			return n + 1
		}
	}
	return 1
}

// span counts the bytes at the start of text that pass the test.
func span(text string, test func(byte) bool) int {
	n := 0
	for n < len(text) && test(text[n]) {
		n++
	}
	return n
}

func between(low, high byte) func(byte) bool {
	return func(c byte) bool { return low <= c && c <= high }
}

func plain(c byte) bool { return ' ' <= c && c <= '~' || c == '\n' || c == '\t' }

func reorders(r rune) bool { return 0x202A <= r && r <= 0x202E || 0x2066 <= r && r <= 0x2069 }

// isTag reports whether r is from the copy of ASCII that models read and people
// cannot see.
func isTag(r rune) bool { return 0xE0000 <= r && r <= 0xE007F }

func invisible(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
