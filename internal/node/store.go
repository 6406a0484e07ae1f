package node

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"lemon/internal/executor"
	"lemon/internal/tools"
	"lemon/messages"
	"lemon/persistence"
)

func storeDir(home string) string   { return filepath.Join(home, "data") }
func keeperLock(home string) string { return filepath.Join(home, "keeper.lock") }

func (n *Node) openStore() (err error) {
	n.store, err = persistence.Open(storeDir(n.options.Home), persistence.Options{
		MinFree: int64(n.config.Limits.MinFreeDiskBytes),
		Warn:    func(message string) { n.log.Warn().Str("from", "badger").Msg(message) },
		AroundCommit: func(updates int, commit func() error) error {
			defer n.metrics.committed(updates, time.Now())
			if around := n.options.AroundCommit; around != nil {
				return around(commit)
			}
			return commit()
		},
	})
	if err == nil {
		n.onClose(n.store.Close)
	}
	return storeError(err)
}

func storeError(err error) error {
	switch {
	case errors.Is(err, persistence.ErrTooNew):
		return messages.Errorf(messages.CodeStoreTooNew, "%v", err)
	case errors.Is(err, persistence.ErrDiskFull):
		return messages.Errorf(messages.CodeDiskFull, "%v; free some space, or lower [limits] min_free_disk_bytes", err)
	}
	return err
}

// identity is what a node remembers of how it was started.
type identity struct {
	Name string `json:"name"`
	Cwd  string `json:"cwd"`
}

var identityTable = persistence.NewTable[identity]("node")

const identityKey = "self"

// recall settles the node's name and directory. A lasting node remembers them.
func (n *Node) recall() error {
	return n.store.Update(func(tx *persistence.Tx) (err error) {
		was, _ := identityTable.Get(tx, identityKey)
		now := identity{
			Name: cmp.Or(n.options.Name, was.Name, hostName()),
			Cwd:  cmp.Or(n.options.Cwd, n.config.Gateway.DefaultCwd, was.Cwd, "."),
		}
		if now.Cwd, err = filepath.Abs(now.Cwd); err != nil {
			return messages.Errorf(messages.CodeUsage, "the current directory is gone (%v); change to another", err)
		}
		if n.identity = now; n.endpoint.Temporary || now == was {
			return nil
		}
		identityTable.Put(tx, identityKey, now)
		return nil
	})
}

// check refuses a start whose name or directory is wrong.
func (o Options) check() error {
	if o.Name != "" && !validName(o.Name) {
		return messages.Errorf(messages.CodeUsage,
			"%.60q cannot name a node; use up to 63 lower-case letters, digits, dots, dashes and underscores, and not %q", o.Name, messages.LocalNode)
	}
	if info, err := os.Stat(cmp.Or(o.Cwd, "/")); err != nil || !info.IsDir() {
		return messages.Errorf(messages.CodeUsage, "there is no directory %q to work in; create it, or choose another with --cwd", o.Cwd)
	}
	return nil
}

func validName(name string) bool {
	valid, _ := regexp.MatchString(`^[a-z0-9][a-z0-9._-]{0,62}$`, name)
	return valid && name != messages.LocalNode
}

func hostName() string {
	name, _ := os.Hostname()
	if name, _, _ = strings.Cut(strings.ToLower(name), "."); !validName(name) {
		return "lemon"
	}
	return name
}

// keepOutput is how long the whole output of a command is kept.
const keepOutput = 7 * 24 * time.Hour

func (n *Node) pruneOutput(ctx context.Context) error {
	for hourly := time.Tick(time.Hour); ; {
		if err := tools.PruneOutput(executor.OutputDir(n.options.Home), keepOutput); err != nil {
			n.log.Warn().Err(err).Msg("old output could not be deleted")
		}
		select {
		case <-hourly:
		case <-ctx.Done():
			return nil
		}
	}
}
