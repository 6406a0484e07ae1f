package audit

import (
	"maps"
	"slices"
	"time"

	"lemon/internal/skills"
)

// maxRecords bounds the cache. The oldest record makes way.
const maxRecords = 1000

// records is skills.audit.json.
type records struct {
	Version int               `json:"version"`
	Records map[string]record `json:"records"`
}

type record struct {
	Key         string    `json:"key"`
	BundleHash  string    `json:"bundle_hash"`
	Fingerprint string    `json:"audit_fingerprint"`
	ScannedAt   time.Time `json:"scanned_at"`
	Model       string    `json:"llm_model,omitempty"`
	Verdict     Verdict   `json:"final_verdict"`
	Findings    []Finding `json:"findings"`
}

func recordName(key string) string { return "skill:" + key }

func (a Auditor) recall(key string, wanted Report) ([]Finding, bool) {
	if a.Cache == "" {
		return nil, false
	}
	cache, err := skills.ReadState[records](a.Cache)
	kept := cache.Records[recordName(key)]
	return kept.Findings, err == nil && kept.BundleHash == wanted.BundleHash && kept.Fingerprint == wanted.Fingerprint
}

func (a Auditor) keep(key, model string, report Report) error {
	return a.edit(func(kept map[string]record) {
		if len(kept) >= maxRecords {
			delete(kept, slices.MinFunc(slices.Collect(maps.Keys(kept)), func(a, b string) int { return kept[a].ScannedAt.Compare(kept[b].ScannedAt) }))
		}
		kept[recordName(key)] = record{
			Key: key, BundleHash: report.BundleHash, Fingerprint: report.Fingerprint, ScannedAt: time.Now().UTC().Truncate(time.Second),
			Model: model, Verdict: report.Verdict, Findings: report.Findings,
		}
	})
}

// Forget drops the result that is kept for a skill.
func (a Auditor) Forget(key string) error {
	return a.edit(func(kept map[string]record) { delete(kept, recordName(key)) })
}

func (a Auditor) edit(change func(map[string]record)) error {
	if a.Cache == "" {
		return nil
	}
	return skills.EditState(a.Cache, func(cache *records) error {
		if cache.Version = 1; cache.Records == nil {
			cache.Records = map[string]record{}
		}
		change(cache.Records)
		return nil
	})
}
