package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// patience only ends a wait that would otherwise never end.
const patience = 15 * time.Second

// props are the files that the scratch folder starts with.
//
//go:embed props
var props embed.FS

// stage is a scratch folder and the nodes in it. After its first failure every
// step does and shows nothing, so that a scene reads as a plain list of steps.
type stage struct {
	*screen
	ctx     context.Context
	options Options
	dir     string
	nodes   []*node
	report  Report
	err     error
}

func (s *stage) build() (err error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp(parent, "lemon-demo-"); err != nil {
		return err
	}
	files, err := fs.Sub(props, "props")
	if err != nil {
		return err
	}
	return os.CopyFS(s.dir, files)
}

// strike ends every process of the stage, and deletes its folder.
func (s *stage) strike() (err error) {
	for _, n := range s.nodes {
		err = errors.Join(err, n.destroy())
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

// fail ends the tour with err, unless that is nil or the tour has ended.
func (s *stage) fail(err error) {
	if !s.over() && err != nil {
		s.err, s.muted = err, true
	}
}

// over reports whether the tour has ended early.
func (s *stage) over() bool {
	if s.err == nil && s.ctx.Err() != nil {
		s.err, s.muted = errors.New("it was interrupted"), true
	}
	return s.err != nil
}

// require ends the tour unless a claim holds.
func (s *stage) require(claim string, holds bool) {
	if !holds {
		s.fail(fmt.Errorf("this did not hold: %s", claim))
	}
}

// check is require for a claim that is made to the user.
func (s *stage) check(claim string, holds bool) {
	if s.require(claim, holds); !s.over() {
		s.report.Checked = append(s.report.Checked, claim)
		s.tick(claim)
	}
}

func (s *stage) await(what string, holds func() bool) {
	for deadline := time.Now().Add(patience); !s.over() && !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.fail(fmt.Errorf("waited %v for %s", patience, what))
		}
	}
}

// file returns the content of a file in the scratch folder, or "" if it has none.
func (s *stage) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(content)
}
