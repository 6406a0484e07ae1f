package profile

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lemon/internal/config"
	"lemon/internal/suggest"
	"lemon/messages"
)

// Default is the profile of runs that name none. It exists without a table.
const Default = "default"

// Profile describes one profile.
type Profile struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// Model is the one that its runs would use, or "" if there is none.
	Model      string                `json:"model"`
	Node       string                `json:"node,omitempty"`
	ToolPolicy []messages.ToolPolicy `json:"toolPolicy"`
	SessionKey string                `json:"sessionKey"`
	Workspace  string                `json:"workspace"`
	// Files are those of [Files] that the workspace has.
	Files []string `json:"files"`
}

func ids(settings *config.Settings) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq([]string{Default}, maps.Keys(settings.Profiles)))))
}

// List returns every profile, by ID.
func List(settings *config.Settings) (all []Profile) {
	for _, id := range ids(settings) {
		table := settings.Profiles[id]
		p := Profile{
			ID: id, Name: table.Name, Description: table.Description, Node: table.Node,
			SessionKey: "agent:" + id + ":main", Workspace: settings.Workspace(id), Files: []string{},
		}
		if model, err := settings.Model("", id); err == nil {
			p.Model = model.Spec
		}
		p.ToolPolicy, _ = settings.Policy(id) // the profile exists
		for _, file := range Files {
			if _, err := os.Stat(filepath.Join(p.Workspace, file.Name)); err == nil {
				p.Files = append(p.Files, file.Name)
			}
		}
		all = append(all, p)
	}
	return all
}

// Find returns one profile.
func Find(settings *config.Settings, id string) (Profile, error) {
	for _, p := range List(settings) {
		if p.ID == id {
			return p, nil
		}
	}
	return Profile{}, messages.Errorf(messages.CodeNotFound, "there is no profile %.70q; %s", id, suggest.Hint(id, ids(settings)))
}
