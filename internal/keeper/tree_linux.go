package keeper

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that the last process of any tree is the keeper's own
// child, and that marks can be read.
const adoptsOrphans = true

// executable works even after the file has been replaced or deleted.
func executable() (string, error) { return "/proc/self/exe", nil }

func becomeReaper() error {
	_ = os.WriteFile("/proc/self/comm", []byte(title), 0) // top would show "exe"
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// bequeath marks the children forked until undo is called. The mark is their
// limit on file locks, which Linux hands down and does not enforce. Unlike the
// environment it survives `env -i` and a daemon's new title; the variable
// serves where a sandbox refuses the limit.
func bequeath(m mark, attributes *syscall.SysProcAttr) (undo func()) {
	attributes.Pdeathsig = unix.SIGKILL
	var old unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &old) != nil {
		return func() {}
	}
	_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(m), Max: old.Max})
	return func() { _ = unix.Setrlimit(unix.RLIMIT_LOCKS, &old) }
}

// keptProcesses lists at least the keeper's descendants, less the trees below
// skip. Its cost does not depend on what else the machine runs.
func keptProcesses(skip map[int]bool) ([]proc, error) {
	pids, err := childrenOf(os.Getpid())
	if err != nil {
		return everyProcess() // not every kernel lists children
	}
	var procs []proc
	for i := 0; i < len(pids); i++ {
		if skip[pids[i]] {
			continue
		}
		if p, ok := inspect(pids[i]); ok {
			procs = append(procs, p)
			children, _ := childrenOf(p.pid) // if it has died they will come to us
			pids = append(pids, children...)
		}
	}
	return procs, nil
}

// everyProcess lists the machine's processes, less the zombies of others.
func everyProcess() ([]proc, error) {
	entries, err := os.ReadDir("/proc")
	var procs []proc
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := inspect(pid); ok {
				procs = append(procs, p)
			}
		}
	}
	return procs, err
}

func childrenOf(pid int) ([]int, error) {
	threads, err := os.ReadDir(procFile(pid, "task"))
	if err != nil {
		return nil, err
	}
	var children []int
	for _, thread := range threads {
		list, err := os.ReadFile(procFile(pid, "task/"+thread.Name()+"/children"))
		if err != nil && thread.Name() == strconv.Itoa(pid) {
			return nil, err
		}
		for child := range bytes.FieldsSeq(list) {
			children = append(children, int(number(child)))
		}
	}
	return children, nil
}

// inspect reports false for the dead. The caller's own zombies still count:
// they may have left children that this listing missed, and reaping them leads
// to another.
func inspect(pid int) (proc, bool) {
	const state, parent, session, threads = 0, 1, 3, 17
	stat, _ := os.ReadFile(procFile(pid, "stat"))
	// The fields follow the name, which may itself hold brackets and spaces.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= threads {
		return proc{}, false
	}
	p := proc{pid: pid, parent: int(number(fields[parent])), session: int(number(fields[session]))}
	if fields[state][0] == 'Z' && number(fields[threads]) <= 1 && (p.parent != os.Getpid() || !isKeeper()) {
		return proc{}, false
	}
	p.mark = markOf(pid)
	return p, true
}

func markOf(pid int) mark {
	limits, _ := os.ReadFile(procFile(pid, "limits"))
	_, rest, _ := bytes.Cut(limits, []byte("Max file locks"))
	soft, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
	if m := mark(number(soft)); m.family() != 0 {
		return m
	}
	environ, _ := os.ReadFile(procFile(pid, "environ"))
	for entry := range bytes.SplitSeq(environ, []byte{0}) {
		if value, ok := bytes.CutPrefix(entry, []byte(markVariable)); ok {
			return mark(number(value))
		}
	}
	return 0
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// number returns zero for what is not one.
func number(digits []byte) uint64 {
	n, _ := strconv.ParseUint(string(digits), 10, 64)
	return n
}
