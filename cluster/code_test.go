package cluster

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"lemon/messages"
)

func sampleCode(name string) *code {
	return &code{name: name, address: "[::1]:7946", pin: bytes.Repeat([]byte{1}, pinBytes), secret: bytes.Repeat([]byte{2}, secretBytes)}
}

func TestEverySlipInAnInviteIsRefused(t *testing.T) {
	// Five lengths of name give every way in which the letters can end.
	for length := 1; length <= 5; length++ {
		text := sampleCode(strings.Repeat("b", length)).String()
		var slips []string
		for i := range len(text) + 1 {
			before, after := text[:i], text[min(i+1, len(text)):]
			slips = append(slips, before, text[i:], before+after)
			for letter := range strings.SplitSeq("abcdefghijklmnopqrstuvwxyz0123456789é", "") {
				slips = append(slips, before+letter+after, before+letter+text[i:])
			}
		}
		for _, slip := range slips {
			if _, err := InvitedName(slip); slip != text && codeOf(err) != messages.CodeUsage {
				t.Fatalf("%s, for\n%s, gives %v", slip, text, err)
			}
		}
	}
}

func TestAnInviteSurvivesBeingPassedOn(t *testing.T) {
	want := sampleCode("builder")
	text := want.String()
	for name, passed := range map[string]string{
		"as it is":    text,
		"upper case":  strings.ToUpper(text),
		"wrapped":     text[:3] + "\r\n  " + text[3:40] + "-\n" + text[40:] + "\n",
		"quoted mail": "> `" + text[:40] + "\n> " + text[40:] + "`.",
	} {
		if got, err := parseCode(passed); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func FuzzParseCode(f *testing.F) {
	f.Add(sampleCode("builder").String(), "builder")
	f.Add(codePrefix, "two words")
	f.Add("lemon1\xff", "local")
	f.Fuzz(func(t *testing.T, text, name string) {
		// The second has a good checksum, which a fuzzer would never find.
		for _, text := range []string{text, sampleCode(name).String()} {
			parsed, err := parseCode(text)
			if err != nil {
				refused(t, err, messages.CodeUsage)
				continue
			}
			must(t, CheckName(parsed.name))
			if again, err := parseCode(parsed.String()); err != nil || !reflect.DeepEqual(again, parsed) {
				t.Errorf("%+v is read back as %+v, %v", parsed, again, err)
			}
		}
	})
}
