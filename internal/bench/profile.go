package main

import (
	"net/http"
	"os"
	"path/filepath"
)

// saveProfile writes what /debug/pprof answers to query, if profiles are wanted.
func (n *node) saveProfile(name, query string) error {
	if n.profiles == "" {
		return nil
	}
	profile, err := n.Page(n.ctx, http.MethodGet, "/debug/pprof/"+query, nil)
	if err == nil {
		err = os.MkdirAll(n.profiles, 0o755)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(n.profiles, name+".prof"), profile, 0o644)
}
