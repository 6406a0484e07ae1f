package main

import "encoding/json"

// fixedPrompt counts the bytes of a session's first request, as the model gets
// it, but for the user's own words.
func fixedPrompt(l *lab) (figures, error) {
	requests, err := l.recordSession()
	if err != nil {
		return nil, err
	}
	words, err := json.Marshal(question)
	return figures{"prompt": float64(len(requests[0].Body) - len(words))}, err
}
