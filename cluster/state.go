package cluster

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"

	"lemon/persistence"
)

var stateTable = persistence.NewTable[state]("cluster")

const stateKey = "self"

// state is all that a node stores of its cluster. Its JSON is the store's format.
type state struct {
	Place place `json:"place,omitzero"`
	// JoinKey is the key of a join that may have half succeeded, by invite.
	JoinKey map[string]ed25519.PrivateKey `json:"joinKey,omitempty"`

	Name   string             `json:"name,omitempty"`
	Key    ed25519.PrivateKey `json:"key,omitempty"`
	Cert   []byte             `json:"cert,omitempty"`
	CA     []byte             `json:"ca,omitempty"`
	Roster *signedRoster      `json:"roster,omitempty"`
	// Invite is the ID of the one that the node joined with.
	Invite string `json:"invite,omitempty"`
	// Removed is set once the authority has said so.
	Removed bool `json:"removed,omitempty"`

	// Known is by fingerprint, so that a name's next holder inherits nothing.
	Known map[string]acquaintance `json:"known,omitempty"`

	// Only the authority has these.
	CAKey   ed25519.PrivateKey    `json:"caKey,omitempty"`
	Invites map[string]invitation `json:"invites,omitempty"`
}

// acquaintance is what a node remembers of another.
type acquaintance struct {
	Address    string `json:"address,omitempty"`
	Version    string `json:"version,omitempty"`
	LastSeenMs int64  `json:"lastSeenMs,omitempty"`
	// Allowed says whether it may run work here. Unset, only the authority may.
	Allowed *bool `json:"allowed,omitempty"`
}

// view is a state, parsed. It never changes.
type view struct {
	state
	roster   roster
	ca       *x509.Certificate
	identity tls.Certificate
}

func (s state) view() (v *view, err error) {
	v = &view{state: s}
	if !v.member() {
		return v, nil
	}
	if v.ca, err = x509.ParseCertificate(s.CA); err == nil {
		v.roster, err = s.Roster.open(v.ca)
	}
	if err == nil {
		v.identity = tls.Certificate{Certificate: [][]byte{s.Cert, s.CA}, PrivateKey: s.Key}
		v.identity.Leaf, err = x509.ParseCertificate(s.Cert)
	}
	if err != nil {
		return nil, fmt.Errorf("the cluster's credentials are damaged: %w", err)
	}
	return v, nil
}

func (v *view) member() bool    { return v.Name != "" }
func (v *view) authority() bool { return v.CAKey != nil }

func (v *view) knows(name string) acquaintance { return v.Known[v.roster.Members[name].fingerprint()] }

func (v *view) addressOf(name string) string {
	return cmp.Or(v.knows(name).Address, v.roster.Members[name].Address)
}

// allows reports whether the holder of a key may run work here.
func (v *view) allows(who credential) bool {
	if allowed := v.Known[who.fingerprint].Allowed; allowed != nil {
		return *allowed
	}
	return who.name == v.roster.Authority
}

// edit stores what change does to a copy of the state, and then makes it current.
func (c *Cluster) edit(change func(*state) error) error {
	c.editing.Lock()
	defer c.editing.Unlock()
	before, err := json.Marshal(c.view.Load().state)
	var next state
	if err == nil {
		err = json.Unmarshal(before, &next)
	}
	if err == nil {
		err = change(&next)
	}
	if after, _ := json.Marshal(next); err != nil || bytes.Equal(before, after) {
		return err
	}
	v, err := next.view()
	if err != nil {
		return err
	}
	if err := c.options.Store.Update(func(tx *persistence.Tx) error { stateTable.Put(tx, stateKey, next); return nil }); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.view.Store(v)
	c.announce()
	return nil
}

// remember changes what is known of the holder of a key.
func (s *state) remember(fingerprint string, change func(*acquaintance)) {
	known := s.Known[fingerprint]
	if change(&known); s.Known == nil {
		s.Known = map[string]acquaintance{}
	}
	s.Known[fingerprint] = known
}
