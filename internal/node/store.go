package node

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"lemon/actors"
	"lemon/internal/checkpoint"
	"lemon/internal/executor"
	"lemon/internal/tools"
	"lemon/messages"
	"lemon/persistence"
)

func storeDir(home string) string   { return filepath.Join(home, "data") }
func keeperLock(home string) string { return filepath.Join(home, "keeper.lock") }

func (n *Node) openStore() error {
	admitted, err := Backups(n.options.Home).Admit()
	if err != nil {
		return err
	}
	defer admitted()
	n.store, err = persistence.Open(storeDir(n.options.Home), persistence.Options{
		Migrations: actors.Migrations(),
		MinFree:    int64(n.config.Limits.MinFreeDiskBytes),
		Warn:       func(message string) { n.log.Warn().Str("from", "badger").Msg(message) },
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
	} else if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EROFS) {
		return messages.Errorf(messages.CodeInvalidConfig, "%v; set LEMON_HOME to a folder that you can write", err)
	}
	return storeError(err)
}

func storeError(err error) error {
	switch {
	case errors.Is(err, persistence.ErrTooNew):
		return messages.Errorf(messages.CodeStoreTooNew, "%v", err)
	case errors.Is(err, persistence.ErrDiskFull):
		return messages.Errorf(messages.CodeDiskFull, "%v, or lower [limits] min_free_disk_bytes", err)
	}
	return err
}

// keepOutput is how long the whole output of a command is kept.
const keepOutput = 7 * 24 * time.Hour

func (n *Node) pruneOutput(ctx context.Context) error {
	for hourly := time.Tick(time.Hour); ; {
		if err := tools.PruneOutput(executor.OutputDir(n.options.Home), keepOutput); err != nil {
			n.log.Warn().Err(err).Msg("old output could not be deleted")
		}
		if err := checkpoint.In(n.options.Home).Prune(); err != nil {
			n.log.Warn().Err(err).Msg("old checkpoints could not be deleted")
		}
		select {
		case <-hourly:
		case <-ctx.Done():
			return nil
		}
	}
}
