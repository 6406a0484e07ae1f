package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Command is a program to run.
type Command struct {
	// Path names the program. A bare name is looked up in the node's PATH.
	Path string
	// Args follow the program's name, which they do not include.
	Args []string
	// Dir is the working directory; by default, the node's.
	Dir string
	// Env is the whole environment: nothing is inherited. Of two entries with
	// one name the later wins. The keeper adds LEMON_JOB.
	Env []string
	// Stdin, Stdout and Stderr default to the null device. The caller may close
	// them once Start has returned.
	Stdin, Stdout, Stderr *os.File
	// Terminal makes Stdin the controlling terminal.
	Terminal bool
}

// resolve removes whatever depends on the node's directory and environment,
// which the keeper does not share.
func (c Command) resolve() (*launch, error) {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	// The kernel would report this as if the program were missing.
	if _, err := os.Stat(dir + "/."); err != nil {
		return nil, fmt.Errorf("cannot run in %s: %w", dir, errors.Unwrap(err))
	}
	path := c.Path
	if !strings.Contains(path, "/") {
		if path, err = exec.LookPath(path); err != nil {
			return nil, err
		}
	}
	return &launch{Path: path, Args: append([]string{c.Path}, c.Args...), Dir: dir, Env: c.Env, Terminal: c.Terminal}, nil
}

// files refuses a closed file, because failing to send one would break the link
// and so stop every other command.
func (c Command) files(null *os.File) ([]*os.File, error) {
	files := []*os.File{cmp.Or(c.Stdin, null), cmp.Or(c.Stdout, null), cmp.Or(c.Stderr, null)}
	for _, file := range files {
		if _, err := file.Stat(); err != nil {
			return nil, fmt.Errorf("cannot start %s: %w", c.Path, err)
		}
	}
	return files, nil
}

// lastOfEach drops the variables that a later entry sets again, since programs
// disagree on which of the two counts.
func lastOfEach(env []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
