package channels

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"lemon/internal/config"
	"lemon/internal/keeper"
	"lemon/internal/nap"
	"lemon/internal/slash"
	"lemon/internal/suggest"
	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

const (
	supervisorName = "channels"
	// followEvery is how soon a change to the settings reaches the channels.
	followEvery = 2 * time.Second
)

// Options configure [New].
type Options struct {
	slash.Node
	Kinds  []Kind
	Store  *persistence.Store
	Keeper *keeper.Keeper
	Tree   *supervisors.Tree
	Log    zerolog.Logger
	// Cwd is the directory of chats that are bound to none.
	Cwd string
	// Temporary marks a node that starts a channel only for a command that needs it.
	Temporary bool
	// Transcribe returns the words of a voice note. For each key it does the work at most once.
	Transcribe func(ctx context.Context, key, name string, audio []byte) (string, error)
	// OnLook, if set, is called each time that a lasting node looks at its settings.
	OnLook func(context.Context)
}

// Hub is a node's channels. It is safe for concurrent use.
type Hub struct {
	Options
	channels []*channel

	switching sync.Mutex // held while channels are started and stopped
	feeding   sync.Mutex
	receipts  chan struct{}
	// news is lit when a letter is settled, a sender paired, or a channel's health changed.
	news    nap.Beacon
	invites sync.Map // code to *invite
}

// New returns a hub, which works once its children are in the tree.
func New(options Options) *Hub {
	h := &Hub{Options: options, receipts: make(chan struct{}, 1)}
	for _, kind := range options.Kinds {
		h.channels = append(h.channels, &channel{Hub: h, Kind: kind})
	}
	return h
}

// Children declares the channels' supervisor, and the task that fills it.
func (h *Hub) Children() []supervisors.Child {
	channels := supervisors.Spec{
		Name: supervisorName, Strategy: supervisors.Dynamic,
		Intensity: supervisors.Intensity{Restarts: supervisors.Unlimited},
		Backoff:   supervisors.Backoff{Min: 100 * time.Millisecond, Max: 30 * time.Second},
	}
	if h.Temporary {
		return []supervisors.Child{channels.Child()}
	}
	return []supervisors.Child{channels.Child(), supervisors.Service("switchboard", h.followSettings)}
}

func (h *Hub) settings() *config.Settings { return &h.Config.Latest().Settings }

// Dir returns the folder in a home for what channels keep outside the store.
func Dir(home string) string { return filepath.Join(home, "channels") }

func (h *Hub) followSettings(ctx context.Context) error {
	for {
		if err := h.Follow(ctx); err != nil && ctx.Err() == nil {
			h.Log.Warn().Err(err).Msg("the channels do not follow the settings yet")
		}
		if h.OnLook != nil {
			h.OnLook(ctx)
		}
		if !nap.For(ctx, followEvery) {
			return nil
		}
	}
}

// Follow starts, replaces and stops channels, so that they are as the settings say.
func (h *Hub) Follow(ctx context.Context) (err error) {
	h.switching.Lock()
	defer h.switching.Unlock()
	parent, settings, busy := h.Tree.Lookup(supervisorName), h.settings(), false
	for _, c := range h.channels {
		setup := c.Setup(settings)
		setup.On = setup.On && (!h.Temporary || c.wanted.Load())
		// What another start of the supervisor had, this one has not.
		if c.parent == parent && reflect.DeepEqual(setup, c.started) {
			busy = busy || setup.On
			continue
		}
		if c.started.On {
			err = errors.Join(err, ignore(parent.StopChild(ctx, c.address()), supervisors.ErrNoChild))
			c.health.reset()
		}
		if c.parent, c.started = parent, setup; setup.On {
			busy = true
			if _, failed := parent.StartChild(ctx, supervisors.Service(c.address(), c.run)); ignore(failed, supervisors.ErrAlreadyStarted) != nil {
				c.parent, err = nil, errors.Join(err, failed)
			}
		}
	}
	// A node without channels pays nothing for them.
	for name, task := range map[string]func(context.Context) error{"outbox": h.followReceipts, "progress": h.followRuns} {
		if busy && h.Tree.Lookup(name) == nil {
			_, failed := parent.StartChild(ctx, supervisors.Service(name, task))
			err = errors.Join(err, ignore(failed, supervisors.ErrAlreadyStarted))
		}
	}
	return err
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// find returns the channel of a name, whether or not it is on.
func (h *Hub) find(name string) (*channel, error) {
	var names []string
	for _, c := range h.channels {
		if names = append(names, c.Name); c.Name == name {
			return c, nil
		}
	}
	return nil, messages.Errorf(messages.CodeUsage, "there is no channel %.60q; %s", name, suggest.Hint(name, names))
}

// findOn returns the channel of a name if it is on.
func (h *Hub) findOn(name string) (*channel, error) {
	c, err := h.find(name)
	if err == nil && !c.setup().On {
		return nil, messages.Errorf(messages.CodeUsage, "the channel %s is off; set it up with `lemon setup`, or in [gateway.%[1]s]", name)
	}
	return c, err
}

// running returns a channel that is on, and makes sure that it has been started.
func (h *Hub) running(ctx context.Context, name string) (*channel, error) {
	c, err := h.findOn(name)
	if err != nil {
		return nil, err
	}
	c.wanted.Store(true)
	return c, h.Follow(ctx)
}

// CheckRoute refuses a route that nothing could be delivered to.
func (h *Hub) CheckRoute(route messages.Route) error {
	chat, err := ParseChat(route.Chat)
	if err != nil {
		return err
	}
	c, err := h.findOn(chat.Channel)
	if err != nil {
		return err
	}
	if chat.Kind != DM && route.Audience == messages.Owner {
		return messages.Errorf(messages.CodeUsage, `others read %s; set the route's audience to "group"`, route.Chat)
	}
	return c.takesPosts()
}

// EnvOf returns what a kind's adapter needs outside a node.
func EnvOf(kind Kind, settings *config.Settings) Env {
	return Env{Settings: settings, Account: cmp.Or(kind.Setup(settings).Account, "default"), Dir: filepath.Join(Dir(settings.Home()), kind.Name), Log: zerolog.Nop()}
}
