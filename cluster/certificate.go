package cluster

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"time"

	"lemon/messages"
)

// caPrefix, and then the authority's name, is the name of a cluster's CA.
const caPrefix = "Lemon cluster of "

// longAgo starts every certificate's life, so that a slow clock refuses none.
var longAgo = time.Unix(1e9, 0)

// credential is who a certificate says that a node is.
type credential struct {
	name        string
	fingerprint string
}

func newKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(random(ed25519.SeedSize)) }

func public(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

// found makes this node the authority of a new cluster.
func (s *state) found(name string, at place, address string, life time.Duration) (err error) {
	if err := CheckName(name); err != nil {
		return err
	}
	*s = state{Place: at, Name: name, Key: newKey(), CAKey: newKey()}
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: caPrefix + name}, NotBefore: longAgo, NotAfter: time.Now().AddDate(100, 0, 0),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	if s.CA, err = x509.CreateCertificate(rand.Reader, ca, ca, public(s.CAKey), s.CAKey); err != nil {
		return err
	}
	if s.Cert, err = s.issue(name, public(s.Key), life); err != nil {
		return err
	}
	return s.amend(func(r *roster) error {
		*r = roster{Authority: name, Members: map[string]member{name: {Key: public(s.Key), Address: address}}, GossipKey: random(32)}
		return nil
	})
}

func (s *state) issue(name string, key ed25519.PublicKey, life time.Duration) ([]byte, error) {
	ca, err := x509.ParseCertificate(s.CA)
	if err != nil {
		return nil, err
	}
	return x509.CreateCertificate(rand.Reader, leaf(name, life), ca, key, s.CAKey)
}

func leaf(name string, life time.Duration) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: longAgo, NotAfter: time.Now().Add(life),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}
}

// selfSigned lets a node that has no certificate yet prove that it holds its key.
func selfSigned(name string, key ed25519.PrivateKey) (tls.Certificate, error) {
	template := leaf(name, time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, template, public(key), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// claimed returns who a certificate names, checking nothing.
func claimed(cert *x509.Certificate) (credential, ed25519.PublicKey) {
	key, _ := cert.PublicKey.(ed25519.PublicKey)
	return credential{name: cert.Subject.CommonName, fingerprint: fingerprint(key)}, key
}

// verify returns who holds a certificate, if that is a member. A name that the
// roster lacks has joined since, as the authority has signed for it.
func (v *view) verify(cert *x509.Certificate) (credential, error) {
	who, _ := claimed(cert)
	listed, isListed := v.roster.Members[who.name]
	switch {
	case cert.IsCA || cert.CheckSignatureFrom(v.ca) != nil:
		return who, messages.Errorf(messages.CodeNodeForbidden, "node %.70q is of another cluster than %q", who.name, v.Name)
	case v.roster.revokes(who.fingerprint):
		return who, removed(who.name)
	case isListed && listed.fingerprint() != who.fingerprint:
		return who, messages.Errorf(messages.CodeNameTaken, "node %q knows another node as %q", v.Name, who.name)
	case time.Now().After(cert.NotAfter):
		return who, messages.Errorf(messages.CodeNodeForbidden,
			"the certificate of node %q expired on %s; it renews once it reaches %q", who.name, cert.NotAfter.Format(time.DateOnly), v.roster.Authority)
	}
	return who, nil
}

// codeRemoved is the authority's word to a node that it has removed.
const codeRemoved = "node_removed"

func removed(name string) error {
	return messages.Errorf(codeRemoved, "node %q was removed from its cluster; it needs a new invite to join again", name)
}

// keepCertificate renews the node's certificate when half its life is left.
func (c *Cluster) keepCertificate(ctx context.Context) error {
	for reported := false; ; {
		wait := time.Until(c.view.Load().identity.Leaf.NotAfter) - c.certLife/2
		if wait <= 0 && !c.view.Load().Removed {
			err := c.renew(ctx)
			if err != nil && !reported && ctx.Err() == nil {
				c.options.Report(c.Name(), fmt.Sprintf("cannot renew its certificate yet: %v", err))
			}
			reported = err != nil
		}
		// Timers stand still while a machine sleeps, so none is trusted for long.
		if !pause(ctx, nil, min(max(wait, min(c.certLife/10, 5*time.Second)), time.Hour)) {
			return nil
		}
	}
}

type renewal struct {
	Cert []byte `json:"cert"`
}

func (c *Cluster) renew(ctx context.Context) (err error) {
	v := c.view.Load()
	var answer renewal
	if v.authority() {
		answer.Cert, err = v.issue(v.Name, public(v.Key), c.certLife)
	} else {
		err = c.askOnce(ctx, v.addressOf(v.roster.Authority), v.identity, v.expect(v.roster.Authority), methodRenew, c.greeting(), &answer)
	}
	if err != nil {
		return err
	}
	return c.edit(func(s *state) error { s.Cert = answer.Cert; return nil })
}

// serveRenewal goes by the caller's key alone, so that a node that was away
// until its certificate expired can come back.
func (c *Cluster) serveRenewal(from *socket, stream *Stream) error {
	var hello greeting
	if err := stream.Recv(&hello); err != nil {
		return err
	}
	v := c.view.Load()
	who, key := claimed(from.cert)
	if listed, isListed := v.roster.Members[who.name]; !isListed || listed.fingerprint() != who.fingerprint {
		return removed(who.name)
	}
	if err := errors.Join(v.mayAdmit(), c.understands(who.name, hello)); err != nil {
		return err
	}
	cert, err := v.issue(who.name, key, c.certLife)
	if err != nil {
		return err
	}
	return stream.Send(renewal{Cert: cert})
}
