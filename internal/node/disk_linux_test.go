package node_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"lemon/messages"
)

func TestBelowTheDiskFloorNothingBeginsAndAllEnds(t *testing.T) {
	t.Parallel()
	disk := t.TempDir()
	if err := unix.Mount("tmpfs", disk, "tmpfs", 0, "size=160m"); err != nil {
		t.Skipf("needs the right to mount a small tmpfs: %v", err)
	}
	t.Cleanup(func() { must(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	h := newHomeIn(t, disk, "[limits]\nmin_free_disk_bytes = 67108864", shell)
	p := h.start()
	running, queued := submit(t, p, "work", gated), submit(t, p, "work", "echo x > second")
	h.await("began")
	filler := filepath.Join(disk, "filler")
	if os.WriteFile(filler, make([]byte, 160<<20), 0o600) == nil {
		t.Fatal("the disk is not full")
	}

	_, err := try[messages.Accepted](t, p, "chat.send", messages.Submit{Prompt: "true"})
	wantCode(t, err, messages.CodeDiskFull)
	wantCode(t, call[messages.NodeStatus](t, p, "status", nil).Problem, messages.CodeDiskFull)
	h.write("open")
	if run := receipt(t, p, running); run.Status != messages.Completed {
		t.Errorf("the run in progress is %+v", run)
	}
	if wantCode(t, receipt(t, p, queued).Error, messages.CodeDiskFull); h.read("second") != "" {
		t.Error("a command began below the floor")
	}

	must(t, os.Remove(filler))
	if run := receipt(t, p, submit(t, p, "work", "true")); run.Status != messages.Completed {
		t.Errorf("with room again, the run is %+v", run)
	}
}
