package cluster

import (
	"net"
	"strings"
	"testing"

	"lemon/messages"
)

func TestABadStartSaysWhatToChange(t *testing.T) {
	t.Parallel()
	laptop, n := found(t), newNode(t)
	for name, test := range map[string]struct {
		start      Start
		code, says string
	}{
		"no port":                {Start{Name: "a", Address: "127.0.0.1"}, messages.CodeUsage, "cannot listen"},
		"a port too high":        {Start{Name: "a", Address: "127.0.0.1:70000"}, messages.CodeUsage, "cannot listen"},
		"a taken port":           {Start{Name: "a", Address: laptop.Address()}, messages.CodeAddressInUse, laptop.Address()},
		"advertising alone":      {Start{Name: "a", Advertise: laptop.Address()}, messages.CodeUsage, "needs --cluster"},
		"advertising every host": {Start{Name: "a", Address: anyPort, Advertise: "0.0.0.0"}, messages.CodeUsage, "cannot reach"},
		"advertising no host":    {Start{Name: "a", Address: anyPort, Advertise: ":7946"}, messages.CodeUsage, "cannot reach"},
		"joining while off":      {Start{Address: "off", Invite: laptop.invite("a")}, messages.CodeUsage, "--cluster off"},
		"no name":                {Start{Address: anyPort}, messages.CodeUsage, "cannot name a node"},
		"a name with a slash":    {Start{Name: "a/b", Address: anyPort}, messages.CodeUsage, "cannot name a node"},
	} {
		t.Run(name, func(t *testing.T) {
			if refused(t, n.open(test.start), test.code, test.says); n.Address() != "" || n.Authority() {
				t.Error("the node took part all the same")
			}
		})
	}
}

func TestAnAdvertisedHostTakesTheListeningPort(t *testing.T) {
	for advertise, want := range map[string]string{
		"": "127.0.0.1:7946", "box.example": "box.example:7946", "box.example:80": "box.example:80", "::1": "[::1]:7946", "[::1]": "[::1]:7946",
	} {
		if got, err := (place{Listen: "127.0.0.1:7946", Advertise: advertise}).advertised(""); got != want || err != nil {
			t.Errorf("%q: got %q, %v, want %q", advertise, got, err, want)
		}
	}
}

func TestANodeIsReachedWhereItAdvertises(t *testing.T) {
	t.Parallel()
	laptop, proxy := found(t), newProxy(t)
	builder := newNode(t).start(Start{Invite: laptop.invite("builder"), Advertise: proxy.address})
	eventually(t, "the one-way link is explained", func() bool {
		return strings.Contains(laptop.greet("builder").Error(), "reaches this one, but not the reverse")
	})
	proxy.leadTo(builder)
	linked(laptop, builder.start(Start{}))
	if got := laptop.sees("builder").Address; got != proxy.address {
		t.Errorf("builder is listed at %s, and advertises %s", got, proxy.address)
	}
}

func TestAMemberOnEveryInterfaceAdvertisesItsRouteToTheAuthority(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	for _, address := range []string{"0.0.0.0:0", ":0"} {
		if linked(laptop, builder.start(Start{Address: address})); !strings.HasPrefix(builder.Address(), "127.0.0.1:") {
			t.Errorf("on %s it advertises %s", address, builder.Address())
		}
	}
}

func TestAnAuthorityThatLeavesLoopbackStopsAdvertisingIt(t *testing.T) {
	t.Parallel()
	laptop, own := found(t), ownAddresses()
	err := laptop.open(Start{Address: "0.0.0.0:0"})
	if len(own) != 1 {
		refused(t, err, messages.CodeUsage, "--advertise")
		return
	}
	must(t, err)
	first := laptop.Address()
	if must(t, laptop.open(Start{})); !strings.HasPrefix(first, own[0]+":") || laptop.Address() != first {
		t.Errorf("it advertises %s and then %s, on a machine at %s", first, laptop.Address(), own[0])
	}
}

func TestNodesLinkOverIPv6(t *testing.T) {
	t.Parallel()
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback")
	}
	must(t, probe.Close())
	laptop := newNode(t).start(Start{Name: "laptop", Address: "[::1]:0"})
	builder := laptop.add("builder")
	linked(laptop, builder)
	if must(t, laptop.greet("builder")); !strings.HasPrefix(builder.Address(), "[::1]:") {
		t.Errorf("builder is at %s", builder.Address())
	}
}

func TestOffLastsUntilAnAddressIsGiven(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	for _, start := range []Start{{Address: "off"}, {}} {
		if must(t, builder.open(start)); builder.Address() != "" || builder.Name() != "builder" {
			t.Errorf("the node is %q at %q", builder.Name(), builder.Address())
		}
		refused(t, builder.greet("laptop"), messages.CodeNoCluster)
	}
	linked(laptop, builder.start(Start{Address: anyPort}))
}
