package cluster

import (
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/memberlist"

	"lemon/messages"
)

// eavesdrop starts a memberlist that has a gossip key, and no node's key.
func eavesdrop(t *testing.T, name string, key, signature []byte) *memberlist.Memberlist {
	t.Helper()
	config := memberlist.DefaultLANConfig()
	config.Name, config.SecretKey, config.Delegate = name, key, &gossiper{signature: signature}
	config.BindAddr, config.BindPort, config.LogOutput = "127.0.0.1", 0, io.Discard
	list, err := memberlist.Create(config)
	must(t, err)
	t.Cleanup(func() { must(t, list.Shutdown()) })
	return list
}

func TestTheGossipKeyAloneGivesNoNameOrAddress(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	join := func(name string, signature []byte) *memberlist.Memberlist {
		list := eavesdrop(t, name, laptop.gossipKey(), signature)
		_, err := list.Join([]string{laptop.Address()})
		must(t, err)
		return list
	}
	var genuine *memberlist.Node
	for _, member := range join("intruder/x/y", nil).Members() {
		if strings.HasPrefix(member.Name, "builder/") {
			genuine = member
		}
	}
	if genuine == nil {
		t.Fatal("the gossip key does not open gossip")
	}
	join("builder/"+builder.boot+"/other", genuine.Meta)
	// What was merged is in the answer to the next to join.
	for _, member := range join("witness", nil).Members() {
		if member.Name != "witness" && member.Address() != laptop.Address() && member.Address() != builder.Address() {
			t.Errorf("gossip passes on %s at %s", member.Name, member.Address())
		}
	}
	moved := memberlist.Node{Name: genuine.Name, Addr: genuine.Addr, Port: genuine.Port + 1, Meta: genuine.Meta}
	if (&gossiper{Cluster: laptop.Cluster}).NotifyAlive(&moved) == nil {
		t.Error("a signature serves for another address")
	}

	addresses := laptop.addressesFor(builder)
	if len(addresses) != 1 || addresses[0] != builder.Address() || len(laptop.Nodes()) != 1 {
		t.Errorf("builder is at %v, among %+v", addresses, laptop.Nodes())
	}
	refused(t, laptop.greet("intruder"), messages.CodeNodeUnknown)
	must(t, laptop.greet("builder"))
}

func TestStoppingGossipHangsUpOnASilentNode(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	hungUp := make(chan struct{})
	silent := answer(t, func(conn net.Conn) {
		_, _ = io.Copy(io.Discard, conn)
		close(hungUp)
	})
	conn, err := transport{ctx: ctx}.DialTimeout(silent, patience)
	must(t, err)
	defer conn.Close()
	stop()
	await(t, "the connection closes", hungUp)
}

func TestANodeThatMovesAsItRunsGossipsItsNewAddress(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	proxy := newProxy(t)
	proxy.leadTo(builder)
	must(t, builder.edit(func(s *state) error { s.Place.Advertise = proxy.address; return nil }))
	eventually(t, "the address spreads", func() bool { return slices.Contains(laptop.addressesFor(builder), proxy.address) })
	if linked(laptop, builder); builder.Address() != proxy.address || !builder.reported("has moved") {
		t.Errorf("builder is at %s", builder.Address())
	}
}

func (n *node) addressesFor(other *node) []string {
	addresses, _ := n.addressesOf(credential{other.Name(), fingerprint(public(other.view.Load().Key))})
	return addresses
}
