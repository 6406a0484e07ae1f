package ai

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	connectTimeout = 10 * time.Second
	maxErrorBytes  = 64 << 10    // how much of a refusal's body is read
	errorGrace     = time.Second // and for how long
)

var httpClient = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: connectTimeout,
			ForceAttemptHTTP2:   true,
			// Without pings, retries would go down the same dead connection.
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConns:        512,
			MaxIdleConnsPerHost: 256,
			IdleConnTimeout:     90 * time.Second,
			WriteBufferSize:     32 << 10, // a usual request leaves in one write
			DisableCompression:  true,     // proxies hold back what they compress
		},
		// Following a redirect would send the conversation to an address that
		// the user did not configure.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
})

// server is a checked [Endpoint]: the part of a provider that is the same for
// every protocol.
type server struct {
	Endpoint
	base    *url.URL
	secrets secrets
}

func newServer(endpoint Endpoint) (*server, error) {
	endpoint.APIKey = strings.TrimSpace(endpoint.APIKey)
	endpoint.KeyHint = cmp.Or(endpoint.KeyHint, "providers."+endpoint.ID+".api_key")
	base, err := url.Parse(strings.TrimSpace(endpoint.BaseURL))
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		// The value is not quoted, as it may hold a password.
		return nil, fmt.Errorf("provider %q has no usable base_url; set one such as http://127.0.0.1:8080/v1", endpoint.ID)
	}
	aws := &endpoint.AWS
	for _, value := range []*string{&aws.AccessKeyID, &aws.SecretAccessKey, &aws.SessionToken, &aws.Region} {
		*value = strings.TrimSpace(*value)
	}
	if strings.ContainsFunc(endpoint.APIKey+aws.AccessKeyID+aws.SessionToken+aws.Region, unicode.IsControl) {
		return nil, fmt.Errorf("the key of provider %q holds a line break or control character; check %s", endpoint.ID, endpoint.KeyHint)
	}
	return &server{Endpoint: endpoint, base: base, secrets: secretsOf(base, endpoint.APIKey, aws.AccessKeyID, aws.SecretAccessKey, aws.SessionToken)}, nil
}

// send returns the body of a successful response, or else an [*Error].
func (s *server) send(request *http.Request) (io.ReadCloser, error) {
	response, err := httpClient().Do(request)
	if err != nil {
		return nil, s.networkError(err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	if target, err := response.Location(); err == nil && response.StatusCode < http.StatusBadRequest {
		return nil, s.fail(CodeFailed, "redirects to %s; correct its base_url", s.quote(address(target)))
	}
	// If the body breaks off or stalls, the status and what did arrive still say why.
	defer time.AfterFunc(errorGrace, func() { _ = response.Body.Close() }).Stop()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	exception, _, _ := strings.Cut(response.Header.Get("X-Amzn-Errortype"), ":")
	failure := s.refused(response.StatusCode, body, exception)
	failure.RetryAfter = cmp.Or(retryAfter(response.Header, time.Now()), failure.RetryAfter)
	switch response.Header.Get("X-Should-Retry") {
	case "true":
		failure.Retryable = failure.Retryable || failure.Code == CodeFailed
	case "false":
		failure.Retryable = false
	}
	return nil, failure
}

// networkError tells a server that is not there, which waiting seldom mends,
// from a connection that broke.
func (s *server) networkError(err error) *Error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	cause := s.quote(err.Error())
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return s.fail(CodeUnreachable, "at %s is not trusted (%s); check its base_url, or name its authority in SSL_CERT_FILE", s.shown(), cause)
	}
	op, _ := errors.AsType[*net.OpError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case op != nil && op.Op == "proxyconnect":
		return s.fail(CodeUnreachable, "cannot be reached through the proxy (%s); check HTTPS_PROXY and HTTP_PROXY", cause)
	case op != nil && op.Op == "dial", errors.Is(err, http.ErrSchemeMismatch), notTLS,
		strings.Contains(cause, "TLS handshake timeout"): // net/http does not export this error
		return s.fail(CodeUnreachable, "cannot be reached at %s (%s); check that it is running and that its base_url is right", s.shown(), cause)
	}
	return s.transient(CodeFailed, "dropped the connection to %s (%s); try again", s.shown(), cause)
}

// fail makes an error whose message goes on from the provider's name. Text from
// outside must pass through quote first.
func (s *server) fail(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf("provider %q ", s.ID) + fmt.Sprintf(format, args...)}
}

// transient is fail for an error that a retry may mend.
func (s *server) transient(code, format string, args ...any) *Error {
	failure := s.fail(code, format, args...)
	failure.Retryable = true
	return failure
}

func (s *server) tooLarge() *Error {
	return s.fail(CodeFailed, "sent an event of more than %d bytes; raise limits.provider_event_bytes to allow it", s.MaxEventBytes)
}

func (s *server) checkNesting(shape jsonShape) error {
	if s.MaxNesting > 0 && shape.deepest > s.MaxNesting {
		return s.fail(CodeFailed, "sent JSON nested more than %d deep; raise limits.nesting to allow it", s.MaxNesting)
	}
	return nil
}

// address is a URL without the parts that may hold credentials.
func address(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }
