package node

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"lemon/cluster"
	"lemon/messages"
	"lemon/persistence"
)

// identity is what a node remembers of how it was started.
type identity struct {
	Name string `json:"name"`
	Cwd  string `json:"cwd"`
}

var identityTable = persistence.NewTable[identity]("node")

const identityKey = "self"

// recall settles the node's name and directory.
func (n *Node) recall() error {
	return n.store.View(func(tx *persistence.Tx) (err error) {
		was, _ := identityTable.Get(tx, identityKey)
		n.identity.Name = cmp.Or(n.options.Name, was.Name, hostName())
		if n.identity.Cwd, err = filepath.Abs(cmp.Or(n.options.Cwd, n.config.Gateway.DefaultCwd, was.Cwd, ".")); err != nil {
			return messages.Errorf(messages.CodeUsage, "the current directory is gone (%v); change to another", err)
		}
		return nil
	})
}

// remember stores them, if the node is a lasting one.
func (n *Node) remember() error {
	if n.endpoint.Temporary {
		return nil
	}
	return n.store.Update(func(tx *persistence.Tx) error {
		if was, _ := identityTable.Get(tx, identityKey); was != n.identity {
			identityTable.Put(tx, identityKey, n.identity)
		}
		return nil
	})
}

// check refuses a start whose name, directory or invite is wrong.
func (o Options) check() (err error) {
	if info, err := os.Stat(cmp.Or(o.Cwd, "/")); err != nil || !info.IsDir() {
		return messages.Errorf(messages.CodeUsage, "there is no directory %q to work in; create it, or choose another with --cwd", o.Cwd)
	}
	if o.Invite != "" {
		_, err = cluster.InvitedName(o.Invite)
	}
	if err == nil && o.Name != "" {
		err = cluster.CheckName(o.Name)
	}
	return err
}

func hostName() string {
	name, _ := os.Hostname()
	if name, _, _ = strings.Cut(strings.ToLower(name), "."); cluster.CheckName(name) != nil {
		return "lemon"
	}
	return name
}
