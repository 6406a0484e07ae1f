package keeper

import (
	"math"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestLeaseOfAFrozenNodeRunsOut(t *testing.T) {
	n := startNode(t, newLockPath(t))
	n.brood.wantAlive(true)
	check(t, n.process.Process.Signal(syscall.SIGSTOP))
	n.brood.rest()

	check(t, n.process.Process.Signal(syscall.SIGCONT))
	if said := strings.TrimSpace(must(n.says.ReadString('\n'))); said != ErrExpired.Error() {
		t.Errorf("the node woke to %q", said)
	}
}

func TestLeaseThatRanOutStaysSo(t *testing.T) {
	k, lease := open(t), NewLease(math.MaxInt64)
	ctx := WithLease(t.Context(), lease)
	p, w := startBrood(ctx, t, k)
	if !lease.Renew(time.Millisecond) {
		t.Fatal("a live lease was not renewed")
	}
	wantEnd(t, p, killed, ErrExpired)
	<-p.Gone()
	w.wantAlive(false)

	if lease.Renew(time.Hour) {
		t.Error("the lease came back")
	}
	_, err := k.Start(ctx, script("true"))
	wantError(t, err, ErrExpired)
}

func TestRenewalOutlastsTheFirstDeadline(t *testing.T) {
	k := open(t)
	renewed, lapsed := NewLease(time.Hour), NewLease(time.Hour)
	_, w := start(WithLease(t.Context(), renewed), t, k, script("sleep 600"))
	clock, _ := start(WithLease(t.Context(), lapsed), t, k, script("sleep 600"))
	renewed.Renew(time.Second)
	lapsed.Renew(time.Second)
	renewed.Renew(time.Hour)
	wantEnd(t, clock, killed, ErrExpired)
	w.wantAlive(true)
}

func TestEndKillsOnlyWhatRanUnderTheLease(t *testing.T) {
	k, lease := open(t), NewLease(time.Hour)
	ctx := WithLease(t.Context(), lease)
	_, bystander := start(t.Context(), t, k, script("sleep 600"))
	p, w := startBrood(ctx, t, k)
	parent, orphan := start(ctx, t, k, script("sleep 600 &"))
	wantEnd(t, parent, Exit{}, nil)

	check(t, lease.End())
	w.wantAlive(false)
	orphan.wantAlive(false)
	bystander.wantAlive(true)
	wantEnd(t, p, killed, ErrExpired)
}
