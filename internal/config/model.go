package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lemon/internal/ai"
	"lemon/internal/catalog"
	"lemon/internal/suggest"
	"lemon/messages"
)

// scriptProvider is the provider of script:FILE, whose replies are in the file.
const scriptProvider = "script"

// Defaults is the [defaults] table.
type Defaults struct {
	Provider      string `toml:"provider" is:"name" doc:"The provider of a model that names none."`
	Model         string `toml:"model" is:"name" doc:"The model of runs that name none, as provider:model or @role."`
	ThinkingLevel string `toml:"thinking_level" is:"thinking" doc:"How hard a model thinks. Unset, that is left to its provider."`
	Timezone      string `toml:"timezone" is:"name" doc:"An IANA name, for schedules, reminders and the time that the model is told. Default: the machine's."`
}

// Model is a model, and how to reach it.
type Model struct {
	Spec     string // provider:model
	Name     string // as the provider spells it
	Endpoint ai.Endpoint
	Script   string // the file of a script:FILE model, which has no endpoint
}

// Model chooses a run's model: the one requested, or else that of
// [Settings.DefaultModel]. A profile of "" means the default one.
func (s *Settings) Model(requested, profile string) (Model, error) {
	_, err := s.profile(cmp.Or(profile, defaultProfile))
	spec := strings.TrimSpace(requested)
	if spec == "" && err == nil {
		spec, _, err = s.DefaultModel(profile)
	}
	if err != nil {
		return Model{}, err
	}
	model, err := s.resolve(spec)
	if err != nil {
		return Model{}, messages.Errorf(messages.CodeNoModel, "cannot use the model %q: %v", spec, err)
	}
	return model, nil
}

// DefaultModel returns the model of a profile's runs that name none, as it is
// written, and where that is.
func (s *Settings) DefaultModel(profile string) (spec, source string, err error) {
	profile = cmp.Or(profile, defaultProfile)
	switch variable := s.env.get("LEMON_DEFAULT_MODEL"); {
	case variable != "":
		return variable, "LEMON_DEFAULT_MODEL", nil
	case s.Profiles[profile].Model != "":
		return s.Profiles[profile].Model, "model in [profiles." + profile + "]", nil
	case s.Defaults.Model != "":
		return s.Defaults.Model, "model in [defaults]", nil
	case s.Roles[defaultRole] != "":
		return s.Roles[defaultRole], "default in [model_roles]", nil
	}
	if spec, err = s.usualModel(); err != nil {
		return "", "", messages.Errorf(messages.CodeNoModel, "no model is configured; %v", err)
	}
	if s.Defaults.Provider != "" {
		return spec, "the usual model of the default provider", nil
	}
	return spec, "the usual model of the first provider with a key", nil
}

// ThinkingLevel returns a level in its usual spelling. "" stays "".
func ThinkingLevel(level string) (string, error) {
	if level = strings.TrimSpace(level); level == "" {
		return "", nil
	}
	level, err := toChoice(level, ai.ThinkingLevels())
	if err != nil {
		return "", messages.Errorf(messages.CodeUsage, "the thinking level %v", err)
	}
	return level, nil
}

// usualModel returns the model of a user who names none.
func (s *Settings) usualModel() (string, error) {
	id := s.Defaults.Provider
	var cause error
	if id == "" {
		id, cause = s.firstKeyed()
	}
	if id == "" {
		id = s.ownProvider()
	}
	switch preset := presetFor(id); {
	case preset.hosted():
		return id + ":" + preset.model, nil
	case id == "":
		return "", withCause(fmt.Errorf("run `lemon setup`, or "+`set a provider's key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a model with --model ollama:qwen3, or with model = "provider:model" in [defaults] of %s`, s.userFile), cause)
	case !s.hasProvider(id):
		return "", s.unknownProvider(id)
	}
	return "", fmt.Errorf(`name one of %s's with --model, or with model = "%s:NAME" in [defaults] of %s`, id, id, s.userFile)
}

// ownProvider returns the first provider that the user has given an address, or "".
func (s *Settings) ownProvider() string {
	for _, id := range s.providerIDs() {
		if _, configured := s.Providers[id]; configured && !presetFor(id).hosted() {
			return id
		}
	}
	return ""
}

// firstKeyed returns the first hosted provider that has a key, or else "" and any
// failure that may be why. The secret sources are run only if nothing else has one.
func (s *Settings) firstKeyed() (id string, passed error) {
	for _, p := range presets {
		if p.hosted() && s.hasKey(p) {
			return p.id, nil
		}
	}
	for _, p := range presets[:len(presets)-len(localServers())] {
		found, err := s.exported(true, p.keyVariables()...)
		if found.key != "" {
			return p.id, nil
		}
		passed = cmp.Or(passed, err)
	}
	return "", passed
}

func (s *Settings) resolve(spec string) (Model, error) {
	spec, err := s.unalias(spec)
	if err != nil {
		return Model{}, err
	}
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
	model.Endpoint, err = s.endpoint(id, name)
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
	case hasPrefix && s.hasProvider(prefix) && !s.namesOwnModel(presetFor(prefix)):
		return prefix, strings.TrimSpace(rest), nil
	case hasPrefix && slices.Contains(signInOnly, prefix):
		id = prefix
	case s.Defaults.Provider != "":
		id = s.Defaults.Provider
	case hasPrefix:
		id = prefix
	default:
		if id = s.impliedProvider(spec); id == "" {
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

// namesOwnModel reports whether a preset's id begins the name of a model of the
// user's default server, as qwen does in qwen:7b.
func (s *Settings) namesOwnModel(p preset) bool {
	own := s.Defaults.Provider
	_, configured := s.Providers[p.id]
	return p.alsoModel && own != "" && !presetFor(own).hosted() && !configured && !s.hasKey(p)
}

// impliedProvider returns the provider of a bare name: that of the default model,
// or the first with a key that lists the name, or the only one with a key, or "".
func (s *Settings) impliedProvider(name string) string {
	if s.modelProvider != "" {
		return s.modelProvider
	}
	// The default model may be a role's.
	spec, _ := s.Roles.follow(cmp.Or(s.Defaults.Model, "@"+defaultRole))
	if id, _, found := strings.Cut(spec, ":"); found && id != scriptProvider && s.hasProvider(id) {
		return id
	}
	var keyed []preset
	for _, p := range presets {
		if !p.hosted() || !s.hasKey(p) || len(keyed) > 0 && p.incidental {
			continue
		}
		if _, listed := catalog.Find(p.id, name); listed {
			return p.id
		}
		// Two presets that share a variable are one account.
		if len(keyed) == 0 || !slices.Contains(p.keyVariables(), keyed[0].keyVariables()[0]) {
			keyed = append(keyed, p)
		}
	}
	if len(keyed) == 1 {
		return keyed[0].id
	}
	return ""
}

func (s *Settings) unknownProvider(id string) error {
	if slices.Contains(signInOnly, id) {
		return fmt.Errorf("%s needs an OAuth sign-in, which Lemon does not do; use a provider that takes an API key, such as openai or anthropic", id)
	}
	ids := s.providerIDs()
	hint := suggest.Hint(id, ids)
	// Several ids are longer than the name that people know.
	if i := slices.IndexFunc(ids, func(long string) bool { return slices.Contains(strings.Split(long, "_"), id) }); i >= 0 {
		hint = fmt.Sprintf("did you mean %q?", ids[i])
	} else if id == "gemini" {
		hint = `did you mean "google"?`
	}
	return fmt.Errorf("there is no provider %q (to add it, set base_url in %s of %s); %s", id, keyPath{"providers", id}.header(), s.userFile, hint)
}
