package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lemon/messages"
)

// machine is a user's home directory, with a working directory in it.
type machine struct {
	testing.TB
	home, cwd string
}

const (
	userFile    = ".lemon/config.toml"
	dotenvFile  = ".lemon/.env"
	projectFile = "work/.lemon/config.toml"
)

// newMachine has no config.toml if text is empty.
func newMachine(t testing.TB, text string) machine {
	home := realPath(t.TempDir())
	m := machine{TB: t, home: home, cwd: filepath.Join(home, "work")}
	m.mkdir("work")
	if text != "" {
		m.write(userFile, text)
	}
	return m
}

func (m machine) path(name string) string { return filepath.Join(m.home, name) }

func (m machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) mkdir(name string) string {
	m.Helper()
	m.must(os.MkdirAll(m.path(name), 0o700))
	return m.path(name)
}

func (m machine) write(name, text string) machine {
	m.Helper()
	m.mkdir(filepath.Dir(name))
	m.must(os.WriteFile(m.path(name), []byte(text), 0o600))
	return m
}

func (m machine) load(environ ...string) (*User, error) {
	return Load(m.path(dirName), append([]string{"HOME=" + m.home}, environ...))
}

func (m machine) user(environ ...string) *User {
	m.Helper()
	user, err := m.load(environ...)
	m.must(err)
	return user
}

// settings returns what is in force in the working directory.
func (m machine) settings(environ ...string) *Settings {
	m.Helper()
	settings, err := m.user(environ...).For(m.cwd)
	m.must(err)
	return settings
}

func (m machine) model(requested, profile string, environ ...string) Model {
	m.Helper()
	model, err := m.settings(environ...).Model(requested, profile)
	m.must(err)
	return model
}

// wantError requires a [messages.Error] with the code, that holds every part.
func wantError(t testing.TB, err error, code string, parts ...string) {
	t.Helper()
	if coded, ok := errors.AsType[*messages.Error](err); !ok || coded.Code != code {
		t.Fatalf("error is %#v, want one with the code %s", err, code)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error is %q, want it to hold %q", err, part)
		}
	}
}
