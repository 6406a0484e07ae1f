package cluster

import (
	"crypto/ed25519"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"syscall"
	"testing"
	"time"

	"lemon/messages"
)

func parsed(t *testing.T, invite string) *code {
	t.Helper()
	c, err := parseCode(invite)
	must(t, err)
	return c
}

func redirected(t *testing.T, invite, address string) string {
	c := parsed(t, invite)
	c.address = address
	return c.String()
}

func trustAnyone([]*x509.Certificate) error { return nil }

// pairAs presents an invite's secret with a name and key of the test's choice.
func pairAs(there *node, name string, key ed25519.PrivateKey, invite string) error {
	t := there.t
	identity, err := selfSigned(name, key)
	must(t, err)
	request := pairing{greeting: there.greeting(), Secret: parsed(t, invite).secret}
	return there.askOnce(t.Context(), there.Address(), identity, trustAnyone, methodPair, request, new(welcome))
}

func TestAnInviteWorksOnceAndOnlyWhileItStands(t *testing.T) {
	t.Parallel()
	laptop, late := found(t), newNode(t)
	used := laptop.invite("builder")
	newNode(t).start(Start{Invite: used})
	replaced, replacement := laptop.invite("gpu"), laptop.invite("gpu")
	withdrawn := laptop.invite("pi")
	must(t, laptop.Remove("pi"))
	expired, err := laptop.Invite("nas", false, time.Nanosecond)
	must(t, err)
	eventually(t, "the invite expires", func() bool { return time.Now().UnixMilli() > expired.ExpiresAtMs })

	for invite, why := range map[string]string{used: "has been used", replaced: "replaced", withdrawn: "withdrawn", expired.Code: "expired"} {
		refused(t, late.open(Start{Invite: invite}), messages.CodeInviteRefused, why, "lemon node invite")
		if late.Name() != "" || late.Address() != "" {
			t.Errorf("%s: the node is %q at %q", why, late.Name(), late.Address())
		}
	}
	refused(t, late.open(Start{Invite: replacement[:len(replacement)-1]}), messages.CodeUsage, "mistyped")
	linked(laptop, late.start(Start{Invite: replacement}))
}

func TestInviteRefusesWhatCannotBeJoined(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	builder.stop()
	invite := func(from *node, name string, life time.Duration) error {
		_, err := from.Invite(name, false, life)
		return err
	}
	refused(t, invite(laptop, "builder", time.Hour), messages.CodeNameTaken, "lemon node remove builder")
	refused(t, invite(laptop, "laptop", time.Hour), messages.CodeNameTaken)
	for _, name := range []string{"", "local", "Big", "a/b", "a b", "-a", "é", fmt.Sprintf("%064d", 0)} {
		refused(t, invite(laptop, name, time.Hour), messages.CodeUsage, "cannot name a node")
	}
	refused(t, invite(laptop, "gpu", 0), messages.CodeUsage, "30 days")
	refused(t, invite(laptop, "gpu", maxInviteLife+1), messages.CodeUsage, "30 days")
	refused(t, invite(builder.start(Start{}), "gpu", time.Hour), messages.CodeNodeForbidden, `"laptop"`)
	refused(t, invite(newNode(t), "gpu", time.Hour), messages.CodeNoCluster, "--cluster")
}

func TestAnInviteGivesItsOwnNameToANewKey(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	invite := laptop.invite("gpu")
	for _, name := range []string{"laptop", "builder", "other"} {
		refused(t, pairAs(laptop, name, newKey(), invite), messages.CodeInviteRefused)
	}
	key := builder.view.Load().Key
	refused(t, pairAs(laptop, "gpu", key, invite), messages.CodeInviteRefused, "key")
	must(t, laptop.Remove("builder"))
	refused(t, pairAs(laptop, "gpu", key, invite), messages.CodeInviteRefused, "key")
	must(t, pairAs(laptop, "gpu", newKey(), invite))
}

func TestOnlyOneOfManyWinsAnInvite(t *testing.T) {
	t.Parallel()
	laptop := found(t)
	invite, results, won := laptop.invite("builder"), make(chan error), 0
	for range 8 {
		go func() { results <- pairAs(laptop, "builder", newKey(), invite) }()
	}
	for range 8 {
		if <-results == nil {
			won++
		}
	}
	if won != 1 {
		t.Errorf("%d keys joined with one invite", won)
	}
}

func TestAHalfFinishedJoinIsFinishedByTheSameInvite(t *testing.T) {
	t.Parallel()
	laptop, builder := found(t), newNode(t)
	invite := laptop.invite("builder")
	// The joiner has stored its key, and the authority's answer is lost.
	refused(t, builder.open(Start{Invite: redirected(t, invite, answer(t, func(net.Conn) {}))}), messages.CodeNodeOffline)
	must(t, pairAs(laptop, "builder", builder.view.Load().JoinKey[parsed(t, invite).id()], invite))

	linked(laptop.start(Start{}), builder.start(Start{Invite: invite}))
	// A service that always starts with its join command needs no authority.
	laptop.stop()
	linked(builder.start(Start{Invite: invite}), laptop.start(Start{}))
}

// closedPort returns an address that is the test's own, and takes no connection.
func closedPort(t *testing.T) string {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	must(t, err)
	t.Cleanup(func() { _ = syscall.Close(fd) })
	must(t, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	at, err := syscall.Getsockname(fd)
	must(t, err)
	return fmt.Sprint("127.0.0.1:", at.(*syscall.SockaddrInet4).Port)
}

func TestAnInviteIsShownOnlyToTheNodeThatMadeIt(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	invite, gpu := laptop.invite("gpu"), newNode(t)
	web := answer(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	})
	for _, test := range []struct{ name, address, code, says string }{
		{"a stranger of the same name", found(t).Address(), messages.CodeInviteRefused, "not the one that made"},
		{"another member", builder.Address(), messages.CodeInviteRefused, "not the one that made"},
		{"nothing", closedPort(t), messages.CodeNodeOffline, "The invite still works"},
		{"a web server", web, messages.CodeNodeOffline, "no cluster port"},
		{"a silent server", answer(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }), messages.CodeNodeOffline, "no answer"},
	} {
		t.Run(test.name, func(t *testing.T) {
			refused(t, gpu.open(Start{Invite: redirected(t, invite, test.address)}), test.code, test.address, test.says)
		})
	}
	refused(t, pairAs(builder, "gpu", newKey(), invite), messages.CodeNodeForbidden)
	linked(laptop, gpu.start(Start{Invite: invite}))
}

func TestAMemberJoinsAnotherClusterOnlyByLeaving(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	other := found(t)
	invite := other.invite("gpu")
	refused(t, builder.open(Start{Invite: invite}), messages.CodeConflict, "--leave")
	refused(t, builder.open(Start{Invite: redirected(t, invite, closedPort(t)), Leave: true}), messages.CodeNodeOffline)
	linked(laptop, builder.start(Start{}))

	linked(other, builder.start(Start{Invite: invite, Leave: true}))
	eventually(t, "the old cluster loses it", func() bool { return codeOf(laptop.greet("builder")) == messages.CodeNodeOffline })
	refused(t, laptop.open(Start{Invite: laptop.invite("pi")}), messages.CodeUsage, "made that invite")
}
