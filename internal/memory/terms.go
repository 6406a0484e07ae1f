package memory

import (
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold removes the differences of case, width and accent.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	text = strings.Map(func(r rune) rune {
		latin, hebrew, arabic := 0x300 <= r && r <= 0x36f, 0x591 <= r && r <= 0x5bd, 0x64b <= r && r <= 0x652
		if latin || hebrew || arabic || r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(text))
	return norm.NFC.String(strings.ReplaceAll(text, "ß", "ss"))
}

// script is how a character is divided into terms.
type script int

const (
	between  script = iota // no part of a word
	spaced                 // words end at spaces
	unspaced               // they need not, so pairs of characters stand for them
)

func scriptOf(r rune) script {
	switch {
	case !unicode.IsLetter(r) && !unicode.IsNumber(r) && (r < utf8.RuneSelf || !unicode.IsMark(r)):
		return between
	case r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)):
		return unspaced
	}
	return spaced
}

// words yields the folded runs of characters that have one kind of script.
func words(text string) iter.Seq2[string, script] {
	return func(yield func(string, script) bool) {
		text, start, in := fold(text)+" ", 0, between
		for at, r := range text {
			if next := scriptOf(r); next != in {
				if in != between && !yield(text[start:at], in) {
					return
				}
				start, in = at, next
			}
		}
	}
}

// pairs yields each two neighbouring characters of word, or word if it has but one.
func pairs(word string) iter.Seq[string] {
	return func(yield func(string) bool) {
		_, first := utf8.DecodeRuneInString(word)
		for {
			_, second := utf8.DecodeRuneInString(word[first:])
			if !yield(word[:first+second]) || first+second == len(word) {
				return
			}
			word, first = word[first:], second
		}
	}
}

// stem drops the commonest English endings.
func stem(word string) string {
	if strings.HasSuffix(word, "ss") {
		return word
	}
	for _, ending := range [...]string{"s", "ing", "ed", "e"} {
		if rest, found := strings.CutSuffix(word, ending); found && len(rest) >= 3 {
			word = rest
		}
	}
	return word
}

// term is the FNV-1a hash of a stem or a pair. So the index holds no text.
type term uint32

func termOf(text string) term {
	hash := term(2166136261)
	for i := range len(text) {
		hash = (hash ^ term(text[i])) * 16777619
	}
	return hash
}

// No text yields these terms. They let a search leave documents out unread.
func sessionTerm(key string) term { return termOf("session " + key) }
func scriptedTerm() term          { return termOf(" scripted") }

// termsOf returns the terms under which text is found, with their repeats.
func termsOf(text string) []term {
	terms := make([]term, 0, len(text)/4+2)
	for word, script := range words(text) {
		if script == spaced {
			terms = append(terms, termOf(stem(word)))
			continue
		}
		for pair := range pairs(word) {
			terms = append(terms, termOf(pair))
		}
		// One such character can be a whole word.
		for _, r := range word {
			if string(r) != word && unicode.In(r, unicode.Han, unicode.Hangul) {
				terms = append(terms, termOf(string(r)))
			}
		}
	}
	return terms
}

const (
	queryBytes    = 4096
	maxQueryTerms = 64
)

// queryTerms returns the distinct terms of a query that tell something, and those
// that do not.
func queryTerms(query string) (telling, filler []term) {
	seen := map[term]bool{}
	add := func(word, stem string) {
		list, t := &telling, termOf(stem)
		if fillers()[word] {
			list = &filler
		}
		if !seen[t] && len(*list) < maxQueryTerms {
			seen[t], *list = true, append(*list, t)
		}
	}
	for word, script := range words(clip(query, queryBytes)) {
		if script == spaced {
			add(word, stem(word))
			continue
		}
		for pair := range pairs(word) {
			add(pair, pair)
		}
	}
	return telling, filler
}

// fillers are words that any request may hold. In a large memory their frequency
// would give them away, but not in a new one.
var fillers = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		a about after again all also am an and any are as at be been before but by can could d did didn do does doesn don
		earlier explain for from get give go had has have he hello help her here hey hi him his how i if in into is isn it
		its just know last let like ll m make may me more much my need no not now of ok okay on one only or our out over
		please re recall remember remind s said say she should show so some t tell than thank thanks that the their them
		then there these they think this those to told too up us use ve very want was we were what when where which who
		why will with would write yes you your
		de des du el en es est et la las le les los que qui un una une y das dem den der die ein eine ich ist mit und wie zu
		в и как на не что это
		什么 怎么 我们 我的 你的 这个 那个 一个 可以 请问 是什 です ます ませ した して ので すか くだ ださ さい は何 何で 니다 세요`) {
		set[word] = true
	}
	return set
})
