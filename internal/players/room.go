package players

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"lemon/internal/keeper"
)

// room holds one game's programs, under a keeper, which kills them if Lemon dies.
// It is for one goroutine at a time.
type room struct {
	host     *Host
	keeper   *keeper.Keeper // nil until the first program
	programs []*program
}

func (r *room) start(ctx context.Context, command string) (p *program, err error) {
	if r.keeper == nil {
		if r.keeper, err = openKeeper(ctx); err != nil {
			return nil, err
		}
	}
	config := r.host.Config
	// Not a login shell, whose profile could bring back the keys.
	p, err = startProgram(ctx, r.keeper, keeper.Command{Path: "/bin/sh", Args: []string{"-c", command}, Dir: r.host.Dir, Env: config.CommandEnviron()})
	if err == nil {
		p.secrets, r.programs = config.Secrets(), append(r.programs, p)
	}
	return p, err
}

// openKeeper removes the lock's file at once. Nobody else waits for it, and so
// nothing is left behind, however Lemon ends.
func openKeeper(ctx context.Context) (*keeper.Keeper, error) {
	dir, err := os.MkdirTemp("", "lemon-players-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return keeper.Open(ctx, filepath.Join(dir, "keeper.lock"))
}

func (r *room) close(reason string) {
	var stopping sync.WaitGroup
	for _, p := range r.programs {
		p.send(gameOver(reason))
		stopping.Go(p.stop)
	}
	stopping.Wait()
	if r.keeper != nil {
		if err := r.keeper.Close(); err != nil {
			r.host.notice(err.Error())
		}
	}
	r.keeper, r.programs = nil, nil
}
