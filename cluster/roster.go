package cluster

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"lemon/messages"
	"lemon/supervisors"
)

// maxMembers bounds a cluster, in which every node links to every other.
const maxMembers = 64

// roster is the authority's word on who belongs. It holds the gossip key, so it
// goes only to members.
type roster struct {
	Version   int               `json:"version"`
	Authority string            `json:"authority"`
	Members   map[string]member `json:"members"`
	Revoked   []string          `json:"revoked,omitempty"` // fingerprints
	GossipKey []byte            `json:"gossipKey"`
}

type member struct {
	Key ed25519.PublicKey `json:"key"`
	// Address is where the node was when it joined.
	Address string `json:"address"`
}

func (m member) fingerprint() string { return fingerprint(m.Key) }

func fingerprint(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

type signedRoster struct {
	Body      []byte `json:"body"`
	Signature []byte `json:"signature"`
}

// The purposes that a signature is made for, so that it serves no other.
const (
	signsRoster = "lemon roster\x00"
	signsGossip = "lemon gossip\x00"
)

func (s *signedRoster) open(ca *x509.Certificate) (r roster, err error) {
	key, isOurs := ca.PublicKey.(ed25519.PublicKey)
	if s == nil || !isOurs || !ed25519.Verify(key, append([]byte(signsRoster), s.Body...), s.Signature) {
		return r, errors.New("the roster is not signed by the cluster's authority")
	}
	return r, json.Unmarshal(s.Body, &r)
}

// amend signs the next version of the roster.
func (s *state) amend(change func(*roster) error) error {
	var r roster
	if s.Roster != nil {
		if err := json.Unmarshal(s.Roster.Body, &r); err != nil {
			return err
		}
	}
	if err := change(&r); err != nil {
		return err
	}
	r.Version++
	body, err := json.Marshal(r)
	s.Roster = &signedRoster{Body: body, Signature: ed25519.Sign(s.CAKey, append([]byte(signsRoster), body...))}
	return err
}

func random(bytes int) []byte {
	data := make([]byte, bytes)
	_, _ = rand.Read(data) // it never fails
	return data
}

// adopt takes a roster from another node, if it is genuine and newer.
func (c *Cluster) adopt(offered *signedRoster) error {
	if offered == nil {
		return nil
	}
	r, err := offered.open(c.view.Load().ca)
	if err != nil || r.Version <= c.view.Load().roster.Version {
		return err
	}
	return c.edit(func(s *state) error {
		if r.Version > c.view.Load().roster.Version {
			s.Roster = offered
			for _, revoked := range r.Revoked {
				delete(s.Known, revoked)
			}
		}
		return nil
	})
}

// newerThan returns the roster for a member that has an older one, or nil.
func (v *view) newerThan(version int) *signedRoster {
	if v.roster.Version > version {
		return v.Roster
	}
	return nil
}

// Remove revokes a node, and changes the gossip key. Every node drops its links
// to that one as soon as the news reaches it. An unused invite is withdrawn.
func (c *Cluster) Remove(name string) error {
	if err := c.view.Load().mayAdmit(); err != nil {
		return err
	}
	if name == c.Name() {
		return messages.Errorf(messages.CodeUsage, "%q is the cluster's authority, and cannot remove itself; `lemon node start --cluster off` closes its port", name)
	}
	return c.edit(func(s *state) error {
		leaver, isMember := c.view.Load().roster.Members[name]
		if invited := s.withdrawInvites(name); !isMember && invited {
			return nil
		} else if !isMember {
			return c.view.Load().unknown(name)
		}
		delete(s.Known, leaver.fingerprint())
		return s.amend(func(r *roster) error {
			delete(r.Members, name)
			r.Revoked, r.GossipKey = append(r.Revoked, leaver.fingerprint()), random(32)
			return nil
		})
	})
}

// Allow says whether another node may run work on this one. Taking that back
// ends its link, and so what it is running.
func (c *Cluster) Allow(name string, allowed bool) error {
	if name == c.Name() || name == messages.LocalNode {
		return messages.Errorf(messages.CodeUsage, "%q is this node; name the node that should be able to run work here", name)
	}
	return c.edit(func(s *state) error {
		other, isMember := c.view.Load().roster.Members[name]
		if !isMember {
			return c.view.Load().unknown(name)
		}
		s.remember(other.fingerprint(), func(known *acquaintance) { known.Allowed = &allowed })
		return nil
	})
}

const linksName = "links"

// followRoster keeps an actor dialling each other member.
func (c *Cluster) followRoster(ctx context.Context) error {
	for {
		changed, v, links := c.Changed(), c.view.Load(), c.options.Tree.Lookup(linksName)
		for name := range v.roster.Members {
			if address := "link/" + name; name != v.Name && !v.Removed && c.options.Tree.Lookup(address) == nil {
				// One that fails to start is tried again on the next round.
				_, _ = links.StartChild(ctx, supervisors.Task(address, func(ctx context.Context) error { return c.keepLink(ctx, name) }))
			}
		}
		if !pause(ctx, changed, time.Second) {
			return nil
		}
	}
}

func (r roster) revokes(fingerprint string) bool { return slices.Contains(r.Revoked, fingerprint) }

func (r roster) hasSeen(fingerprint string) bool {
	for _, listed := range r.Members {
		if listed.fingerprint() == fingerprint {
			return true
		}
	}
	return r.revokes(fingerprint)
}
