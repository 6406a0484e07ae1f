package ai

import "time"

// Endpoint says where a provider is and how long to wait for it.
type Endpoint struct {
	ID      string // the provider's name in configuration
	API     string // the protocol; "" means OpenAI chat completions
	BaseURL string
	APIKey  string
	KeyHint string // where the key is set, for errors: "OPENAI_API_KEY"

	FirstTokenTimeout time.Duration // until the first real event
	StallTimeout      time.Duration // between real events
	MaxEventBytes     int
	MaxNesting        int
}

// Retry says how often a request that failed before any output is made again.
type Retry struct {
	Max       int           // retries after the first attempt
	BaseDelay time.Duration // doubles each time, unless the provider names a delay
}
