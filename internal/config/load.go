package config

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/mitchellh/mapstructure"

	"lemon/internal/ai"
	"lemon/internal/fresh"
	"lemon/internal/secrets"
)

// Settings is the configuration that is in force somewhere. It is shared
// between goroutines, so nobody may change it.
type Settings struct {
	Config
	Warnings []Warning
	Files    []string // those that were read: the user's, .env, the project's

	userFile        string
	modelProvider   string // the one that the highest layer's default model names
	env             environment
	commandEnviron  []string
	vault           *vault
	projectPolicies map[string]ToolPolicy // by profile
}

// User is the settings outside any project.
type User struct {
	Settings

	searches fresh.Cache[string, []string]
	source   *source
}

// Load reads the user's config.toml and .env in home, neither of which need
// exist, beneath environ. Its error lists every problem, one to a line.
func Load(home string, environ []string) (*User, error) {
	return load(home, environ, new(secrets.Known), readText)
}

// LoadWith is Load as it would be if config.toml held text.
func LoadWith(home string, environ []string, text string) (*User, error) {
	return load(home, environ, new(secrets.Known), func(string, *report) ([]byte, bool) { return []byte(strings.TrimPrefix(text, "\ufeff")), true })
}

func load(home string, environ []string, known *secrets.Known, readUserFile func(string, *report) ([]byte, bool)) (*User, error) {
	user := &User{Settings: Settings{Config: Default(), userFile: filepath.Join(home, fileName), env: newEnvironment(environ)}}
	// Stamped before they are read, so that a change meanwhile is seen next time.
	user.source = &source{home: home, environ: environ, stamps: stampsIn(home), good: user}
	var r report
	userText, found := readUserFile(user.userFile, &r)
	if found {
		user.Files = append(user.Files, user.userFile)
	}
	dotenv := filepath.Join(home, ".env")
	if text, found := readText(dotenv, &r); found {
		user.env.fill(dotenv, text, &r)
		user.Files = append(user.Files, dotenv)
	}

	values := table{}
	file := &checker{doc: parseDocument(user.userFile, userText, &r), report: &r, userHome: user.env["HOME"]}
	if file.doc != nil {
		values = file.check()
	}
	defaults, _ := values["defaults"].(table)
	fileModel, _ := defaults["model"].(string)
	user.env.overlay(values, &r)
	decode(values, &user.Config, &r)
	if len(r.problems) == 0 { // or a key that was refused would be reported as missing too
		user.Vault.check(file)
		user.Runtime.Tools.Web.Search.check(file)
		user.Runtime.Tools.Web.Fetch.check(file)
		user.Runtime.Tools.ComputerUse.check(file)
		user.Runtime.Tools.LSP.check(file)
		user.checkChannels(file)
		user.checkA2A(file)
		user.checkZone(file)
		user.checkMedia(file)
	}

	var err error
	if user.Warnings, err = r.result(); err != nil {
		return nil, err
	}
	user.vault = &vault{home: home, store: secrets.Open(home, user.Getenv), known: known}
	user.openSources()
	user.declareDefaultProvider()
	user.noteProvider(fileModel)
	user.noteProvider(user.Defaults.Model)
	user.findSecrets(environ)
	user.overlayProviders()
	return user, nil
}

// HasProfiles reports whether the user's file in home has any. It costs far less than [Load].
func HasProfiles(home string) bool {
	var r report
	file := filepath.Join(home, fileName)
	text, _ := readText(file, &r)
	doc := parseDocument(file, text, &r)
	return doc != nil && doc.values["profiles"] != nil
}

// decode sets the fields of config that checked values name.
func decode(values table, config *Config, r *report) {
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{TagName: "toml", Result: config})
	if err == nil {
		err = decoder.Decode(values)
	}
	if err != nil {
		r.fail("", 0, "cannot apply the settings: %v", err)
	}
}

// Getenv returns a variable of the process, or else of .env.
func (s *Settings) Getenv(name string) string { return s.env[name] }

// Retry returns how failed model requests are made again.
func (s *Settings) Retry() ai.Retry {
	retry := ai.Retry{BaseDelay: milliseconds(s.Runtime.Retry.BaseDelayMs)}
	if s.Runtime.Retry.Enabled {
		retry.Max = s.Runtime.Retry.MaxRetries
	}
	return retry
}

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }
