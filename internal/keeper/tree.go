package keeper

import (
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// mark names a job, and is inherited by every process in its tree. The high
// half is its family, which is the same for all jobs under one lock file.
type mark uint64

const (
	markVariable      = "LEMON_JOB="
	serialBits   mark = 1<<32 - 1
)

// familyOf goes by the inode, so that a copy of a home has a family of its own.
// The result is neither zero nor so large as to mean "unlimited".
func familyOf(lock *unix.Stat_t) mark {
	hash := fnv.New32a()
	fmt.Fprint(hash, lock.Dev, lock.Ino)
	return mark(hash.Sum32()>>2|1<<30) << 32
}

func (m mark) family() mark { return m &^ serialBits }

func (m mark) next() mark { return m.family() | (m+1)&serialBits }

func (m mark) variable() string { return fmt.Sprint(markVariable, uint64(m)) }

// proc is a row of the process table.
type proc struct {
	pid, parent, session int
	mark                 mark // zero if it has none
}

// withDescendants returns the chosen processes and all below them. Parents come
// first, so that none is left time to act on the death of a child. The calling
// process is never among them.
func withDescendants(all []proc, chosen func(proc) bool) []proc {
	var tree []proc
	children := map[int][]proc{}
	for _, p := range all {
		if p.pid != os.Getpid() {
			children[p.parent] = append(children[p.parent], p)
			if chosen(p) {
				tree = append(tree, p)
			}
		}
	}
	// One that is below another is listed there, however far below.
	below := map[int]bool{}
	for _, p := range descend(slices.Clone(tree), maps.Clone(children))[len(tree):] {
		below[p.pid] = true
	}
	return descend(slices.DeleteFunc(tree, func(p proc) bool { return below[p.pid] }), children)
}

// descend appends to tree all that is below it, using up children.
func descend(tree []proc, children map[int][]proc) []proc {
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i].pid]...)
		delete(children, tree[i].pid)
	}
	return tree
}

// kill sends SIGKILL to each process. The tree is dead when a fresh listing of
// it leaves dying empty: one that has just vanished may have forked first.
func kill(tree []proc) (dying, forbidden []int) {
	for _, p := range tree {
		// A whole group is signalled at once, so none of it can escape by forking.
		if p.pid == p.session {
			_ = unix.Kill(-p.pid, unix.SIGKILL)
		}
		if err := unix.Kill(p.pid, unix.SIGKILL); errors.Is(err, unix.EPERM) {
			forbidden = append(forbidden, p.pid)
		} else {
			dying = append(dying, p.pid)
		}
	}
	return dying, forbidden
}
