package cluster

import (
	"errors"
	"testing"
	"time"

	"lemon/messages"
	"lemon/persistence"
)

func TestThreeNodesFindEachOther(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	gpu := laptop.add("gpu")
	linked(laptop, builder, gpu)
	must(t, errors.Join(laptop.greet("builder"), laptop.greet("gpu")))

	got := laptop.sees("gpu")
	want := messages.Node{
		Name: "gpu", Status: messages.Online, Address: gpu.Address(), Version: "1.0", Running: 7, MayRunThere: true,
		LastSeenMs: got.LastSeenMs, RoundTripMs: got.RoundTripMs,
	}
	if got != want || got.LastSeenMs <= 0 || got.RoundTripMs <= 0 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !laptop.Authority() || gpu.Authority() || !gpu.sees("laptop").Authority || len(gpu.Nodes()) != 2 {
		t.Errorf("gpu sees %+v", gpu.Nodes())
	}
	refused(t, laptop.greet("bilder"), messages.CodeNodeUnknown, "builder, gpu")
	refused(t, newNode(t).greet("builder"), messages.CodeNodeUnknown, "in no cluster")
}

func TestOnlyTheFirstNodeRunsElsewhereUntilOthersAreAllowed(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	invite, err := laptop.Invite("gpu", true, time.Hour)
	must(t, err)
	gpu := newNode(t).start(Start{Invite: invite.Code})
	linked(laptop, builder, gpu)

	must(t, gpu.greet("laptop"))
	refused(t, builder.greet("laptop"), messages.CodeNodeForbidden, "lemon node allow builder")
	refused(t, builder.Check(t.Context(), "gpu"), messages.CodeNodeForbidden)
	refused(t, gpu.greet("builder"), messages.CodeNodeForbidden)
	refused(t, gpu.Allow("gpu", true), messages.CodeUsage)
	refused(t, gpu.Allow("pi", true), messages.CodeNodeUnknown)

	must(t, gpu.Allow("builder", true))
	must(t, errors.Join(builder.Check(t.Context(), "gpu"), builder.greet("gpu")))
	refused(t, gpu.greet("builder"), messages.CodeNodeForbidden)

	stream, call := laptop.hold(gpu)
	must(t, gpu.Allow("laptop", false))
	call.stops(t)
	broken(t, stream.Recv(new(any)))

	linked(laptop, builder, gpu.start(Start{}))
	must(t, builder.greet("gpu"))
	refused(t, laptop.greet("gpu"), messages.CodeNodeForbidden)
}

func TestNodesRejoinAfterARestart(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	gpu := laptop.add("gpu")
	linked(laptop, builder, gpu)
	for _, n := range []*node{builder, laptop} {
		before := n.Address()
		if n.start(Start{}); n.Address() != before {
			t.Errorf("%s moved from %s to %s", n.Name(), before, n.Address())
		}
		linked(laptop, builder, gpu)
		linked(n.start(Start{Address: anyPort}), gpu)
		linked(laptop, builder, gpu)
		if got := gpu.sees(n.Name()).Address; got != n.Address() {
			t.Errorf("%s is at %s, and is listed at %s", n.Name(), n.Address(), got)
		}
		must(t, laptop.greet("builder"))
	}

	laptop.stop()
	linked(builder.start(Start{Address: anyPort}), gpu)
	refused(t, gpu.greet("laptop"), messages.CodeNodeOffline, "last seen")
	// Neither is where the other last saw it, so they meet through the third.
	linked(laptop.start(Start{Address: anyPort}), builder, gpu)
}

func TestACopiedIdentityIsRefusedWhileTheFirstLives(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	_, call := laptop.hold(builder)
	twin := newNode(t)
	must(t, twin.edit(func(s *state) error { *s = builder.view.Load().state; return nil }))
	twin.start(Start{Address: anyPort})
	refused(t, twin.Check(t.Context(), "laptop"), messages.CodeNameTaken, "another process")
	if got := laptop.sees("builder"); got.Address != builder.Address() || got.Status != messages.Online || !call.Leased() {
		t.Errorf("the copy disturbed the first: %+v", got)
	}
	builder.stop()
	linked(laptop, twin)
}

func TestDifferentLinkVersionsRefuseEachOtherByName(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	upgrade := func(c *Cluster) { c.protocol, c.options.Version = linkProtocol+1, "2.0" }
	builder.tune = upgrade
	builder.start(Start{})
	for from, to := range map[*node]string{laptop: "builder", builder: "laptop"} {
		eventually(t, "the version is refused", func() bool { return codeOf(from.greet(to)) == messages.CodeLinkVersion })
		refused(t, from.greet(to), messages.CodeLinkVersion, `"laptop" (Lemon 1.0)`, `"builder" (Lemon 2.0)`)
	}
	invite := laptop.invite("gpu")
	gpu := newNode(t)
	gpu.tune = upgrade
	refused(t, gpu.open(Start{Invite: invite}), messages.CodeLinkVersion, `"gpu"`, `"laptop"`)

	laptop.tune = upgrade
	linked(laptop.start(Start{}), builder, gpu.start(Start{Invite: invite}))
}

func TestEachActorCanBeKilled(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	for n, other := range map[*node]string{laptop: "builder", builder: "laptop"} {
		for _, name := range []string{"port", "gossip", "renewal", "roster", "link/" + other, linksName, "cluster"} {
			victim := n.tree.Lookup(name)
			victim.Kill()
			await(t, name+" ends", victim.Done())
			eventually(t, name+" is back, and calls work", func() bool {
				again := n.tree.Lookup(name)
				return again != nil && again != victim && laptop.greet("builder") == nil &&
					codeOf(builder.greet("laptop")) == messages.CodeNodeForbidden
			})
		}
	}
}

func TestAnIdleClusterOnlyBeats(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	const beats = 6
	began, first, commits := time.Now(), builder.beats.Load(), laptop.commits.Load()+builder.commits.Load()
	changes, changed := 0, builder.Changed()
	eventually(t, "some beats have passed", func() bool {
		if closed(changed) {
			changes, changed = changes+1, builder.Changed()
		}
		return builder.beats.Load() >= first+beats
	})
	// A slow machine only makes this longer.
	if took := time.Since(began); took < beats/2*builder.options.Lease/beatsPerLease {
		t.Errorf("%d beats came within %s", beats, took)
	}
	if commits = laptop.commits.Load() + builder.commits.Load() - commits; commits > 0 || changes > 2 {
		t.Errorf("idle nodes made %d commits and announced %d changes", commits, changes)
	}
}

func TestDamagedCredentialsAreReported(t *testing.T) {
	t.Parallel()
	laptop := found(t)
	laptop.stop()
	damaged := laptop.view.Load().state
	damaged.Roster = &signedRoster{Body: []byte("{}"), Signature: damaged.Roster.Signature}
	must(t, laptop.store.Update(func(tx *persistence.Tx) error { stateTable.Put(tx, stateKey, damaged); return nil }))
	_, err := Load(laptop.options)
	refused(t, err, messages.CodeInternal, "damaged")
}
