package keeper

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptsOrphans is false because macOS gives orphans to launchd. They are known
// only by their session.
const adoptsOrphans = false

func executable() (string, error) { return os.Executable() }

func becomeReaper() error { return nil }

func bequeath(mark, *syscall.SysProcAttr) (undo func()) { return func() {} }

func keptProcesses(map[int]bool) ([]proc, error) { return everyProcess() }

// everyProcess lists the machine's processes, less the zombies.
func everyProcess() ([]proc, error) {
	const zombie = 5 // SZOMB
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var procs []proc
	for i := range table {
		pid := int(table[i].Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && pid != 0 && table[i].Proc.P_stat != zombie {
			procs = append(procs, proc{pid: pid, parent: int(table[i].Eproc.Ppid), session: session})
		}
	}
	return procs, err
}
