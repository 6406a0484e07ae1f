package controlplane

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"os"
	"slices"

	"lemon/messages"
)

// The scopes. A method needs all that it lists.
const (
	scopeRead      = "operator.read"
	scopeWrite     = "operator.write"
	scopeAdmin     = "operator.admin"
	scopeApprovals = "operator.approvals"
	scopePairing   = "operator.pairing"
	// scopeContent adds prompts, answers and tool calls to what scopeRead shows.
	scopeContent = "operator.content"
)

var allScopes = []string{scopeRead, scopeWrite, scopeAdmin, scopeApprovals, scopePairing, scopeContent}

type connectParams struct {
	Role string `json:"role,omitempty"`
	// Scopes can only narrow the token's.
	Scopes []string `json:"scopes,omitempty"`
	Client struct {
		ID string `json:"id"`
	} `json:"client"`
	// Clients send the token in either place.
	Token string `json:"token,omitempty"`
	Auth  struct {
		Token string `json:"token"`
	} `json:"auth,omitzero"`
	// Events, if false, starts the connection with no subscription.
	Events *bool `json:"events,omitempty"`
}

// hello answers a connect, in place of a response.
type hello struct {
	Type     string `json:"type"`
	Protocol int    `json:"protocol"`
	Server   struct {
		Version string `json:"version"`
		Host    string `json:"host"`
		ConnID  string `json:"connId"`
	} `json:"server"`
	Features struct {
		Methods []string `json:"methods"`
		Events  []string `json:"events"`
	} `json:"features"`
	Snapshot struct{} `json:"snapshot"`
	Policy   struct {
		MaxPayload       int `json:"maxPayload"`
		MaxBufferedBytes int `json:"maxBufferedBytes"`
		TickIntervalMs   int `json:"tickIntervalMs"`
	} `json:"policy"`
	Auth struct {
		Role     string   `json:"role"`
		Scopes   []string `json:"scopes"`
		ClientID string   `json:"clientId"`
	} `json:"auth"`
}

// authenticate checks a connect, and returns its answer.
func (s *Server) authenticate(raw json.RawMessage) (params connectParams, h hello, err error) {
	if err := decodeParams(raw, &params); err != nil {
		return params, h, err
	}
	if !s.knows(cmp.Or(params.Auth.Token, params.Token)) {
		return params, h, messages.Errorf(codeUnauthorized, "the token is missing or wrong; send the one in the node's node.json as auth.token")
	}
	if h.Auth.Role = cmp.Or(params.Role, "operator"); h.Auth.Role != "operator" {
		return params, h, messages.Errorf(codeForbidden, "the role %.40q cannot connect here; use operator", params.Role)
	}
	h.Type, h.Protocol = "hello-ok", protocol
	h.Server.Version, h.Server.ConnID = s.Version, rand.Text()[:12]
	h.Server.Host, _ = os.Hostname()
	h.Features.Events = eventNames
	for _, m := range methods() {
		h.Features.Methods = append(h.Features.Methods, m.name)
	}
	h.Policy.MaxPayload, h.Policy.MaxBufferedBytes, h.Policy.TickIntervalMs = s.FrameBytes, 8<<20, int(pingEvery.Milliseconds())
	h.Auth.ClientID = params.Client.ID
	h.Auth.Scopes = slices.DeleteFunc(slices.Clone(allScopes), func(scope string) bool {
		return len(params.Scopes) > 0 && !slices.Contains(params.Scopes, scope)
	})
	return params, h, nil
}
