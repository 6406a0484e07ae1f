package skills

import "time"

// Details are an entry with its records and its files.
type Details struct {
	Entry
	SourceID      string    `json:"sourceId,omitempty"`
	BundleHash    string    `json:"bundleHash,omitempty"`
	UpstreamHash  string    `json:"upstreamHash,omitempty"`
	AuditStatus   string    `json:"auditStatus,omitempty"`
	AuditFindings []string  `json:"auditFindings"`
	InstalledAt   time.Time `json:"installedAt,omitzero"`
	UpdatedAt     time.Time `json:"updatedAt,omitzero"`
	LoadCount     int       `json:"loadCount"`
	Files         []string  `json:"files"`
}

// Inspect returns the details of the winning skill of a key.
func Inspect(places Places, key string) (Details, error) {
	e, err := Find(places, key)
	if err != nil {
		return Details{}, err
	}
	usage, err := ReadState[Usage](places.Scope(e.Scope == Project).UsageFile())
	d := Details{
		Entry: e, BundleHash: e.Lock.BundleHash, UpstreamHash: e.Lock.UpstreamHash,
		AuditStatus: e.AuditStatus(), AuditFindings: append([]string{}, e.Lock.AuditFindings...),
		InstalledAt: e.Lock.InstalledAt, UpdatedAt: e.Lock.UpdatedAt,
		LoadCount: usage.Skills[key].LoadCount, Files: append([]string{}, e.files()...),
	}
	if e.Lock.SourceKind != builtin {
		d.SourceID = e.Lock.SourceID
	}
	return d, err
}
