package persistence

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Badger writes through memory maps, so for it a full disk is a SIGBUS and not
// an error. Three things stand before that: the floor, below which callers take
// no new work; the ballast, a file that is deleted to let work in progress
// finish; and the reserve, below which nothing is written.
const (
	ballastBytes = 24 << 20
	reserveBytes = 10 << 20 // room to flush one memtable
)

// CheckRoom returns [ErrDiskFull] if less than [Options.MinFree] of the disk is
// free. Call it before taking on new work. Updates do not, so that results and
// deletions still commit.
func (s *Store) CheckRoom() error {
	if free := s.free(); free < s.options.MinFree {
		return s.full(free, s.options.MinFree)
	}
	return nil
}

func (s *Store) makeRoomToWrite(bytes int64) error {
	needed := reserveBytes + bytes
	if s.free() >= needed {
		return nil
	}
	_ = os.Remove(s.ballastPath())
	if free := s.free(); free < needed {
		return s.full(free, needed)
	}
	return nil
}

// keepBallast creates the ballast if there is room. The store works without it.
func (s *Store) keepBallast() {
	if info, err := os.Stat(s.ballastPath()); err == nil && info.Size() == ballastBytes {
		return
	}
	if s.free() < ballastBytes+2*reserveBytes {
		return
	}
	file, err := os.OpenFile(s.ballastPath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	if errors.Join(allocate(file, ballastBytes), file.Close()) != nil {
		_ = os.Remove(s.ballastPath())
	}
}

func (s *Store) ballastPath() string { return filepath.Join(s.dir, "BALLAST") }

// free takes a disk that cannot be measured to have room.
func (s *Store) free() int64 {
	var disk unix.Statfs_t
	if unix.Statfs(s.dir, &disk) != nil || disk.Blocks == 0 {
		return math.MaxInt64
	}
	return int64(disk.Bavail * uint64(disk.Bsize))
}

func (s *Store) full(free, needed int64) error {
	return fmt.Errorf("%w: %s has %d MiB free and needs %d MiB; free some space", ErrDiskFull, s.dir, free>>20, needed>>20)
}

func (s *Store) explainFull(err error) error {
	if errors.Is(err, unix.ENOSPC) {
		return fmt.Errorf("%w: %w; free some space", ErrDiskFull, err)
	}
	return err
}

// lockDir takes the lock that Badger would, before the format is read. The
// system releases it when the process dies.
func lockDir(dir string) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = ErrLocked
		}
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return file, nil
}

// InUse reports whether a process has the store in dir open. For the instant
// that it looks, an [Open] may fail with [ErrLocked].
func InUse(dir string) bool {
	file, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}
