// Package aitest is a loopback server that speaks OpenAI's chat completions,
// with replies chosen by a test or a benchmark.
//
// Like a hosted API, it answers 400 to a history whose tool calls and results
// do not pair. The answer function may be called from many goroutines at once.
package aitest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Server serves on a free loopback port and keeps every request until it is
// dropped. For long runs, serve a [Handler] instead.
type Server struct {
	URL string // the base URL, ending in /v1

	http    *http.Server
	serving sync.WaitGroup

	mu       sync.Mutex
	requests []Request
	refused  []string
}

// Start serves answer until Close. It panics if no loopback port is free.
func Start(answer func(Request) Reply) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(fmt.Sprintf("aitest: %v", err))
	}
	s := &Server{URL: "http://" + listener.Addr().String() + "/v1"}
	s.http = &http.Server{Handler: handler{answer: answer, record: s.record}}
	s.serving.Go(func() { _ = s.http.Serve(listener) })
	return s
}

// Close drops every connection, which ends each open request's Context.
func (s *Server) Close() {
	_ = s.http.Close()
	s.serving.Wait()
}

// Requests returns the requests so far, refused ones too, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Refused returns the fault of each history that was refused.
func (s *Server) Refused() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refused)
}

func (s *Server) record(request Request, fault string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	if fault != "" {
		s.refused = append(s.refused, fault)
	}
}

// Handler serves answer as a [Server] does, but keeps no requests.
func Handler(answer func(Request) Reply) http.Handler {
	return handler{answer: answer, record: func(Request, string) {}}
}

type handler struct {
	answer func(Request) Reply
	record func(request Request, fault string)
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
		Refuse(http.StatusNotFound, "no route "+r.Method+" "+r.URL.Path)(w)
		return
	}
	request, err := readRequest(r)
	if err != nil {
		Refuse(http.StatusBadRequest, "unreadable request: "+err.Error())(w)
		return
	}
	fault := pairingFault(request.Messages)
	h.record(request, fault)
	if fault != "" {
		Refuse(http.StatusBadRequest, fault)(w)
		return
	}
	h.answer(request)(response{ResponseWriter: w, ctx: request.Context, whole: !request.streamed})
}

// response carries to a [Reply] what it needs to know of the request.
type response struct {
	http.ResponseWriter
	ctx   context.Context
	whole bool // the client did not ask for a stream
}

func (r response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r response) Flush() { _ = http.NewResponseController(r.ResponseWriter).Flush() }

func responseOf(w http.ResponseWriter) response {
	if r, ok := w.(response); ok {
		return r
	}
	return response{ResponseWriter: w, ctx: context.Background()}
}
