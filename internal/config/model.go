package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"lemon/internal/ai"
	"lemon/internal/suggest"
	"lemon/messages"
)

// scriptProvider is the provider of script:FILE, whose replies are in the file.
const scriptProvider = "script"

// Model is a model, and how to reach it.
type Model struct {
	Spec     string // provider:model
	Name     string // as the provider spells it
	Endpoint ai.Endpoint
	Script   string // the file of a script:FILE model, which has no endpoint
}

// Model chooses a run's model: the one requested, or else that of
// LEMON_DEFAULT_MODEL, the profile, [defaults], or the first provider that has
// a key. A profile of "" means the default one.
func (s *Settings) Model(requested, profile string) (Model, error) {
	chosen, err := s.profile(cmp.Or(profile, defaultProfile))
	if err != nil {
		return Model{}, err
	}
	spec := cmp.Or(strings.TrimSpace(requested), s.env.get("LEMON_DEFAULT_MODEL"), chosen.Model, s.Defaults.Model)
	if spec == "" {
		if spec, err = s.usualModel(); err != nil {
			return Model{}, messages.Errorf(messages.CodeNoModel, "no model is configured; %v", err)
		}
	}
	model, err := s.resolve(spec)
	if err != nil {
		return Model{}, messages.Errorf(messages.CodeNoModel, "cannot use the model %q: %v", spec, err)
	}
	return model, nil
}

// usualModel returns the model of a user who names none.
func (s *Settings) usualModel() (string, error) {
	id := s.Defaults.Provider
	if keyed := s.keyedPresets(); id == "" && len(keyed) > 0 {
		id = keyed[0]
	}
	if id == "" {
		id = s.ownProvider()
	}
	switch preset := presetFor(id); {
	case preset.hosted():
		return id + ":" + preset.model, nil
	case id == "":
		return "", fmt.Errorf(`set a provider's key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a model with --model ollama:qwen3, or with model = "provider:model" in [defaults] of %s`, s.userFile)
	case !s.hasProvider(id):
		return "", s.unknownProvider(id)
	}
	return "", fmt.Errorf(`name one of %s's with --model, or with model = "%s:NAME" in [defaults] of %s`, id, id, s.userFile)
}

// ownProvider returns the first provider that only the user's file defines, or "".
func (s *Settings) ownProvider() string {
	if own := s.providerIDs()[len(presets):]; len(own) > 0 {
		return own[0]
	}
	return ""
}

func (s *Settings) keyedPresets() []string {
	var ids []string
	for _, p := range presets {
		if key, _ := s.apiKey(p.id); key != "" && p.hosted() {
			ids = append(ids, p.id)
		}
	}
	return ids
}

func (s *Settings) resolve(spec string) (Model, error) {
	id, name, err := s.split(spec)
	if err != nil {
		return Model{}, err
	}
	if name == "" {
		return Model{}, errors.New("its name is missing; write provider:model, or script:FILE")
	}
	model := Model{Spec: id + ":" + name, Name: name}
	if id == scriptProvider {
		model.Script, err = expandTilde(name, s.env["HOME"])
		return model, err
	}
	model.Endpoint, err = s.endpoint(id)
	// Local servers have models with names like mistral:7b.
	if own := s.Defaults.Provider; err != nil && own != "" && own != id && !presetFor(own).hosted() {
		err = fmt.Errorf("%w; if it is a model of %s, write %q", err, own, own+":"+spec)
	}
	return model, err
}

// split parts a spec into a known provider and the name of its model. A name
// may hold colons, so the part before the first counts only if it is a provider.
func (s *Settings) split(spec string) (id, name string, err error) {
	prefix, rest, hasPrefix := strings.Cut(spec, ":")
	switch {
	case hasPrefix && s.hasProvider(prefix):
		return prefix, strings.TrimSpace(rest), nil
	case s.Defaults.Provider != "":
		id = s.Defaults.Provider
	case hasPrefix:
		id = prefix
	default:
		if id = s.impliedProvider(); id == "" {
			return "", "", fmt.Errorf("it names no provider; write provider:model, as in %q, or set provider in [defaults] of %s", "openai:"+spec, s.userFile)
		}
	}
	if !s.hasProvider(id) {
		return "", "", s.unknownProvider(id)
	}
	return id, spec, nil
}

// noteProvider makes the provider that a default model names, if any, the one
// of bare names. It is never the scripted one, which a project could then reach.
func (s *Settings) noteProvider(spec string) {
	if id, _, found := strings.Cut(spec, ":"); found && id != scriptProvider && s.hasProvider(id) {
		s.modelProvider = id
	}
}

// impliedProvider returns the provider of the default model, or else the only
// one that has a key, or "".
func (s *Settings) impliedProvider() string {
	if s.modelProvider != "" {
		return s.modelProvider
	}
	if keyed := s.keyedPresets(); len(keyed) == 1 {
		return keyed[0]
	}
	return ""
}

func (s *Settings) unknownProvider(id string) error {
	return fmt.Errorf("there is no provider %q (to add it, set base_url in %s of %s); %s",
		id, keyPath{"providers", id}.header(), s.userFile, suggest.Hint(id, s.providerIDs()))
}
