package cluster

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"errors"
	"maps"
	"time"

	"lemon/messages"
)

const (
	maxInviteLife = 30 * 24 * time.Hour
	maxInvites    = 1024
)

// invitation is an invite as the authority keeps it. It stays for a while after
// it has expired, so that its refusal can say why.
type invitation struct {
	Name        string `json:"name"`
	ExpiresAtMs int64  `json:"expiresAtMs"`
	Allow       bool   `json:"allow,omitempty"`
	// UsedBy is the fingerprint of the key that joined with it.
	UsedBy string `json:"usedBy,omitempty"`
}

func (v *view) mayAdmit() error {
	switch {
	case !v.member():
		return errNoCluster
	case !v.authority():
		return messages.Errorf(messages.CodeNodeForbidden, "only the cluster's first node, %q, invites and removes; run this there", v.roster.Authority)
	}
	return nil
}

var errNoCluster = messages.Errorf(messages.CodeNoCluster,
	"this node has no cluster port open; restart it with `lemon node start --cluster ADDR`, with an address that other machines can reach")

// Invite makes an invite for a name, in place of any that is unused. With allow,
// the node that joins may run work on this one.
func (c *Cluster) Invite(name string, allow bool, life time.Duration) (messages.Invite, error) {
	v := c.view.Load()
	if c.port == nil {
		return messages.Invite{}, errNoCluster
	}
	if err := errors.Join(v.mayAdmit(), CheckName(name)); err != nil {
		return messages.Invite{}, messages.AsError(err)
	}
	if life <= 0 || life > maxInviteLife {
		return messages.Invite{}, messages.Errorf(messages.CodeUsage, "an invite cannot last %s; choose up to 30 days", life)
	}
	secret := &code{name: name, address: c.Address(), pin: digestOf(v.CA, pinBytes), secret: random(secretBytes)}
	invite := messages.Invite{Name: name, Code: secret.String(), Address: secret.address, ExpiresAtMs: time.Now().Add(life).UnixMilli()}
	return invite, c.edit(func(s *state) error {
		if err := c.view.Load().roster.hasRoomFor(name); err != nil {
			return err
		}
		s.withdrawInvites(name)
		maps.DeleteFunc(s.Invites, func(_ string, old invitation) bool {
			return time.Since(time.UnixMilli(old.ExpiresAtMs)) > maxInviteLife
		})
		if len(s.Invites) >= maxInvites {
			return messages.Errorf(messages.CodeConflict, "there are %d recent invites; withdraw unused ones with `lemon node remove NAME`", maxInvites)
		}
		if s.Invites == nil {
			s.Invites = map[string]invitation{}
		}
		s.Invites[secret.id()] = invitation{Name: name, ExpiresAtMs: invite.ExpiresAtMs, Allow: allow}
		return nil
	})
}

func (r roster) hasRoomFor(name string) error {
	if _, taken := r.Members[name]; taken {
		return messages.Errorf(messages.CodeNameTaken, "a node is already named %q; choose another name, or free it with `lemon node remove %s`", name, name)
	}
	if len(r.Members) >= maxMembers {
		return messages.Errorf(messages.CodeConflict, "the cluster has its limit of %d nodes; remove one with `lemon node remove NAME`", maxMembers)
	}
	return nil
}

func (s *state) withdrawInvites(name string) (found bool) {
	before := len(s.Invites)
	maps.DeleteFunc(s.Invites, func(_ string, old invitation) bool { return old.Name == name && old.UsedBy == "" })
	return len(s.Invites) < before
}

type pairing struct {
	greeting
	Secret []byte `json:"secret"`
}

type welcome struct {
	Cert   []byte        `json:"cert"`
	CA     []byte        `json:"ca"`
	Roster *signedRoster `json:"roster"`
}

func (c *Cluster) mayJoin(invite *code, leave bool) error {
	v := c.view.Load()
	alone := v.authority() && len(v.roster.Members) == 1
	switch sameCluster := bytes.Equal(digestOf(v.CA, pinBytes), invite.pin); {
	case sameCluster && v.authority():
		return messages.Errorf(messages.CodeUsage, "this node made that invite; use it on the machine that is to be %q, or set LEMON_HOME to another folder", invite.name)
	case !v.member() || v.Removed || alone || leave || sameCluster && v.Name == invite.name:
		return nil
	}
	return messages.Errorf(messages.CodeConflict,
		"this node is already %q in the cluster of %q; start it with `lemon node start`, or add --leave to give that up", v.Name, v.roster.Authority)
}

// join pairs with the authority. Its key is stored first, so that if either side
// dies half-way the same invite finishes the job.
func (c *Cluster) join(ctx context.Context, invite *code, at place) error {
	if v := c.view.Load(); v.Invite == invite.id() && !v.Removed {
		return c.edit(func(s *state) error { s.Place = at; return nil })
	}
	err := c.edit(func(s *state) error {
		if s.JoinKey[invite.id()] == nil {
			s.JoinKey = map[string]ed25519.PrivateKey{invite.id(): newKey()}
		}
		return nil
	})
	if err != nil {
		return err
	}
	key := c.view.Load().JoinKey[invite.id()]
	identity, err := selfSigned(invite.name, key)
	if err != nil {
		return err
	}
	var answer welcome
	request := pairing{greeting: c.greeting(), Secret: invite.secret}
	if err := c.askOnce(ctx, invite.address, identity, invite.pins, methodPair, request, &answer); err != nil {
		if _, refused := errors.AsType[*messages.Error](err); refused || ctx.Err() != nil {
			return err
		}
		return messages.Errorf(messages.CodeNodeOffline,
			"cannot reach the inviting node at %s (%v); check that it is running, and that TCP and UDP on that port are open to this machine. The invite still works", invite.address, err)
	}
	return c.edit(func(s *state) error {
		*s = state{Place: at, Name: invite.name, Key: key, Cert: answer.Cert, CA: answer.CA, Roster: answer.Roster, Invite: invite.id()}
		v, err := s.view()
		if err == nil {
			s.remember(v.roster.Members[v.roster.Authority].fingerprint(), func(known *acquaintance) { known.Address = invite.address })
		}
		return err
	})
}

// pins accepts only the authority that made the invite. Its certificate is the
// one that the CA's own name speaks of, as no other member must see the secret.
func (c *code) pins(chain []*x509.Certificate) error {
	if len(chain) == 2 && bytes.Equal(digestOf(chain[1].Raw, pinBytes), c.pin) && chain[0].CheckSignatureFrom(chain[1]) == nil &&
		chain[1].Subject.CommonName == caPrefix+chain[0].Subject.CommonName {
		return nil
	}
	return messages.Errorf(messages.CodeInviteRefused, "the node at %s is not the one that made this invite; make a new one with `lemon node invite %s`", c.address, c.name)
}

func (c *Cluster) servePairing(from *socket, stream *Stream) error {
	var request pairing
	if err := stream.Recv(&request); err != nil {
		return err
	}
	who, key := claimed(from.cert)
	if err := errors.Join(c.view.Load().mayAdmit(), c.understands(who.name, request.greeting)); err != nil {
		return err
	}
	var answer welcome
	err := c.edit(func(s *state) (err error) {
		if err := s.redeem(fingerprint(request.Secret), who, member{Key: key, Address: request.Address}); err != nil {
			return err
		}
		answer.CA, answer.Roster = s.CA, s.Roster
		answer.Cert, err = s.issue(who.name, key, c.certLife)
		return err
	})
	if err != nil {
		return err
	}
	c.options.Report(who.name, "joined")
	return stream.Send(answer)
}

func (s *state) redeem(id string, who credential, joiner member) error {
	invite, found := s.Invites[id]
	refuse := func(why string) error {
		return messages.Errorf(messages.CodeInviteRefused, "the invite %s; make a new one with `lemon node invite NAME` on %q", why, s.Name)
	}
	v, err := s.view()
	switch {
	case err != nil:
		return err
	case !found || invite.Name != who.name || joiner.Key == nil:
		return refuse("was replaced or withdrawn")
	case invite.UsedBy == who.fingerprint && !v.roster.revokes(who.fingerprint):
		return nil
	case invite.UsedBy != "":
		return refuse("has been used")
	case time.Now().UnixMilli() > invite.ExpiresAtMs:
		return refuse("expired " + time.Since(time.UnixMilli(invite.ExpiresAtMs)).Round(time.Second).String() + " ago")
	case v.roster.hasSeen(who.fingerprint):
		// Rights go by key, so two names that shared one would share them too.
		return refuse("needs a key that the cluster has not seen")
	}
	invite.UsedBy = who.fingerprint
	s.Invites[id] = invite
	s.remember(who.fingerprint, func(known *acquaintance) { known.Allowed = &invite.Allow })
	return s.amend(func(r *roster) error {
		err := r.hasRoomFor(who.name)
		r.Members[who.name] = joiner
		return err
	})
}
