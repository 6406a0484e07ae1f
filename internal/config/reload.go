package config

import (
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// source is where a user's settings came from, shared by each reading of them.
type source struct {
	home    string
	environ []string

	mu     sync.Mutex
	stamps [2]fileStamp
	good   *User // the newest that loaded
	err    error // of the newest reading
}

type fileStamp struct {
	size, modified int64
	inode          uint64
}

func stampsIn(home string) (stamps [2]fileStamp) {
	for i, name := range []string{fileName, ".env"} {
		if info, err := os.Stat(filepath.Join(home, name)); err == nil {
			stamps[i] = fileStamp{info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino}
		}
	}
	return stamps
}

// Current returns the settings as the user's files have them now. While those do
// not load, it returns the last that did, beside the error.
func (u *User) Current() (*User, error) {
	s := u.source
	now := stampsIn(s.home)
	s.mu.Lock()
	defer s.mu.Unlock()
	if now != s.stamps {
		var next *User
		if next, s.err = Load(s.home, s.environ); s.err == nil {
			next.source, s.good = s, next
		}
		s.stamps = now
	}
	return s.good, s.err
}
