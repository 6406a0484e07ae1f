package torture

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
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
		if probe := (job{kind: plain, session: "probe", place: i}); k.submit(probe) {
			t.Errorf("%s was accepted on a full disk", probe.name())
		}
		time.Sleep(time.Duration(k.random.Float64() * float64(2*meanLife)))
		if i%2 == 1 {
			fill(t, filler) // with the room that the node has made for itself
			time.Sleep(time.Duration(k.random.Float64() * float64(2*meanLife)))
		}
		// In each third round the node must get over it with no restart.
		if i%3 != 2 {
			k.kill(k.hub)
			if k.hub.launch(); !k.hub.connect() {
				if refusedStarts++; k.hub.process.Exit().ExitCode() != 1 || !strings.Contains(k.hub.said(), "free some space") {
					t.Fatalf("on a full disk the node ended with %s", k.hub.process.Exit())
				}
			}
		}
		must(t, os.Remove(filler))
		if i%3 != 2 && k.hub.process.Ended() {
			k.hub.start()
		}
		if after := (job{kind: single, session: "after", place: i}); !k.submit(after) || k.wait(after).Status != messages.Completed {
			t.Errorf("with room again, %s did not complete", after.name())
		}
	}
	k.verdict(messages.CodeDiskFull)
	t.Logf("the disk was filled %d times, and the node refused to start %d times", times, refusedStarts)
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
