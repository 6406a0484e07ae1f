package controlplane

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"os"
	"slices"

	"lemon/internal/tokens"
	"lemon/messages"
)

// The scopes. A method needs all that it lists.
const (
	scopeRead      = tokens.Read
	scopeWrite     = tokens.Write
	scopeAdmin     = tokens.Admin
	scopeApprovals = tokens.Approvals
	scopePairing   = tokens.Pairing
	scopeContent   = tokens.Content
)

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
	token tokens.Token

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
	Policy   policy   `json:"policy"`
	Auth     struct {
		Role     string   `json:"role"`
		Scopes   []string `json:"scopes"`
		ClientID string   `json:"clientId"`
	} `json:"auth"`
}

// policy is the limits that a client must keep to.
type policy struct {
	MaxPayload       int `json:"maxPayload"`
	MaxBufferedBytes int `json:"maxBufferedBytes"`
	TickIntervalMs   int `json:"tickIntervalMs"`
}

// authenticate checks a connect, and returns its answer.
func (s *Server) authenticate(raw json.RawMessage, direct bool) (params connectParams, h hello, err error) {
	if err := decodeParams(raw, &params); err != nil {
		return params, h, err
	}
	if direct {
		params.Token = cmp.Or(params.Token, s.LoopbackToken)
	}
	var known bool
	if h.token, known = s.Tokens.Check(tokens.Plain, cmp.Or(params.Auth.Token, params.Token)); !known {
		return params, h, messages.Errorf(codeUnauthorized, "the token is missing, wrong, revoked or expired; send one from `lemon token create`, or the one in the node's node.json, as auth.token")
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
	h.Auth.Scopes = slices.DeleteFunc(append([]string{}, h.token.Scopes...), func(scope string) bool {
		return len(params.Scopes) > 0 && !slices.Contains(params.Scopes, scope)
	})
	return params, h, nil
}
