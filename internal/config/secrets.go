package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// minSecretBytes keeps placeholders such as "none", which keyless servers are
// given, from counting as secrets wherever the word appears.
const minSecretBytes = 8

// placeholders are the longer ones that those servers' manuals suggest.
var placeholders = []string{"lm-studio", "not-needed", "sk-no-key-required", "no-key-required", "placeholder", "anything"}

// CommandEnviron returns the environment of shell commands: the process's,
// without providers' keys and Lemon's own tokens. Nothing from .env is in it.
// It is never nil, which to [os/exec] would mean everything.
func (s *Settings) CommandEnviron() []string { return append([]string{}, s.commandEnviron...) }

// Secrets returns the keys and tokens of 8 bytes or more, for masking. Longer
// ones come first, so that masking one does not leave a part of another.
func (s *Settings) Secrets() []string { return slices.Clone(s.secrets) }

// findSecrets must see the file's keys before the environment's replace them.
func (s *Settings) findSecrets(environ []string) {
	names := s.secretVariables()
	var values []string
	for _, name := range names {
		values = append(values, s.env.get(name), urlPassword(s.env.get(name)))
	}
	for _, provider := range s.Providers {
		values = append(values, provider.APIKey, urlPassword(provider.BaseURL))
	}
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < minSecretBytes || slices.Contains(placeholders, value) })

	s.commandEnviron = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name) || slices.Contains(values, strings.TrimSpace(value))
	})

	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	s.secrets = slices.Compact(values)
}

func (s *Settings) secretVariables() []string {
	var names []string
	for _, id := range s.providerIDs() {
		preset := presetFor(id)
		names = append(names, preset.keyVariables()...)
		if name := s.Providers[id].APIKeySecret; name != "" {
			names = append(names, name)
		}
		for _, name := range preset.urlVariables() {
			if urlPassword(s.env.get(name)) != "" {
				names = append(names, name)
			}
		}
	}
	for name := range s.env {
		if strings.HasPrefix(name, "LEMON_") && (strings.Contains(name, "TOKEN") || strings.Contains(name, "KEY")) {
			names = append(names, name)
		}
	}
	return names
}

// urlPassword returns the password in a URL, or a token given as its user.
func urlPassword(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return ""
	}
	password, _ := u.User.Password()
	return cmp.Or(password, u.User.Username())
}

// mayBeKey reports whether the value of an api_key_secret could be a key that
// was put there by mistake, and so must not be shown.
func (s *Settings) mayBeKey(name string) bool {
	_, set := s.env[name]
	return name != "" && !set && !looksLikeVariable(name)
}

// looksLikeVariable is true of MY_KEY_2 and TOKEN, and not of a key in capitals.
func looksLikeVariable(name string) bool {
	return isBare(name) && name == strings.ToUpper(name) && !strings.Contains(name, "-") &&
		(strings.Contains(name, "_") || !strings.ContainsAny(name, "0123456789"))
}
