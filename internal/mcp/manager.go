package mcp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"lemon/internal/driver"
	"lemon/internal/fresh"
	"lemon/internal/tools"
	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

const supervisorName = "mcp"

// maxRemembered bounds each thing that a manager keeps for a server, a directory or a session.
const maxRemembered = 512

// Manager runs a node's servers, and is the faculty that offers their tools. It
// is safe for concurrent use.
type Manager struct {
	driver.Host

	mu    sync.Mutex
	slots map[string]*slot  // by address
	told  map[string]string // by session: a digest of its last notices
	bare  map[string]time.Time

	lists fresh.Cache[listing, Servers]
}

// New returns a manager that has started nothing. Its [Manager.Child] belongs in the tree.
func New(host driver.Host) *Manager {
	return &Manager{Host: host, slots: map[string]*slot{}, told: map[string]string{}, bare: map[string]time.Time{}}
}

// Child is the supervisor of the servers. One that keeps failing is slowed, and never ends another.
func (m *Manager) Child() supervisors.Child {
	return supervisors.Spec{
		Name:      supervisorName,
		Strategy:  supervisors.Dynamic,
		Intensity: supervisors.Intensity{Restarts: supervisors.Unlimited},
		Backoff:   supervisors.Backoff{Min: 250 * time.Millisecond, Max: 10 * time.Second},
	}.Child()
}

// servers reads the lists afresh, so a server that was removed or lost its trust is not called again.
func (m *Manager) servers(cwd string) Servers {
	user := m.Config.Latest()
	return Load(user, cwd)
}

// slotOf returns the slot of a server as it is now declared, and stops it if it runs as it was before.
func (m *Manager) slotOf(ctx context.Context, server Server) *slot {
	m.mu.Lock()
	old := m.slots[server.address()]
	if old != nil && old.digest == server.digest {
		m.mu.Unlock()
		return old
	}
	if len(m.slots) >= maxRemembered {
		maps.DeleteFunc(m.slots, func(_ string, s *slot) bool { return s.unwanted() })
	}
	s := newSlot(m, server)
	m.slots[server.address()] = s
	m.mu.Unlock()
	if old != nil {
		old.stop(ctx)
	}
	return s
}

// use makes a request of the server that name means in cwd, and starts it if need be.
func use[T any](ctx context.Context, m *Manager, name string, env tools.Env, changes bool, do request[T]) (result T, err error) {
	server, err := m.servers(env.Cwd).find(name)
	if err != nil {
		return result, err
	}
	s := m.slotOf(ctx, server)
	defer s.hold()()
	for again := true; ; again = false {
		session, err := s.await(ctx, time.Now())
		if err != nil {
			return result, err
		}
		if result, err = ask(ctx, session, env, changes, do); !errors.Is(err, errNotSent) {
			return result, err
		} else if !again {
			return result, messages.AsError(err)
		}
	}
}

// Reload stops the servers of a name, or with "" all, and forgets what they offer.
// Each starts afresh when it is next needed.
func (m *Manager) Reload(ctx context.Context, name string) error {
	var old []*slot
	m.mu.Lock()
	clear(m.bare)
	for address, s := range m.slots {
		if name == "" || s.Name == name {
			old = append(old, s)
			delete(m.slots, address)
		}
	}
	m.mu.Unlock()
	for _, s := range old {
		s.retire()
	}
	for _, s := range old {
		s.stop(ctx)
	}
	return m.Store.Update(func(tx *persistence.Tx) error {
		for _, address := range slices.Collect(records.Keys(tx, persistence.Range{})) {
			if name == "" || address == supervisorName+"/"+name || strings.HasPrefix(address, supervisorName+"/"+name+"@") {
				records.Delete(tx, address)
			}
		}
		return nil
	})
}
