package config

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"lemon/internal/secrets"
)

// placeholders are what the manuals of keyless servers suggest as a key, and are
// long enough to be masked wherever the word appears.
var placeholders = []string{"lm-studio", "not-needed", "sk-no-key-required", "no-key-required", "placeholder", "anything"}

// CommandEnviron returns the environment of shell commands: the process's, without
// keys, Lemon's own tokens, and whatever has the name or the value of a stored
// secret. Nothing from .env is in it. It is never nil, which to [os/exec] would
// mean everything.
func (s *Settings) CommandEnviron() []string {
	stored, values := s.vault.stored(), s.Secrets()
	return slices.DeleteFunc(append([]string{}, s.commandEnviron...), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return stored.Has(name) || slices.Contains(values, strings.TrimSpace(value))
	})
}

// Secrets returns the keys and tokens of 8 bytes or more that this process has
// seen: in the settings, in the store, and from sources. Longer ones come first,
// so that masking one does not leave a part of another.
func (s *Settings) Secrets() []string {
	s.vault.stored()
	return s.vault.known.Values()
}

// Masker returns what hides [Settings.Secrets] in text. It is cheap, so ask for
// it at each use: a secret may have been fetched since the last.
func (s *Settings) Masker() *secrets.Masker {
	s.vault.stored()
	return s.vault.known.Masker()
}

// Conceal adds values that came another way, such as a server's tokens, to [Settings.Secrets].
func (s *Settings) Conceal(values ...string) { s.vault.known.Add(values...) }

// findSecrets must see the file's keys before the environment's replace them.
func (s *Settings) findSecrets(environ []string) {
	names := s.KeyVariables()
	var values []string
	schema().credentials(reflect.ValueOf(&s.Config), func(kind credential, text string) {
		switch kind {
		case keyItself:
			if !unexpanded(text) {
				values = append(values, text)
			}
		case urlWithPassword:
			values = append(values, urlPassword(text))
		}
	})
	for _, id := range s.providerIDs() {
		for _, name := range presetFor(id).urlVariables() {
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
	for _, name := range names {
		if value := s.env.get(name); value != "" {
			values = append(values, value, urlPassword(value))
		}
	}
	s.Conceal(slices.DeleteFunc(values, func(value string) bool { return slices.Contains(placeholders, value) })...)

	s.commandEnviron = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// KeyVariables returns the names, set or not, that Lemon looks for keys under:
// the usual ones of providers and search services, and [Settings.namedSecrets].
func (s *Settings) KeyVariables() []string {
	names := append(s.namedSecrets(), s.usualVariables()...)
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Settings) usualVariables() (names []string) {
	names = append(names, s.telegramVariables()...)
	names = append(names, s.discordVariables()...)
	names = append(names, s.phoneVariables()...)
	names = append(names, s.mediaVariables()...)
	names = append(names, honchoKey)
	for _, id := range s.providerIDs() {
		names = append(names, presetFor(id).keyVariables()...)
	}
	for _, p := range searchProviders {
		if p.variable != "" {
			names = append(names, p.variable)
		}
	}
	return names
}

// namedSecrets returns the secrets that the settings ask for by name.
func (s *Settings) namedSecrets() (names []string) {
	config := s.Config
	config.Vault = Vault{} // only an enabled source needs any
	schema().credentials(reflect.ValueOf(&config), func(kind credential, text string) {
		if kind == nameOfSecret {
			names = append(names, text)
		}
	})
	for _, source := range s.Vault.Sources {
		if source.Enabled {
			names = slices.AppendSeq(names, maps.Values(source.signIns()))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// credential is how a setting may give a key away.
type credential int

const (
	harmless credential = iota
	keyItself
	nameOfSecret
	urlWithPassword
)

// credential goes by the schema, so that a new setting is covered by its tag or its name.
func (k *key) credential() credential {
	switch name := strings.TrimSuffix(k.path.name(), "s"); {
	case strings.HasSuffix(name, "_secret"), name == anyID && k.path.parent().name() == "secret_env":
		return nameOfSecret
	case k.tag.Get("is") == "key", name == "api_key":
		return keyItself
	case k.tag.Get("is") == "url", k.tag.Get("is") == "address":
		return urlWithPassword
	}
	return harmless
}

// credentials visits each text that is set in the value of k.
func (k *key) credentials(value reflect.Value, visit func(credential, string)) {
	switch value.Kind() {
	case reflect.Struct:
		for i := range value.NumField() {
			k.children[i].credentials(value.Field(i), visit)
		}
	case reflect.Map:
		for _, inner := range value.Seq2() {
			k.children[0].credentials(inner, visit)
		}
	case reflect.Slice:
		for i := range value.Len() {
			k.credentials(value.Index(i), visit)
		}
	case reflect.Pointer:
		k.credentials(value.Elem(), visit)
	case reflect.String:
		if value.Len() > 0 {
			visit(k.credential(), value.String())
		}
	}
}

// rewriteCredentials returns what [spell] gave for k, with each text in it replaced.
func rewriteCredentials(value any, k *key, rewrite func(credential, string) string) any {
	switch value := value.(type) {
	case table:
		for name, inner := range value {
			value[name] = rewriteCredentials(inner, k.child(name), rewrite)
		}
	case []any:
		for i, item := range value {
			value[i] = rewriteCredentials(item, k, rewrite)
		}
	case []string:
		texts := slices.Clone(value) // the settings' own
		for i, text := range texts {
			texts[i] = rewriteCredentials(text, k, rewrite).(string)
		}
		return texts
	case string:
		return rewrite(k.credential(), value)
	}
	return value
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
	return name != "" && !set && !looksLikeVariable(name) && !looksLikeWords(name) && !s.vault.stored().Has(name)
}

// looksLikeVariable is true of MY_KEY_2 and TOKEN, and not of a key in capitals.
func looksLikeVariable(name string) bool {
	return isBare(name) && name == strings.ToUpper(name) && !strings.Contains(name, "-") &&
		(strings.Contains(name, "_") || !strings.ContainsAny(name, "0123456789"))
}

// looksLikeWords is true of openai_key and a2a/hermes, and of no key that a service would issue.
func looksLikeWords(name string) bool {
	words := strings.TrimPrefix(name, "a2a")
	return strings.ContainsAny(words, "_/") && strings.Trim(words, "abcdefghijklmnopqrstuvwxyz_/") == ""
}
