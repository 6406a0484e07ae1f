package skills

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// host is what requirements are checked against.
type host struct {
	getenv              func(name string) string
	hasTool, hasProgram func(name string) bool
}

// check returns the entry with its requirements checked now.
func (h host) check(e Entry) Entry {
	if !e.Usable() {
		return e
	}
	lacking := func(names []string, has func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(names), has)
	}
	e.Missing = Requirements{
		Bins:  lacking(e.Requires.Bins, h.hasProgram),
		Env:   lacking(e.Requires.Env, func(name string) bool { return h.getenv(name) != "" }),
		Tools: lacking(e.Requires.Tools, func(name string) bool { return h.hasTool(name) || h.hasProgram(name) }),
	}
	if !slices.ContainsFunc(e.Requires.AnyBins, h.hasProgram) {
		e.Missing.AnyBins = e.Requires.AnyBins
	}
	if missing := e.Missing.List(); len(missing) > 0 {
		e.State, e.Reason = NotReady, "needs "+strings.Join(missing, ", ")
	}
	return e
}

func (h host) checkAll(entries []Entry) []Entry {
	checked := make([]Entry, len(entries))
	for i, e := range entries {
		checked[i] = h.check(e)
	}
	return checked
}

// programs remembers what is on PATH until one of its folders changes. A file's
// mode can change without that, so it also forgets after a second.
type programs struct {
	mu      sync.Mutex
	folders []folder
	since   time.Time
	found   *sync.Map
}

type folder struct {
	path     string
	modified int64
}

// host returns a host for one use. It looks at PATH when a program is first asked for.
func (p *programs) host(getenv func(string) string, hasTool func(string) bool) host {
	current := sync.OnceValues(func() ([]folder, *sync.Map) { return p.current(getenv("PATH")) })
	return host{getenv: getenv, hasTool: hasTool, hasProgram: func(name string) bool {
		if filepath.IsAbs(name) {
			return isProgram(name)
		}
		folders, found := current()
		has, known := found.Load(name)
		if !known {
			has = slices.ContainsFunc(folders, func(f folder) bool { return isProgram(filepath.Join(f.path, name)) })
			found.Store(name, has)
		}
		return has.(bool)
	}}
}

func (p *programs) current(path string) (folders []folder, found *sync.Map) {
	for _, dir := range filepath.SplitList(path) {
		if info, err := os.Stat(dir); err == nil && filepath.IsAbs(dir) {
			folders = append(folders, folder{dir, info.ModTime().UnixNano()})
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.since) > time.Second || !slices.Equal(folders, p.folders) {
		p.folders, p.since, p.found = folders, time.Now(), new(sync.Map)
	}
	return folders, p.found
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
