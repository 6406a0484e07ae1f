package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"

	"lemon/internal/config"
	"lemon/messages"
)

// Editor changes the profiles in a user's config.toml. It touches only their
// lines, and writes the file only if it then loads and means what was asked.
type Editor struct {
	Home    string
	Environ []string
}

// Values are keys of a profile's table, such as "model" or "tool_policy.profile".
// The empty value removes a key.
type Values map[string]string

type table = map[string]any

// Create adds a profile, and makes its workspace.
func (e Editor) Create(id string, values Values) (Profile, error) {
	if id == "" || len(id) > 64 || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || strings.ContainsAny(id[:1], "_-") {
		return Profile{}, messages.Errorf(messages.CodeUsage, "%.70q cannot be a profile's ID; use up to 64 lower-case letters, digits, dashes and underscores", id)
	}
	p, err := e.edit(id, func(doc *document) error {
		if doc.profiles[id] != nil || id == Default {
			return messages.Errorf(messages.CodeConflict, "the profile %q exists; change it with `lemon profile set %s`", id, id)
		}
		doc.section("profiles", id)
		return doc.set(id, values)
	})
	if err == nil {
		err = os.MkdirAll(p.Workspace, 0o700)
	}
	return p, err
}

// Set changes keys of a profile.
func (e Editor) Set(id string, values Values) (Profile, error) {
	return e.edit(id, func(doc *document) error {
		if _, err := Find(&doc.settings.Settings, id); err != nil {
			return err
		}
		return doc.set(id, values)
	})
}

// Delete removes a profile's tables, and returns what it was. Its workspace stays.
func (e Editor) Delete(id string) (was Profile, err error) {
	_, err = e.edit(Default, func(doc *document) error {
		if was, err = Find(&doc.settings.Settings, id); err != nil {
			return err
		}
		if id == Default {
			return messages.Errorf(messages.CodeUsage, "the default profile always exists; change it with `lemon profile set default`")
		}
		doc.remove(id)
		return nil
	})
	return was, err
}

// edit returns the profile id as it is after the change.
func (e Editor) edit(id string, change func(*document) error) (Profile, error) {
	if err := os.MkdirAll(e.Home, 0o700); err != nil {
		return Profile{}, err
	}
	lock, err := os.Open(e.Home)
	if err != nil {
		return Profile{}, err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return Profile{}, err
	}
	doc, err := e.open()
	if err == nil {
		err = change(doc)
	}
	if err != nil {
		return Profile{}, err
	}
	text := doc.text()
	if got, err := parse(text); err != nil || !reflect.DeepEqual(got, doc.values) {
		return Profile{}, doc.unusual()
	}
	settings, err := config.LoadWith(e.Home, e.Environ, text)
	if err != nil {
		return Profile{}, err
	}
	if err := replace(doc.settings.File(), text); err != nil {
		return Profile{}, err
	}
	return Find(&settings.Settings, id)
}

// document is the file as lines, and the values that it should have after the edit.
type document struct {
	settings         *config.User
	lines            []string
	newline          string
	values, profiles table
}

func (e Editor) open() (doc *document, err error) {
	doc = &document{newline: "\n"}
	if doc.settings, err = config.Load(e.Home, e.Environ); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(doc.settings.File())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if strings.Contains(string(data), "\r\n") {
		doc.newline = "\r\n"
	}
	if doc.values, err = parse(string(data)); err != nil {
		return nil, doc.unusual()
	}
	doc.lines, doc.profiles = slices.Collect(strings.Lines(string(data))), child(doc.values, "profiles")
	if last := len(doc.lines) - 1; last >= 0 && !strings.HasSuffix(doc.lines[last], "\n") {
		doc.lines[last] += doc.newline
	}
	return doc, nil
}

func (d *document) text() string { return strings.Join(d.lines, "") }

func (d *document) unusual() error {
	return messages.Errorf(messages.CodeConflict, "%s spells that profile in a way that this command cannot change safely; edit the file, which is untouched", d.settings.File())
}

// parse gives the file a profiles table if it has none, so that two compare alike.
func parse(text string) (table, error) {
	values := table{}
	err := toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &values)
	child(values, "profiles")
	return values, err
}

func child(parent table, key string) table {
	if _, exists := parent[key].(table); !exists {
		parent[key] = table{}
	}
	return parent[key].(table)
}

// pathOf returns the keys that a line names, and whether it is a table's header.
func pathOf(line string) (path []string, header bool) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	if header = strings.HasPrefix(line, "["); !header {
		key, _, _ := strings.Cut(line, "=")
		line = key + "= 0"
	}
	var level table
	if toml.Unmarshal([]byte(line), &level) != nil {
		return nil, false
	}
	for len(level) == 1 {
		path = slices.AppendSeq(path, maps.Keys(level))
		level, _ = level[path[len(path)-1]].(table)
	}
	return path, header
}

// section returns the lines of a table after its header, adding that if need be.
func (d *document) section(path ...string) (from, to int) {
	for values, keys := d.values, path; len(keys) > 0; keys = keys[1:] {
		values = child(values, keys[0])
	}
	for i, line := range d.lines {
		switch named, header := pathOf(line); {
		case header && from > 0:
			return from, i
		case header && slices.Equal(named, path):
			from = i + 1
		}
	}
	if from > 0 {
		return from, len(d.lines)
	}
	if len(d.lines) > 0 && strings.TrimSpace(d.lines[len(d.lines)-1]) != "" {
		d.lines = append(d.lines, d.newline)
	}
	d.lines = append(d.lines, "["+strings.Join(path, ".")+"]"+d.newline)
	return len(d.lines), len(d.lines)
}

func (d *document) set(id string, values Values) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		path := append([]string{"profiles", id}, strings.Split(name, ".")...)
		key, parent := path[len(path)-1], d.values
		from, to := d.section(path[:len(path)-1]...)
		for _, step := range path[:len(path)-1] {
			parent = child(parent, step)
		}
		at := from + slices.IndexFunc(d.lines[from:to], func(line string) bool { named, _ := pathOf(line); return slices.Equal(named, []string{key}) })
		if at >= from {
			d.lines = slices.Delete(d.lines, at, at+1)
		}
		if delete(parent, key); values[name] != "" {
			line, err := toml.Marshal(table{key: values[name]})
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			parent[key], d.lines = values[name], slices.Insert(d.lines, max(at, from), strings.TrimSpace(string(line))+d.newline)
		}
	}
	return nil
}

// remove keeps comments, which may be about the table that follows.
func (d *document) remove(id string) {
	inside := false
	delete(d.profiles, id)
	d.lines = slices.DeleteFunc(d.lines, func(line string) bool {
		if path, header := pathOf(line); header {
			inside = len(path) > 1 && path[0] == "profiles" && path[1] == id
		}
		return inside && !strings.HasPrefix(strings.TrimSpace(line), "#")
	})
}

// replace writes a file whole or not at all, through a link and with its mode.
func replace(path, text string) error {
	mode := fs.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		if info, err := os.Stat(target); err == nil {
			path, mode = target, info.Mode().Perm()
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
