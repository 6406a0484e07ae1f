package node

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"lemon/messages"
	"lemon/persistence"
)

// Endpoint is the content of node.json: how to reach the node of a home.
type Endpoint struct {
	PID       int    `json:"pid"`
	URL       string `json:"url"`
	Token     string `json:"token"`
	Temporary bool   `json:"temporary,omitempty"`
}

func endpointFile(home string) string { return filepath.Join(home, "node.json") }

// announce writes node.json, whole or not at all. It is not synced, since it
// means nothing once the machine has gone down.
func (n *Node) announce() error {
	path := endpointFile(n.options.Home)
	data, err := json.Marshal(n.endpoint)
	if err != nil {
		return err
	}
	// Only the holder of the store gets here, so the name is free to use.
	draft := path + ".new"
	_ = os.Remove(draft)
	if err = os.WriteFile(draft, append(data, '\n'), 0o600); err == nil {
		err = os.Rename(draft, path)
	}
	if errors.Is(err, syscall.ENOSPC) {
		return messages.Errorf(messages.CodeDiskFull, "cannot write %s, as the disk is full; free some space", path)
	} else if err != nil {
		return err
	}
	n.onClose(func() error {
		_ = os.Remove(path)
		return nil
	})
	n.log.Info().Str("name", n.identity.Name).Str("url", n.endpoint.URL).Msg("ready")
	return nil
}

// readEndpoint returns the endpoint of the home's node. What a killed node left
// behind does not count: another program may have its port by now.
func readEndpoint(home string) (endpoint Endpoint, found bool) {
	data, err := os.ReadFile(endpointFile(home))
	if err != nil || json.Unmarshal(data, &endpoint) != nil {
		return Endpoint{}, false
	}
	return endpoint, endpoint.URL != "" && persistence.InUse(storeDir(home))
}
