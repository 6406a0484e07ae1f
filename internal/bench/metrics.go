package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// get fetches one of the node's private pages.
func (n *node) get(path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(n.ctx, http.MethodGet, n.endpoint.URL+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+n.endpoint.Token)
	response, err := (&http.Transport{DisableKeepAlives: true, DisableCompression: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// metrics returns the values of metrics that have no labels, in the order asked.
func (n *node) metrics(names ...string) ([]float64, error) {
	page, err := n.get("/metrics")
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

// saveProfile writes what /debug/pprof answers to query, if profiles are wanted.
func (n *node) saveProfile(name, query string) error {
	if n.profiles == "" {
		return nil
	}
	profile, err := n.get("/debug/pprof/" + query)
	if err == nil {
		err = os.MkdirAll(n.profiles, 0o755)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(n.profiles, name+".prof"), profile, 0o644)
}
