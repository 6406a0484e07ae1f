package config

import (
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// source is where a user's settings came from, shared by each reading of them.
type source struct {
	home    string
	environ []string

	mu     sync.Mutex
	stamps [2]fileStamp
	looked time.Time // when the newest look at the files began
	good   *User     // the newest that loaded
	err    error     // of the newest reading
}

type fileStamp struct {
	size, modified int64
	inode          uint64
}

func stampOf(file string) fileStamp {
	info, err := os.Stat(file)
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino}
}

func stampsIn(home string) [2]fileStamp {
	return [2]fileStamp{stampOf(filepath.Join(home, fileName)), stampOf(filepath.Join(home, ".env"))}
}

// Latest is [User.Current] for a caller that does not report a mistake in the files.
func (u *User) Latest() *User {
	user, _ := u.Current()
	return user
}

// LatestSince is [User.Latest] for a caller that needs only the edits made before a
// moment. The zero time stands for now.
func (u *User) LatestSince(moment time.Time) *User {
	s := u.source
	s.mu.Lock()
	good, looked := s.good, s.looked
	s.mu.Unlock()
	if !moment.IsZero() && looked.After(moment) {
		return good
	}
	return u.Latest()
}

// Current returns the settings as the user's files have them now. While those do
// not load, it returns the last that did, beside the error. The stored secrets are
// current either way.
func (u *User) Current() (*User, error) {
	s, began := u.source, time.Now()
	now := stampsIn(s.home)
	s.mu.Lock()
	defer s.mu.Unlock()
	if now != s.stamps {
		var next *User
		if next, s.err = load(s.home, s.environ, s.good.vault.known, readText); s.err == nil {
			next.source, s.good = s, next
		}
		s.stamps = now
	}
	s.good.vault.refresh()
	s.looked = began
	return s.good, s.err
}
