package executor

import (
	"lemon/internal/ai"
	"lemon/messages"
)

func (e *Executor) provider(s setup) (provider ai.Provider, err error) {
	if s.model.Script != "" {
		provider, err = ai.Scripted(s.model.Script)
	} else if provider, err = e.providerAt(s.model.Endpoint); err == nil {
		provider = ai.WithRetry(provider, s.settings.Retry())
	}
	if err != nil {
		return nil, messages.Errorf(messages.CodeNoModel, "cannot use the model: %v", err)
	}
	return provider, nil
}

// providerAt keeps one provider for each configured endpoint, since a provider
// remembers its encoded tools and what its server refuses.
func (e *Executor) providerAt(endpoint ai.Endpoint) (ai.Provider, error) {
	if known, found := e.providers.Load(endpoint); found {
		return known.(ai.Provider), nil
	}
	provider, err := ai.New(endpoint)
	if err == nil {
		e.providers.Store(endpoint, provider)
	}
	return provider, err
}
