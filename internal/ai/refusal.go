package ai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// refusal is an error from a server, whatever shape it came in.
type refusal struct {
	status int      // as in HTTP, or 0 if none is known
	words  []string // the explanation
	labels []string // codes and types
}

// refused explains an error body. The status is 0 for an error that came
// inside a successful response.
func (s *server) refused(status int, body []byte) *Error {
	r := refusal{status: status}
	var value any
	if json.Unmarshal(body, &value) == nil {
		r.gather(value)
		body, _ = json.Marshal(value) // without escapes that would disguise a key
	}
	if len(r.words) == 0 {
		r.words = []string{string(body)}
	}
	said := cmp.Or(s.quote(strings.Join(r.words, ": ")), "no reason given")
	if r.status != 0 {
		said = fmt.Sprintf("HTTP %d: %s", r.status, said)
	}
	return s.explain(r, said)
}

func (r *refusal) gather(value any) {
	switch value := value.(type) {
	case string:
		if value != "" && !slices.Contains(r.words, value) {
			r.words = append(r.words, value)
		}
	case []any:
		for _, item := range value[:min(len(value), 16)] {
			r.gather(item)
		}
	case map[string]any:
		for _, key := range []string{"code", "status", "status_code", "type"} {
			r.label(value[key])
		}
		for _, key := range []string{"error", "errors", "message", "msg", "detail", "loc", "metadata", "raw", "choices"} {
			r.gather(value[key])
		}
	}
}

func (r *refusal) label(value any) {
	if value == nil {
		return
	}
	label := fmt.Sprint(value)
	r.labels = append(r.labels, label)
	if status, _ := strconv.Atoi(label); r.status == 0 && status >= 400 && status < 600 {
		r.status = status
	}
}

// explain reads words as well as the status, since servers disagree on which
// status a full context or a spent quota deserves.
func (s *server) explain(r refusal, said string) *Error {
	text := strings.ToLower(strings.Join(slices.Concat(r.labels, r.words), "\n"))
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	switch {
	case r.status == http.StatusUnauthorized:
		return s.keyRefused(said)
	case r.status == http.StatusPaymentRequired,
		mentions("insufficient_quota", "insufficient balance", "insufficient credits", "credit balance", "billing_hard_limit"),
		mentions("exceeded your current quota") && !mentions("retry in"):
		return s.fail(CodeRateLimited, "says that the quota is spent (%s); add credit or choose another model", said)
	case r.status == http.StatusTooManyRequests, r.status == 0 && mentions("rate_limit", "rate limit", "too many requests"):
		return s.transient(CodeRateLimited, "is limiting requests (%s); wait and try again", said)
	case r.status == http.StatusRequestEntityTooLarge,
		mentions("context_length", "context length", "context window", "context size", "prompt is too long", "input is too long",
			"maximum prompt length", "maximum model length", "input token count", "reduce the length of the messages"):
		return s.fail(CodeOverflow, "says that the conversation is too long for the model (%s); start a new session or choose a model with a larger window", said)
	case r.status == http.StatusForbidden,
		r.status < 500 && mentions("invalid_api_key", "invalid api key", "incorrect api key", "valid api key", "api key not valid", "authentication_error"):
		return s.keyRefused(said)
	case r.status == http.StatusNotFound, mentions("model_not_found"):
		return s.fail(CodeFailed, "has no such model or path (%s); check the model's name and the base_url, %s", said, s.shown())
	case r.status == http.StatusRequestTimeout, r.status >= 500, mentions("overloaded"), r.status == 0 && !mentions("invalid_request"):
		return s.transient(CodeFailed, "failed (%s); try again later", said)
	}
	return s.fail(CodeFailed, "refused the request (%s); check the model and the provider's settings", said)
}

func (s *server) keyRefused(said string) *Error {
	if s.APIKey == "" {
		return s.fail(CodeAuth, "needs an API key (%s); set %s", said, s.KeyHint)
	}
	return s.fail(CodeAuth, "refused the API key (%s); check %s", said, s.KeyHint)
}

// retryAfter returns how long a response asks its client to wait, or zero.
func retryAfter(header http.Header, now time.Time) time.Duration {
	if wait, ok := parseWait(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait
	}
	value := header.Get("Retry-After")
	if wait, ok := parseWait(value, time.Second); ok {
		return wait
	}
	due, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The server's own clock is used if it is given, as ours may differ.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return max(due.Sub(now), 0)
}

// parseWait reads a number of units. The cap keeps a huge one from overflowing.
func parseWait(number string, unit time.Duration) (time.Duration, bool) {
	const year = 365 * 24 * time.Hour
	count, err := strconv.ParseFloat(number, 64)
	return time.Duration(min(count*float64(unit), float64(year))), err == nil && count >= 0
}
