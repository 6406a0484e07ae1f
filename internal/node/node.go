// Package node assembles a Lemon node, and finds the one that is running.
//
// A home has at most one node, since its store admits one process. A lasting
// node comes from [Start]. With none running, [Attach] makes the calling command
// a temporary one, which serves other commands too and recovers only what it is
// asked about.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"lemon/actors"
	"lemon/internal/a2a"
	"lemon/internal/automation"
	"lemon/internal/automation/blueprint"
	"lemon/internal/automation/cron"
	"lemon/internal/automation/goal"
	"lemon/internal/automation/kanban"
	"lemon/internal/channels"
	"lemon/internal/computer"
	"lemon/internal/config"
	"lemon/internal/delegate"
	"lemon/internal/driver"
	"lemon/internal/games"
	"lemon/internal/mcp"
	"lemon/internal/media"
	"lemon/internal/memory"
	"lemon/internal/omp"
	"lemon/internal/rooms"
	"lemon/internal/routing"
	"lemon/internal/sessions"
	"lemon/internal/skills"
	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// Options say which node is meant, and how to start it.
type Options struct {
	Home    string
	Environ []string
	Version string
	// Name and Cwd default to those of the last start.
	Name, Listen, Cwd string
	// TLSCert, TLSKey and InsecurePlaintext, like Listen, default to those of [control_plane].
	TLSCert, TLSKey   string
	InsecurePlaintext bool
	// Cluster, Advertise, Invite and Leave are those of [cluster.Start].
	Cluster, Advertise, Invite string
	Leave                      bool
	// Log takes the node's log, unless the configuration names a file.
	Log io.Writer
	// Notice, if set, takes one-line remarks for the user.
	Notice func(string)
	// Channels are served beside Lemon's own.
	Channels []channels.Kind
	// Now, if set, is the clock of scheduled work.
	Now func() time.Time
	// AroundCommit, if set, is given each synced commit to call.
	AroundCommit func(commit func() error) error
}

func (o Options) notify(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(fmt.Sprintf(format, args...))
	}
}

// Node is a running node.
type Node struct {
	options  Options
	config   *config.User
	log      zerolog.Logger
	metrics  *metrics
	store    *persistence.Store
	identity identity
	endpoint Endpoint
	listener *net.TCPListener // on loopback, without TLS
	remote   remote
	tree     *supervisors.Tree
	runtime  *actors.Runtime
	delegate *delegate.Service
	skills   *skills.Registry
	memory   *memory.Memory
	media    *media.Faculty
	sources  sources
	router   *routing.Router
	drivers  driver.Host
	omp      *omp.Service
	mcp      *mcp.Manager
	computer *computer.Faculty
	sessions *sessions.Service
	channels *channels.Hub
	peers    *a2a.Service
	games    *games.Service
	rooms    *rooms.Service
	born     time.Time

	automation *automation.Env
	cron       *cron.Service
	goals      *goal.Service
	kanban     *kanban.Service
	blueprints *blueprint.Service

	guests      guests
	handingOver atomic.Bool
	mistake     atomic.Value // the settings' mistake that was logged last
	stop        func()
	stopped     chan struct{} // closed when the node is asked to stop
	closers     []func() error
}

// Wait runs the node until ctx ends or it is asked to stop, then drains and
// closes it. If its root supervisor gave up, the error says why.
func (n *Node) Wait(ctx context.Context) error {
	var failure error
	select {
	case <-ctx.Done():
	case <-n.stopped:
	case <-n.tree.Root().Done():
		failure = messages.Errorf(messages.CodeInternal, "the node gave up: %v; its work is stored, and resumes at the next start", n.tree.Root().Reason())
	}
	n.guests.shut()
	n.log.Info().Msg("stopping")
	return cmp.Or(failure, n.close())
}

func (n *Node) onClose(closer func() error) { n.closers = append(n.closers, closer) }

func (n *Node) close() (err error) {
	for _, closer := range slices.Backward(n.closers) {
		err = errors.Join(err, closer())
	}
	n.closers = nil
	return err
}

// Status describes the node.
func (n *Node) Status() messages.NodeStatus {
	status := messages.NodeStatus{
		Name: n.identity.Name, Version: n.options.Version, PID: n.endpoint.PID, URL: n.endpoint.URL, BrowserURL: n.browserURL(), Cwd: n.identity.Cwd,
		Cluster: n.delegate.Cluster.Address(), Removed: n.delegate.Cluster.Removed(), Temporary: n.endpoint.Temporary, UptimeMs: time.Since(n.born).Milliseconds(),
	}
	settings, broken := n.config.Current()
	status.ConfigProblem, status.NeedRestart = messages.AsError(broken), strings.Join(n.config.NeedRestart(settings), ", ")
	if model, err := settings.Model("", ""); err == nil {
		status.Model, status.Scripted = model.Spec, model.Script != ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var err error
	if status.Load, err = n.runtime.Load(ctx); err == nil {
		err = storeError(n.store.CheckRoom())
	}
	status.Ready, status.Problem = err == nil, messages.AsError(err)
	return status
}
