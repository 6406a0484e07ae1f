package games

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lemon/internal/players"
	"lemon/messages"
	"lemon/persistence"
	"lemon/scenarios/sim"
	"lemon/supervisors"
)

var (
	// records has each game under OWNER:ID, and unended the keys of those that are queued or running.
	records = persistence.NewTable[record]("games")
	unended = persistence.NewTable[bool]("games-unended")
	counter = persistence.NewTable[int]("games-counter")
)

// record is a game as it is stored. One of another owner has little but its ID and status.
type record struct {
	Game
	// Serial orders all games by their start.
	Serial    int
	Players   []players.Spec `json:",omitempty"`
	TimeoutMs int            `json:",omitempty"`
	// Tries counts its runners since it last got further.
	Tries int `json:",omitempty"`
}

func (r record) unended() bool { return r.Status == Running || r.Status == Queued }

// Owner has games of its own played by the service's runners. No method of the [Service]
// shows them. Its functions are called on the runners' goroutines, which [Runners.Stop],
// Resume and Remove wait for: so they must not call those, or need a lock that is held around one.
type Owner struct {
	// Name is a word, which is in its runners' addresses: game/NAME/ID.
	Name string
	// Capacity is how many of its games may be running or queued.
	Capacity func() int
	// Table sets a game up, at each start of its runner. ctx ends when the runner must.
	Table func(ctx context.Context, id string) (Table, error)
	// Paused, if set, is told that a game's runners have given up.
	Paused func(game Game)
}

// Table is a game to play.
type Table struct {
	Scenario *sim.Scenario
	// Match needs Setup and Seats, and may have Watch. The runner sets Out and Resume.
	Match sim.Match
	// Finished, if set, is called once the bundle is written, and again after a kill,
	// until it has returned nil and the game is stored as finished.
	Finished func(sim.Outcome) error
	// Done, if set, is called last, with "completed" or "paused".
	Done func(reason string)
}

// Runners plays one owner's games. Each is kept until it is removed.
type Runners struct {
	s     *Service
	owner Owner
	// removing keeps a game from being resumed while its files go.
	removing sync.Mutex
}

// Own adds an owner, before the node's tree starts.
func (s *Service) Own(owner Owner) *Runners {
	r := &Runners{s: s, owner: owner}
	s.owners = append(s.owners, r)
	return r
}

func (r *Runners) key(id string) string     { return r.owner.Name + ":" + id }
func (r *Runners) all() persistence.Range   { return persistence.Range{Prefix: r.key("")} }
func (r *Runners) address(id string) string { return path.Join("game", r.owner.Name, id) }

// Bundle returns where a game's .tar.gz is, once it has finished.
func (r *Runners) Bundle(id string) string {
	return filepath.Join(r.s.folder(), r.owner.Name, id+".tar.gz")
}

// Start stores a game, whose runner then starts. It fails with [messages.CodeConflict]
// if the ID is taken, and with [messages.CodeCapacityExceeded] if there is no room.
func (r *Runners) Start(id string) error {
	_, err := r.add(record{Game: Game{ID: id}})
	return err
}

func checkID(id string) error {
	if id == "" || len(id) > 64 || id[0] == '-' || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return usagef("the ID %.80q must be 1 to 64 of a-z, 0-9, - and _, and not begin with -", id)
	}
	return nil
}

func (s *Service) mayPlay() error {
	if s.Temporary {
		return messages.Errorf(messages.CodeNoNode, "games need a lasting node; start one with `lemon node start`")
	} else if err := s.Store.CheckRoom(); err != nil {
		return messages.Errorf(messages.CodeDiskFull, "%v, or lower [limits] min_free_disk_bytes", err)
	}
	return nil
}

func (r *Runners) add(game record) (record, error) {
	if err := cmp.Or(checkID(game.ID), r.s.mayPlay()); err != nil {
		return game, err
	}
	capacity := r.owner.Capacity()
	err := r.s.Store.Update(func(tx *persistence.Tx) error {
		if _, taken := records.Get(tx, r.key(game.ID)); taken {
			return messages.Errorf(messages.CodeConflict, "there is already a game %s; choose another ID, or remove that one", game.ID)
		}
		if len(slices.Collect(unended.Keys(tx, r.all()))) >= capacity {
			return messages.Errorf(messages.CodeCapacityExceeded, "all %d runners are busy; stop a game, or wait for one to end", capacity)
		}
		last, _ := counter.Get(tx, "serial")
		game.Serial, game.Status, game.StartedAtMs = last+1, Running, r.s.Now().UnixMilli()
		counter.Put(tx, "serial", game.Serial)
		r.put(tx, game)
		return nil
	})
	if err == nil {
		r.announce()
	}
	return game, err
}

func (r *Runners) put(tx *persistence.Tx, game record) {
	if records.Put(tx, r.key(game.ID), game); game.unended() {
		unended.Put(tx, r.key(game.ID), true)
	} else {
		unended.Delete(tx, r.key(game.ID))
	}
}

func (r *Runners) announce() {
	if r.s.Wake(); r == r.s.open {
		r.s.changed.Light()
	}
}

func (r *Runners) read(tx *persistence.Tx, id string) (record, error) {
	if checkID(id) == nil {
		if game, found := records.Get(tx, r.key(id)); found {
			return game, nil
		}
	}
	return record{}, messages.Errorf(messages.CodeNotFound, "there is no game %.80q; `lemon sim games` lists those that are kept", id)
}

func (r *Runners) load(id string) (game record, err error) {
	err = r.s.Store.View(func(tx *persistence.Tx) error {
		game, err = r.read(tx, id)
		return err
	})
	return game, err
}

// change edits a game's record, and returns it.
func (r *Runners) change(id string, edit func(*persistence.Tx, *record) error) (game record, err error) {
	was := ""
	err = r.s.Store.Update(func(tx *persistence.Tx) (err error) {
		if game, err = r.read(tx, id); err != nil {
			return err
		}
		was = game.Status
		if err = edit(tx, &game); err == nil {
			r.put(tx, game)
		}
		return err
	})
	if err == nil && game.Status != was {
		if r == r.s.open && !game.unended() {
			r.s.untidy.Store(true)
		}
		r.announce()
	}
	return game, err
}

// Get returns a game's status, with the reason of a pause.
func (r *Runners) Get(id string) (Game, error) {
	game, err := r.load(id)
	return game.Game, err
}

// Stop returns once the game's runner has ended. A game that has none is left as it is.
func (r *Runners) Stop(ctx context.Context, id string) error {
	_, err := r.change(id, func(_ *persistence.Tx, game *record) error {
		if game.unended() {
			game.Status, game.EndedAtMs = Stopped, r.s.Now().UnixMilli()
		}
		return nil
	})
	if err != nil {
		return err
	}
	// If it was resumed meanwhile, the steward gives it another runner.
	defer r.s.Wake()
	return r.dismiss(context.WithoutCancel(ctx), id)
}

func (r *Runners) dismiss(ctx context.Context, id string) error {
	err := r.s.Tree.Lookup(supervisorName).StopChild(ctx, r.address(id))
	if errors.Is(err, supervisors.ErrNoChild) || errors.Is(err, supervisors.ErrNotDelivered) {
		return nil
	}
	return err
}

// Resume carries on a game that is stopped or paused. With no runner free, it is queued.
func (r *Runners) Resume(ctx context.Context, id string) error {
	return r.resume(ctx, id, func(*record) {})
}

func (r *Runners) resume(ctx context.Context, id string, edit func(*record)) error {
	if err := r.s.mayPlay(); err != nil {
		return err
	}
	r.removing.Lock()
	_, err := r.change(id, func(_ *persistence.Tx, game *record) error {
		if game.Status == Finished {
			return messages.Errorf(messages.CodeConflict, "the game %s has finished; start another", id)
		} else if !game.unended() {
			game.Status, game.Reason, game.Detail, game.EndedAtMs, game.Tries = Queued, "", "", 0, 0
			edit(game)
		}
		return nil
	})
	if r.removing.Unlock(); err == nil {
		_ = r.s.tend(ctx) // so that the answer says "running"; the steward does it in any case
	}
	return err
}

// Remove stops a game, and deletes it with its journal and its bundle.
func (r *Runners) Remove(ctx context.Context, id string) error {
	r.removing.Lock()
	defer r.removing.Unlock()
	if err := r.Stop(ctx, id); err != nil {
		return err
	}
	return r.erase(id)
}

// erase deletes the files first, so that no later game of that ID finds them.
func (r *Runners) erase(id string) error {
	if err := errors.Join(os.RemoveAll(r.Bundle(id)), os.RemoveAll(r.Bundle(id)+".partial")); err != nil {
		return err
	}
	defer r.announce()
	return r.s.Store.Update(func(tx *persistence.Tx) error {
		records.Delete(tx, r.key(id))
		lastSights.Delete(tx, r.key(id))
		return nil
	})
}

// unless returns err, unless it has that code.
func unless(code string, err error) error {
	if err != nil && messages.AsError(err).Code == code {
		return nil
	}
	return err
}
