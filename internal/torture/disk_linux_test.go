package torture

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lemon/messages"
)

// fillTheDisk takes the last byte of the hub's disk under load, and kills the hub
// there. It may refuse to start until there is room, but must say why.
func fillTheDisk(t *testing.T, lemon string, times int) {
	disk := t.TempDir()
	if err := unix.Mount("tmpfs", disk, "tmpfs", 0, "size=160m"); err != nil {
		t.Skipf("needs the right to mount a small tmpfs: %v", err)
	}
	t.Cleanup(func() { must(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	k := &killer{world: newWorld(t, lemon, disk), random: dice(3)}
	k.load()
	filler, refusedStarts := filepath.Join(disk, "filler"), 0
	for i := range times {
		fill(t, filler)
		probe, accepted := job{kind: plain, session: "probe", place: i}, false
		if faulted := k.despiteFault(filler, func() { accepted = k.submit(probe) }); accepted && !faulted {
			t.Errorf("%s was accepted on a full disk", probe.name())
		}
		time.Sleep(time.Duration(k.random.Float64() * float64(2*meanLife)))
		if i%2 == 1 {
			fill(t, filler) // with the room that the node has made for itself
			time.Sleep(time.Duration(k.random.Float64() * float64(2*meanLife)))
		}
		// In each third round the node must get over it with no restart.
		if i%3 != 2 {
			if k.hub.kill() {
				k.note(func(e *evidence) { e.kills++ })
			} else {
				k.expectFault()
			}
			if k.hub.launch(); !k.hub.connect() {
				if refusedStarts++; k.hub.process.Exit().ExitCode() != 1 || !strings.Contains(k.hub.said(), "free some space") {
					t.Fatalf("on a full disk the node ended with %s", k.hub.process.Exit())
				}
			}
		}
		must(t, os.RemoveAll(filler))
		if i%3 != 2 && k.hub.process.Ended() {
			k.hub.start()
		}
		after, completed := job{kind: single, session: "after", place: i}, false
		if faulted := k.despiteFault(filler, func() { completed = k.submit(after) && k.wait(after).Status == messages.Completed }); !completed && !faulted {
			t.Errorf("with room again, %s did not complete", after.name())
		}
	}
	k.verdict(messages.CodeDiskFull)
	t.Logf("the disk was filled %d times, and the node refused to start %d times", times, refusedStarts)
}

// despiteFault does work that needs the hub, and makes room and starts it again if it dies.
func (k *killer) despiteFault(filler string, work func()) (faulted bool) {
	var done atomic.Bool
	go func() {
		defer done.Store(true)
		work()
	}()
	await(k.t, "the node to answer", func() bool {
		if k.hub.process.Ended() {
			k.expectFault()
			must(k.t, os.RemoveAll(filler))
			k.hub.kill() // for its client
			k.hub.start()
			faulted = true
		}
		return done.Load()
	})
	return faulted
}

// expectFault allows the hub one way to end by itself. Badger writes tables through memory
// maps when it chooses, so a disk with no room can be a SIGBUS, which must do no more than a kill.
func (k *killer) expectFault() {
	if !bytes.Contains(k.hub.process.Said(), []byte("SIGBUS")) {
		k.t.Fatalf("the node ended by itself (%s)", k.hub.process.Exit())
	}
	k.t.Log("the disk filled under a write, and the node died of SIGBUS")
}

func fill(t *testing.T, path string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, unix.ENOSPC) {
		t.Fatal(err)
	}
}
