package skills

import (
	"slices"
	"time"
)

// Lock is skills.lock.json, which says where each skill came from.
// [ReadState] and [EditState] give it, [Config] and [Usage] maps that are not nil.
type Lock struct {
	Version int                   `json:"version"`
	Skills  map[string]LockRecord `json:"skills"`
}

// LockRecord is one skill's provenance.
type LockRecord struct {
	Key           string    `json:"key"`
	SourceKind    string    `json:"source_kind"`
	SourceID      string    `json:"source_id,omitempty"`
	TrustLevel    string    `json:"trust_level"`
	ContentHash   string    `json:"content_hash,omitempty"`
	BundleHash    string    `json:"bundle_hash,omitempty"`
	UpstreamHash  string    `json:"upstream_hash,omitempty"`
	InstalledAt   time.Time `json:"installed_at,omitzero"`
	UpdatedAt     time.Time `json:"updated_at,omitzero"`
	AuditStatus   string    `json:"audit_status,omitempty"`
	AuditFindings []string  `json:"audit_findings,omitempty"`
}

// Config is skills.json. A skill that either scope disables is hidden.
type Config struct {
	Disabled []string                  `json:"disabled"`
	Skills   map[string]map[string]any `json:"skills,omitempty"`
}

// SetDisabled hides a key in the scope's [Config], or shows it again.
func (s Scope) SetDisabled(key string, disabled bool) error {
	if config, err := ReadState[Config](s.ConfigFile()); err != nil || slices.Contains(config.Disabled, key) == disabled {
		return err
	}
	return EditState(s.ConfigFile(), func(config *Config) error {
		if config.Disabled = slices.DeleteFunc(config.Disabled, func(other string) bool { return other == key }); disabled {
			config.Disabled = append(config.Disabled, key)
		}
		return nil
	})
}

// Usage is skills.usage.json, which counts loads and writes.
type Usage struct {
	Version int                    `json:"version"`
	Skills  map[string]UsageRecord `json:"skills"`
}

// UsageRecord is one skill's use.
type UsageRecord struct {
	LifecycleState        string    `json:"lifecycle_state,omitempty"`
	LoadCount             int       `json:"load_count,omitempty"`
	WriteCount            int       `json:"write_count,omitempty"`
	WriteErrorCount       int       `json:"write_error_count,omitempty"`
	LastLoadedAt          time.Time `json:"last_loaded_at,omitzero"`
	LastWriteAt           time.Time `json:"last_write_at,omitzero"`
	CreatedAt             time.Time `json:"created_at,omitzero"`
	CreatedBy             string    `json:"created_by,omitempty"`
	CreatedByAgentID      string    `json:"created_by_agent_id,omitempty"`
	LastAction            string    `json:"last_action,omitempty"`
	LastView              string    `json:"last_view,omitempty"`
	LastWriterAgentID     string    `json:"last_writer_agent_id,omitempty"`
	LastSessionKey        string    `json:"last_session_key,omitempty"`
	LastRunID             string    `json:"last_run_id,omitempty"`
	LastToolCallID        string    `json:"last_tool_call_id,omitempty"`
	StateUpdatedAt        time.Time `json:"state_updated_at,omitzero"`
	StateUpdatedByAgentID string    `json:"state_updated_by_agent_id,omitempty"`
	Source                string    `json:"source,omitempty"`
	Path                  string    `json:"path,omitempty"`
	FilePath              string    `json:"file_path,omitempty"`
}

func (l *Lock) complete()  { l.Version, l.Skills = max(l.Version, 1), orEmpty(l.Skills) }
func (u *Usage) complete() { u.Version, u.Skills = max(u.Version, 1), orEmpty(u.Skills) }
func (c *Config) complete() {
	c.Disabled, c.Skills = append([]string{}, c.Disabled...), orEmpty(c.Skills)
}

func orEmpty[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}
