package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"lemon/internal/ai"
)

// providerIDs returns the presets, then the user's own providers.
func (s *Settings) providerIDs() []string {
	ids := make([]string, 0, len(presets)+len(s.Providers))
	for _, p := range presets {
		ids = append(ids, p.id)
	}
	for _, id := range slices.Sorted(maps.Keys(s.Providers)) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *Settings) hasProvider(id string) bool {
	_, configured := s.Providers[id]
	return configured || id == scriptProvider || presetFor(id).baseURL != ""
}

// declareDefaultProvider lets <ID>_BASE_URL stand in for the table of the
// user's default provider. Other such variables may belong to other programs,
// and a project must not be able to aim requests at them.
func (s *Settings) declareDefaultProvider() {
	if s.Providers == nil {
		s.Providers = map[string]Provider{}
	}
	prefix, _, _ := strings.Cut(s.Defaults.Model, ":")
	for _, id := range []string{s.Defaults.Provider, prefix} {
		if _, address := s.env.first(presetFor(id).urlVariables()); address != "" && isBare(id) && !s.hasProvider(id) {
			s.Providers[id] = Provider{}
		}
	}
}

// overlayProviders writes the environment's keys and addresses over the file's.
func (s *Settings) overlayProviders() {
	for _, id := range s.providerIDs() {
		provider, preset := s.Providers[id], presetFor(id)
		_, key := s.env.first(preset.keyVariables())
		variable, address := s.env.first(preset.urlVariables())
		if address != "" && variable == preset.hostVariable {
			address = hostToURL(address, preset.baseURL)
		}
		if key != "" || address != "" {
			provider.APIKey = cmp.Or(key, provider.APIKey)
			provider.BaseURL = cmp.Or(address, provider.BaseURL)
			s.Providers[id] = provider
		}
	}
}

// hostToURL completes an address that has no scheme with the usual URL's
// scheme, host and port.
func hostToURL(address, usualURL string) string {
	if strings.Contains(address, "://") {
		return address
	}
	usual, _ := url.Parse(usualURL)
	if ip := net.ParseIP(address); ip != nil {
		address = net.JoinHostPort(address, usual.Port())
	}
	u, err := url.Parse(usual.Scheme + "://" + address)
	if err != nil {
		return address
	}
	u.Host = net.JoinHostPort(cmp.Or(u.Hostname(), usual.Hostname()), cmp.Or(u.Port(), usual.Port()))
	return u.String()
}

// apiKey returns a provider's key, and where it is set or could be.
func (s *Settings) apiKey(id string) (key, source string) {
	provider, variables := s.Providers[id], presetFor(id).keyVariables()
	if name, key := s.env.first(variables); key != "" {
		return key, name
	}
	switch {
	case provider.APIKey != "":
		return provider.APIKey, fmt.Sprintf("api_key in [providers.%s]", id)
	case provider.APIKeySecret == "":
		return "", variables[0]
	case s.mayBeKey(provider.APIKeySecret):
		return "", fmt.Sprintf("the variable that api_key_secret in [providers.%s] names", id)
	}
	return s.env.get(provider.APIKeySecret), provider.APIKeySecret
}

// endpoint's errors read on from "cannot use the model x: ".
func (s *Settings) endpoint(id string) (ai.Endpoint, error) {
	provider, preset := s.Providers[id], presetFor(id)
	address, err := s.baseURL(preset)
	if err != nil {
		return ai.Endpoint{}, err
	}
	key, source := s.apiKey(id)
	if key == "" && provider.APIKeySecret != "" {
		return ai.Endpoint{}, fmt.Errorf("%s is not set; set it to the key of %s", source, id)
	}
	if key == "" && preset.hosted() && address == preset.baseURL {
		return ai.Endpoint{}, fmt.Errorf("%s needs a key; set %s, or api_key in [providers.%s] of %s", id, source, id, s.userFile)
	}
	return ai.Endpoint{
		ID:                id,
		API:               provider.API,
		BaseURL:           address,
		APIKey:            key,
		KeyHint:           source,
		FirstTokenTimeout: milliseconds(s.Runtime.Retry.FirstTokenTimeoutMs),
		StallTimeout:      milliseconds(s.Runtime.Retry.StallTimeoutMs),
		MaxEventBytes:     s.Limits.ProviderEventBytes,
		MaxNesting:        s.Limits.Nesting,
	}, nil
}

// baseURL checks a variable's address only now, so that one which was set for
// another program is harmless until its provider is used.
func (s *Settings) baseURL(p preset) (string, error) {
	address := strings.TrimRight(cmp.Or(s.Providers[p.id].BaseURL, p.baseURL), "/")
	if address == "" {
		return "", fmt.Errorf("its server is not known; set base_url in [providers.%s] of %s", p.id, s.userFile)
	}
	if err := checkURL(address); err != nil {
		variable, _ := s.env.first(p.urlVariables())
		return "", fmt.Errorf("%s %w", variable, err)
	}
	if u, _ := url.Parse(address); p.addsPath && u.Path == "" {
		u.Path = "/v1"
		address = u.String()
	}
	return address, nil
}
