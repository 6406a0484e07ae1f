package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
)

const (
	dirName  = ".lemon"
	fileName = "config.toml"
)

// Home returns the absolute path of the directory that holds Lemon's state:
// LEMON_HOME, or else ~/.lemon. It need not exist.
func Home(getenv func(string) string) (string, error) {
	home, err := expandTilde(cmp.Or(getenv("LEMON_HOME"), "~/"+dirName), getenv("HOME"))
	if err == nil {
		home, err = filepath.Abs(home)
	}
	if err != nil {
		return "", invalid("cannot find Lemon's directory: %v; set LEMON_HOME to an absolute path", err)
	}
	return home, nil
}

func expandTilde(path, userHome string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	if userHome == "" {
		return "", errors.New("HOME is not set")
	}
	return filepath.Join(userHome, path[1:]), nil
}
