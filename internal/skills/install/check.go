package install

import (
	"context"
	"path/filepath"

	"lemon/internal/skills"
	"lemon/messages"
)

// How a skill stands to its source.
const (
	Current  = "current"
	Changed  = "changed"
	Unknown  = "unknown"
	NoSource = "none"
)

// Status is what [Installer.Check] finds.
type Status struct {
	Key        string `json:"key"`
	Path       string `json:"path"`
	State      string `json:"state"`
	Reason     string `json:"reason,omitempty"`
	Source     string `json:"source,omitempty"`
	Audit      string `json:"auditStatus,omitempty"`
	LocalEdits bool   `json:"localEdits"`
	Upstream   string `json:"upstream"`
	// UpstreamError says why Upstream is [Unknown].
	UpstreamError *messages.Error `json:"upstreamError,omitempty"`
}

// Check tells whether the skill that wins a key is ready, has been edited, or
// has fallen behind its source. It changes no skill.
func (in *Installer) Check(ctx context.Context, key string) (Status, error) {
	if err := Mend(in.Places); err != nil {
		return Status{}, err
	}
	entry, err := skills.Find(in.Places, key)
	if err != nil {
		return Status{}, err
	}
	status := Status{Key: key, Path: entry.Path, State: entry.State, Reason: entry.Reason, Upstream: NoSource}
	skill := installed{key, in.Places.Scope(entry.Scope == skills.Project), entry.Lock}
	if skill.scope.Root != filepath.Dir(entry.Path) {
		return status, nil
	}
	if status.Audit, status.LocalEdits = entry.AuditStatus(), skill.edited(); !skill.hasSource() {
		return status, nil
	}
	status.Source = entry.Lock.SourceID
	switch upstream, err := in.upstreamOf(ctx, skill); {
	case err != nil:
		status.Upstream, status.UpstreamError = Unknown, messages.AsError(err)
	case upstream == entry.Lock.UpstreamHash:
		status.Upstream = Current
	default:
		status.Upstream = Changed
	}
	return status, ctx.Err()
}

func (in *Installer) upstreamOf(ctx context.Context, skill installed) (string, error) {
	s, err := in.resolve(skill.record.SourceID)
	if err != nil {
		return "", err
	}
	st, err := newStaging(skill.scope)
	if err != nil {
		return "", err
	}
	defer st.discard()
	_, upstream, err := in.fetch(ctx, s, st)
	return upstream, err
}
