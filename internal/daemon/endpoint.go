package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"lemon/internal/controlplane"
)

// Endpoint is the way to a node.
type Endpoint struct {
	PID        int
	URL, Token string
}

// Announced waits until the process, which is a node, has written node.json in home.
func (p *Process) Announced(ctx context.Context, home string) (e Endpoint, err error) {
	err = p.Await(ctx, func() bool {
		announced, _ := os.ReadFile(filepath.Join(home, "node.json"))
		return json.Unmarshal(announced, &e) == nil && e.PID == p.Pid
	})
	return e, err
}

// Dial opens a WebSocket, which lasts as long as the process.
func (e Endpoint) Dial(ctx context.Context) (*controlplane.Client, error) {
	return controlplane.Dial(ctx, e.URL, e.Token)
}

// Page makes a request of the node's HTTP side. Any answer but 200 is an error.
func (e Endpoint) Page(ctx context.Context, method, path string, body io.Reader) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.URL+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+e.Token)
	response, err := (&http.Transport{DisableKeepAlives: true, DisableCompression: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, text)
	}
	return text, err
}

// Metrics returns the values of metrics that have no labels, in the order asked.
func (e Endpoint) Metrics(ctx context.Context, names ...string) ([]float64, error) {
	page, err := e.Page(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(names))
	for i, name := range names {
		_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
		number, _, _ := strings.Cut(rest, "\n")
		if values[i], err = strconv.ParseFloat(number, 64); err != nil {
			return nil, fmt.Errorf("/metrics has no value for %s", name)
		}
	}
	return values, nil
}

// Collect has the node free all of its garbage.
func (e Endpoint) Collect(ctx context.Context) error {
	for range 2 { // what a sync.Pool holds survives one collection
		if _, err := e.Page(ctx, http.MethodGet, "/debug/pprof/heap?gc=1", nil); err != nil {
			return err
		}
	}
	return nil
}
