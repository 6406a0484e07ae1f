package cluster

import (
	"bytes"
	"errors"
	"testing"

	"lemon/messages"
)

func (n *node) gossipKey() []byte { return n.view.Load().roster.GossipKey }

func TestRemoveRevokesANodeEverywhere(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	gpu, away := laptop.add("gpu"), laptop.add("away")
	linked(laptop, builder, gpu, away)
	must(t, errors.Join(gpu.Allow("builder", true), away.Allow("builder", true)))
	away.stop()
	_, itsCall := builder.hold(gpu)
	_, callOnIt := laptop.hold(builder)
	oldKey := laptop.gossipKey()

	refused(t, gpu.Remove("builder"), messages.CodeNodeForbidden)
	refused(t, laptop.Remove("laptop"), messages.CodeUsage)
	must(t, laptop.Remove("builder"))
	refused(t, laptop.Remove("builder"), messages.CodeNodeUnknown)
	itsCall.stops(t)
	callOnIt.stops(t)
	eventually(t, "the removed node is told", func() bool { return builder.reported("builder was removed") && builder.view.Load().Removed })
	refused(t, builder.start(Start{}).greet("gpu"), messages.CodeNodeForbidden, "new invite")
	refused(t, builder.renew(t.Context()), codeRemoved)

	// The one that was away hears of it without the authority.
	laptop.stop()
	linked(gpu, away.start(Start{}))
	for _, n := range []*node{gpu, away} {
		eventually(t, "the key is rotated", func() bool { return bytes.Equal(n.gossipKey(), laptop.gossipKey()) })
		refused(t, n.greet("builder"), messages.CodeNodeUnknown)
		_, stream := builder.linkByHand(n, builder.view.Load().identity, builder.greeting())
		refused(t, stream.Recv(new(beat)), codeRemoved)
	}
	if bytes.Equal(oldKey, gpu.gossipKey()) || !bytes.Equal(oldKey, builder.gossipKey()) {
		t.Error("the removed node has the gossip key")
	}
	if _, err := eavesdrop(t, "builder/x/y", oldKey, nil).Join([]string{gpu.Address()}); err == nil {
		t.Error("the old gossip key still works")
	}
}

func TestANameThatIsInvitedAgainInheritsNothing(t *testing.T) {
	t.Parallel()
	laptop, old := pair(t)
	gpu := laptop.add("gpu")
	linked(laptop, old, gpu)
	must(t, errors.Join(laptop.Allow("builder", true), gpu.Allow("builder", true)))
	old.stop()
	gpu.stop()
	must(t, laptop.Remove("builder"))
	heir := laptop.add("builder")
	linked(laptop, heir, gpu.start(Start{}))
	refused(t, heir.greet("laptop"), messages.CodeNodeForbidden)
	refused(t, heir.greet("gpu"), messages.CodeNodeForbidden)

	refused(t, old.start(Start{}).greet("laptop"), messages.CodeNodeForbidden, "removed")
	eventually(t, "the removed node is told", func() bool { return old.view.Load().Removed })
	must(t, laptop.greet("builder"))
	linked(laptop, heir, old.start(Start{Invite: laptop.invite("again")}))
}

func TestOnlyANewerRosterOfTheAuthorityIsAdopted(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t)
	older := builder.view.Load().state
	must(t, laptop.Remove("builder"))
	forged := older
	forged.CAKey = forged.Key
	must(t, forged.amend(func(r *roster) error { r.Version = 100; return nil }))
	if laptop.adopt(forged.Roster) == nil {
		t.Error("a member's signature passed for the authority's")
	}
	must(t, laptop.adopt(older.Roster))
	if nodes := laptop.Nodes(); len(nodes) > 0 {
		t.Errorf("the removed node is back: %+v", nodes)
	}
}
