package tools

import (
	"context"
	"errors"
	"io/fs"
)

// Files visits the files under env.Cwd that the file tools can see and git does
// not ignore, by their relative paths. It ends at the first error of visit, and
// fails too if it could not read all.
func Files(ctx context.Context, env Env, visit func(path string, info fs.FileInfo) error) error {
	guard, err := newGuard(env)
	if err != nil {
		return err
	}
	w := &walker{guard: guard, hidden: true, visit: func(e walkEntry) error {
		if info, err := e.Info(); err == nil && !e.IsDir() {
			return visit(e.relative, info)
		}
		return nil
	}}
	if err = w.walk(ctx, location{name: ".", real: guard.realCwd}, new(listing), ""); err == nil && w.unread > 0 {
		err = errors.New("some directories could not be read")
	}
	return err
}
