// Package ai talks to language models. It imports nothing else of Lemon.
//
// A [Provider] turns one [Request] into one whole assistant [Message], or an
// [*Error]. A reply that was cut short is an error, so a caller never holds
// half a tool call.
package ai

import (
	"context"
	"encoding/json"
)

// Provider speaks one protocol to one server. It is safe for concurrent use.
type Provider interface {
	// Stream asks the model once. It calls emit, on the calling goroutine, as
	// the reply arrives. When ctx ends it returns ctx's cause.
	Stream(ctx context.Context, request Request, emit func(Delta)) (Message, error)
}

// Request is everything that a model sees.
type Request struct {
	Model    string // as the provider spells it, without "provider:"
	System   string
	Messages []Message
	Tools    []Tool

	// Unless they are set, these are left to the provider.
	Temperature *float64
	MaxTokens   int    // of the reply, with its thinking
	Thinking    string // one of [ThinkingLevels]

	// CacheKey is the same for requests that start alike. It is empty for one that
	// no later request will build on.
	CacheKey string
	Traits   Traits
	// Tokens is about how large the request is, or 0 if the caller does not say.
	Tokens int `json:"-"`

	// Wasted, if set, is told of each reply that failed after its server had counted
	// tokens for it, such as one that was empty, withheld or cancelled.
	Wasted func(provider, model string, usage Usage) `json:"-"`
}

// Traits are what is known of a model. The zero value is a model of which nothing is.
type Traits struct {
	Known     bool
	MaxOutput int // tokens
	Thinks    bool
	Sees      bool // takes images
}

// ThinkingLevels lists how hard a model can be asked to think. With "auto" it decides.
func ThinkingLevels() []string {
	return []string{"off", "minimal", "low", "medium", "high", "xhigh", "auto"}
}

// Tool describes a tool to a model.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments
	// Plain marks a schema that is compact, and that most providers take as it is.
	Plain bool
}

// Delta is a piece of news about a reply in progress. One field is set.
type Delta struct {
	Text     string
	Thinking string
	Tool     string // the name of a tool that the model has begun to call
	Notice   string // for the user, such as why a request is being retried
}
