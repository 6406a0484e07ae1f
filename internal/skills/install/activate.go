package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"lemon/internal/durable"
	"lemon/internal/skills"
	"lemon/messages"
)

// intent is synced before a skill's folder changes, and deleted once the lock
// file has. After a crash in between, it tells what the lock file should say.
type intent struct {
	Key string `json:"key"`
	// Record is nil for a removal.
	Record *skills.LockRecord `json:"record"`
	// Inode is that of the staged folder, which a rename does not change.
	Inode uint64 `json:"inode"`
}

// settle brings the lock into line with the intent, if that was carried out.
func (i intent) settle(scope skills.Scope, lock *skills.Lock) {
	switch inode, exists := inodeOf(filepath.Join(scope.Root, i.Key)); {
	case i.Record == nil && !exists:
		delete(lock.Skills, i.Key)
	case i.Record != nil && exists && inode == i.Inode:
		lock.Skills[i.Key] = *i.Record
	}
}

func inodeOf(name string) (inode uint64, exists bool) {
	var stat unix.Stat_t
	err := unix.Lstat(name, &stat)
	return stat.Ino, err == nil
}

// Mend finishes what a killed command left in either scope: it corrects the
// lock file and deletes the staging folder. With no such folder it only lists
// the two roots.
func Mend(places skills.Places) error {
	var err error
	for _, scope := range scopes(places, false) {
		if len(stagings(scope)) > 0 {
			err = errors.Join(err, editLock(scope, func(*skills.Lock) error { return nil }))
		}
	}
	return err
}

// editLock is the one way in which this package changes a scope. No edit sees
// the lock file before the intents of dead commands are settled.
func editLock(scope skills.Scope, edit func(*skills.Lock) error) error {
	var leftovers []*staging
	err := skills.EditState(scope.LockFile(), func(lock *skills.Lock) error {
		for _, dir := range stagings(scope) {
			st, err := claim(dir)
			if err != nil {
				continue
			}
			leftovers = append(leftovers, st)
			// An intent that is missing or torn was never acted on.
			if left, err := skills.ReadState[intent](st.intent()); err == nil && IsKey(left.Key) {
				left.settle(scope, lock)
			}
		}
		return edit(lock)
	})
	synced := err == nil && durable.SyncDir(scope.State) == nil
	for _, st := range leftovers {
		if synced {
			st.discard()
		} else {
			st.release()
		}
	}
	return err
}

// commit puts the staged skill in place with its record, or with no record takes
// the installed one away. It does neither if allowed, called under the lock, fails.
func (in *Installer) commit(scope skills.Scope, st *staging, key string, record *skills.LockRecord, allowed func(*skills.Lock) error) error {
	var undo func() error
	err := editLock(scope, func(lock *skills.Lock) error {
		if err := allowed(lock); err != nil {
			return err
		}
		planned := intent{Key: key, Record: record}
		planned.Inode, _ = inodeOf(st.skill())
		data, err := json.Marshal(planned)
		if err == nil {
			err = errors.Join(create(st.intent(), data, 0o600), durable.SyncDir(st.dir))
		}
		if err != nil {
			return err
		}
		in.reach("intended")
		if undo, err = move(st.skill(), filepath.Join(scope.Root, key), record == nil); err != nil {
			return err
		}
		in.reach("moved")
		planned.settle(scope, lock)
		return durable.SyncDir(scope.Root)
	})
	if err != nil && undo != nil {
		return errors.Join(err, undo())
	}
	in.reach("recorded")
	return err
}

// move changes what is at target in one step, and returns how to change it back.
func move(staged, target string, remove bool) (undo func() error, err error) {
	from, to, rename := staged, target, os.Rename
	switch _, exists := inodeOf(target); {
	case remove && !exists:
		return nil, nil
	case remove:
		from, to = target, staged
	case exists:
		rename = exchange
	}
	switch err := rename(from, to); {
	case errors.Is(err, unix.EINVAL), errors.Is(err, unix.ENOTSUP), errors.Is(err, unix.ENOSYS), errors.Is(err, unix.EXDEV):
		return nil, messages.Errorf(messages.CodeUnavailable, "the file system cannot replace %s in one step (%v); delete that folder, and run the command again", target, err)
	case err != nil:
		return nil, fmt.Errorf("cannot change %s: %w", target, err)
	}
	return func() error { return rename(to, from) }, nil
}
