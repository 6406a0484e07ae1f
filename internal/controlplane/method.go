package controlplane

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"lemon/actors"
	"lemon/internal/suggest"
	"lemon/messages"
)

// method is a row of the table in methods.go.
type method struct {
	name  string
	scope string // or "" if it needs not even the handshake
	doc   string
	// waits marks a method that runs beside the connection's later requests.
	waits  bool
	params reflect.Type
	invoke func(context.Context, *exchange, json.RawMessage) (any, error)
}

// exchange is one request, as its handler sees it.
type exchange struct {
	*connection
	*actors.Runtime
	id string
}

// stream sends an item ahead of the answer.
func (x *exchange) stream(item any) { x.event(streamEvent, x.id, item) }

func define[P, R any](name, scope, doc string, handle func(context.Context, *exchange, P) (R, error)) method {
	return method{name: name, scope: scope, doc: doc, params: reflect.TypeFor[P](),
		invoke: func(ctx context.Context, x *exchange, raw json.RawMessage) (any, error) {
			var params P
			if err := decodeParams(raw, &params); err != nil {
				return nil, err
			}
			return handle(ctx, x, params)
		}}
}

func waiting(m method) method {
	m.waits = true
	return m
}

// find returns a method that this connection may invoke.
func (c *connection) find(name string) (method, error) {
	all := methods()
	at := slices.IndexFunc(all, func(m method) bool { return m.name == name })
	switch {
	case at >= 0 && (all[at].scope == "" || c.may(all[at].scope)):
		return all[at], nil
	case c.scopes == nil:
		return method{}, messages.Errorf(codeHandshakeRequired, "send connect first, with the token as auth.token")
	case at >= 0:
		return method{}, c.lacks(name, all[at].scope)
	}
	var names []string
	for _, m := range all {
		names = append(names, m.name)
	}
	return method{}, messages.Errorf(codeMethodNotFound, "there is no method %.60q; %s", name, suggest.Hint(name, names))
}

func (c *connection) lacks(what, scope string) error {
	return messages.Errorf(codeForbidden, "%s needs the scope %s, and this connection has [%s]; ask for it in connect", what, scope, strings.Join(c.scopes, ", "))
}
