package cluster

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"strings"
	"unicode"

	"lemon/messages"
)

// code is an invite as the joining side reads it.
type code struct {
	name    string
	address string
	pin     []byte // of the authority's certificate
	secret  []byte
}

const (
	codePrefix    = "lemon1"
	pinBytes      = 16
	secretBytes   = 16
	checksumBytes = 4
)

// A code is letters and digits, so that a double click selects it and no shell
// or chat program changes it.
var codeLetters = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func digestOf(data []byte, size int) []byte {
	sum := sha256.Sum256(data)
	return sum[:size]
}

func (c *code) String() string {
	body := bytes.Join([][]byte{c.pin, c.secret, []byte(c.name + " " + c.address)}, nil)
	return codePrefix + codeLetters.EncodeToString(append(body, digestOf(body, checksumBytes)...))
}

// id names the invite in a store, without giving its secret away.
func (c *code) id() string { return fingerprint(c.secret) }

func parseCode(text string) (*code, error) {
	text = strings.ToLower(strings.Join(strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), ""))
	letters, prefixed := strings.CutPrefix(text, codePrefix)
	data, err := codeLetters.DecodeString(letters)
	if end := len(data) - checksumBytes; prefixed && err == nil && end > pinBytes+secretBytes && bytes.Equal(data[end:], digestOf(data[:end], checksumBytes)) {
		name, address, _ := strings.Cut(string(data[pinBytes+secretBytes:end]), " ")
		parsed := &code{name: name, address: address, pin: data[:pinBytes], secret: data[pinBytes : pinBytes+secretBytes]}
		// The last letter has spare bits, which the checksum does not cover.
		if CheckName(name) == nil && checkAddress(address) == nil && parsed.String() == text {
			return parsed, nil
		}
	}
	return nil, messages.Errorf(messages.CodeUsage, "the invite is mistyped or cut short; copy all that `lemon node invite NAME` printed on the first node")
}

// InvitedName returns the name that an invite is for, or why it is no invite.
func InvitedName(invite string) (string, error) {
	parsed, err := parseCode(invite)
	if err != nil {
		return "", err
	}
	return parsed.name, nil
}
