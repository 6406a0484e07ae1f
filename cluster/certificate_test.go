package cluster

import (
	"crypto/tls"
	"testing"
	"time"

	"lemon/messages"
)

func (n *node) expiry() time.Time { return n.view.Load().identity.Leaf.NotAfter }

func TestCertificatesAreRenewedWithoutEndingACall(t *testing.T) {
	t.Parallel()
	laptop, builder := newNode(t), newNode(t)
	laptop.tune = func(c *Cluster) { c.certLife = 3 * time.Second }
	builder.tune = laptop.tune
	laptop.start(Start{Name: "laptop", Address: anyPort})
	builder.start(Start{Invite: laptop.invite("builder")})
	_, call := laptop.hold(builder)
	ours, theirs := laptop.expiry(), builder.expiry()
	eventually(t, "both renew", func() bool { return laptop.expiry().After(ours) && builder.expiry().After(theirs) })
	if !call.Leased() {
		t.Error("renewal ended the call")
	}
}

func TestAnExpiredCertificateIsRefusedUntilItIsRenewed(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	expire := func(n *node) {
		n.stop()
		must(t, n.edit(func(s *state) (err error) {
			s.Cert, err = laptop.view.Load().issue(s.Name, public(s.Key), -time.Hour)
			return err
		}))
	}
	expire(builder)
	_, stream := builder.linkByHand(laptop, builder.view.Load().identity, builder.greeting())
	refused(t, stream.Recv(new(beat)), messages.CodeNodeForbidden, "expired")
	linked(laptop, builder.start(Start{}))

	expire(laptop)
	linked(laptop.start(Start{}), builder)
	must(t, laptop.greet("builder"))
}

func TestANameNeedsItsOwnKeyAndTheAuthoritysSignature(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	ours, key := laptop.view.Load(), newKey()
	own, err := selfSigned("laptop", key)
	must(t, err)
	secondKey, err := ours.issue("laptop", public(key), time.Hour)
	must(t, err)
	for name, test := range map[string]struct {
		identity tls.Certificate
		code     string
	}{
		"self-signed":          {own, messages.CodeNodeForbidden},
		"of another cluster":   {found(t).view.Load().identity, messages.CodeNodeForbidden},
		"the CA's own":         {tls.Certificate{Certificate: [][]byte{ours.CA}, PrivateKey: ours.CAKey}, messages.CodeNodeForbidden},
		"not the roster's key": {tls.Certificate{Certificate: [][]byte{secondKey}, PrivateKey: key}, messages.CodeNameTaken},
	} {
		t.Run(name, func(t *testing.T) {
			line, stream := laptop.linkByHand(builder, test.identity, laptop.greeting())
			refused(t, stream.Recv(new(beat)), test.code)
			refused(t, line.ask(t.Context(), methodCall+"repeat", "hello", new(string)), messages.CodeNodeOffline)
			err := laptop.askOnce(t.Context(), laptop.Address(), test.identity, trustAnyone, methodRenew, laptop.greeting(), new(renewal))
			refused(t, err, codeRemoved)
		})
	}
	borrowed := tls.Certificate{Certificate: [][]byte{ours.Cert}, PrivateKey: key}
	broken(t, laptop.askOnce(t.Context(), builder.Address(), borrowed, trustAnyone, methodLink, laptop.greeting(), new(beat)))
	if _, err := laptop.dial(t.Context(), builder.Address(), ours.identity, ours.expect("gpu")); err == nil {
		t.Error("one member answered for another")
	}
	must(t, laptop.greet("builder"))
}
