package keeper

import (
	"runtime"
	"syscall"
	"testing"
)

func TestKillingTheNodeKillsEveryDescendant(t *testing.T) {
	n := startNode(t, newLockPath(t))
	n.brood.wantAlive(true)
	n.kill()
	n.brood.rest()
}

func TestOpenWaitsForTheOldKeeper(t *testing.T) {
	lockPath := newLockPath(t)
	n := startNode(t, lockPath)
	thaw := freeze(t, n.keeper)
	n.kill()
	wantLocked(t, lockPath)
	n.brood.wantAlive(true)

	go thaw()
	openAt(t, lockPath)
	n.brood.wantAlive(false)
}

func TestOpenCleansUpAfterANodeKilledWithItsKeeper(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows whose an orphan is")
	}
	_, bystander := startBrood(t.Context(), t, open(t))
	lockPath := newLockPath(t)
	n := startNode(t, lockPath)
	freeze(t, n.keeper)
	n.kill()
	check(t, syscall.Kill(n.keeper, syscall.SIGKILL))
	n.brood.wantAlive(true)

	openAt(t, lockPath)
	n.brood.wantAlive(false)
	bystander.wantAlive(true)
}

func TestLosingTheKeeperStopsItsCommandsButNotTheNext(t *testing.T) {
	k := open(t)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGABRT} {
		p, w := startBrood(t.Context(), t, k)
		check(t, k.link.keeper.Process.Signal(signal))
		wantEnd(t, p, killed, ErrLost)
		w.wantAlive(false)
	}
	p, _ := start(t.Context(), t, k, script("true"))
	wantEnd(t, p, Exit{}, nil)
}

func TestIdleKeeperIsReplaced(t *testing.T) {
	k := open(t)
	for range 3 {
		p, _ := start(t.Context(), t, k, script("true"))
		wantEnd(t, p, Exit{}, nil)
		check(t, k.link.keeper.Process.Kill())
		<-k.link.ended
	}
}
