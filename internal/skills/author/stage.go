package author

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lemon/internal/skills/audit"
)

const (
	stagePrefix = ".author-"
	// abandoned is the age at which a stage can only be what a crash left.
	abandoned = time.Hour
)

// newStage makes a hidden folder in parent, which its caller removes.
func newStage(parent string) (string, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	siblings, _ := os.ReadDir(parent) // what is not swept now is swept next time
	for _, sibling := range siblings {
		if !strings.HasPrefix(sibling.Name(), stagePrefix) {
			continue
		}
		if info, err := sibling.Info(); err == nil && time.Since(info.ModTime()) > abandoned {
			_ = os.RemoveAll(filepath.Join(parent, sibling.Name()))
		}
	}
	return os.MkdirTemp(parent, stagePrefix)
}

// audited writes files to a new folder, dir, and audits them there.
func (w Workshop) audited(ctx context.Context, dir string, files []audit.File) (audit.Report, error) {
	wanted, err := audit.NewBundle(files)
	if err != nil {
		return audit.Report{}, err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return audit.Report{}, err
	}
	for _, file := range files {
		if err := writeFile(dir, file); err != nil {
			return audit.Report{}, err
		}
	}
	report, err := w.Auditor.Audit(ctx, dir, filepath.Base(dir))
	if err == nil && report.BundleHash != wanted.Hash {
		err = errors.New("the staged copy changed while it was audited; nothing was written")
	}
	return report, err
}

func writeFile(dir string, file audit.File) error {
	path, mode := filepath.Join(dir, file.Path), os.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Data)
	return errors.Join(err, out.Sync(), out.Close())
}

// discard removes a folder so that a crash leaves all of it or none.
func discard(dir string) error {
	stage, err := newStage(filepath.Dir(dir))
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(dir, filepath.Join(stage, "old")), os.RemoveAll(stage))
}
