package author

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lemon/internal/skills"
	"lemon/internal/skills/audit"
	"lemon/internal/skills/install"
	"lemon/messages"
)

const (
	draftMetaFile = ".draft_meta.json"
	maxDrafts     = 200
)

var errFull = messages.Errorf(messages.CodeConflict, "%d drafts are waiting, which is the limit; publish or delete some", maxDrafts)

// Drafts are one scope's skills that no model sees until a person publishes them.
type Drafts struct {
	Workshop
	Project bool
}

// Draft is a skill that waits to be published.
type Draft struct {
	Key         string    `json:"key"`
	Description string    `json:"description"`
	Path        string    `json:"path"`
	SourceID    string    `json:"sourceDocId"`
	CreatedAt   time.Time `json:"createdAt,omitzero"`
	// Audit is the verdict, and Findings are its reasons.
	Audit    audit.Verdict `json:"auditStatus"`
	Findings []string      `json:"auditFindings"`
	// Content is the SKILL.md. Only a review has it.
	Content string `json:"content,omitempty"`
}

type draftMeta struct {
	Key              string        `json:"key"`
	SourceID         string        `json:"source_doc_id"`
	CreatedAt        time.Time     `json:"created_at"`
	Status           string        `json:"status"`
	Audit            audit.Verdict `json:"audit_status"`
	Findings         []string      `json:"audit_findings"`
	ApprovalRequired bool          `json:"approval_required"`
	BundleHash       string        `json:"bundle_hash"`
	Fingerprint      string        `json:"audit_fingerprint"`
	AuditedAt        time.Time     `json:"audited_at"`
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Scope returns the scope that holds the drafts.
func (d Drafts) Scope() skills.Scope { return d.Places.Scope(d.Project) }

// Dir returns the folder of a draft, which need not exist.
func (d Drafts) Dir(key string) string { return filepath.Join(d.Scope().State, "skill_drafts", key) }

// find returns the folder of a draft that exists.
func (d Drafts) find(key string) (string, error) {
	dir := d.Dir(key)
	if err := cmp.Or(checkKey(key), refuseLinks(d.Scope(), dir)); err != nil {
		return "", err
	}
	if !exists(dir) {
		return "", messages.Errorf(messages.CodeNotFound, "there is no %s draft %q; `lemon skill draft list` shows the keys", d.Scope().Name, key)
	}
	return dir, nil
}

func (d Drafts) keys() (keys []string, err error) {
	entries, err := os.ReadDir(d.Dir(""))
	for _, entry := range entries {
		if entry.IsDir() && checkKey(entry.Name()) == nil {
			keys = append(keys, entry.Name())
		}
	}
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return keys, err
}

// List returns the drafts by key, each with the verdict that it had when it was made.
func (d Drafts) List() ([]Draft, error) {
	keys, err := d.keys()
	drafts := make([]Draft, len(keys))
	for i, key := range keys {
		drafts[i] = d.read(key)
		drafts[i].Content = ""
	}
	return drafts, err
}

// read puts what is wrong with a draft among its findings, so that it can still be listed.
func (d Drafts) read(key string) Draft {
	dir := d.Dir(key)
	meta, metaErr := skills.ReadState[draftMeta](filepath.Join(dir, draftMetaFile))
	draft := Draft{Key: key, Path: dir, SourceID: meta.SourceID, CreatedAt: meta.CreatedAt, Audit: meta.Audit, Findings: append([]string{}, meta.Findings...)}
	bundle, err := audit.Hash(dir)
	for _, file := range bundle.Files {
		if file.Path == skills.File {
			manifest, _, _ := skills.Parse(key, file.Data) // a review's audit says why it does not parse
			draft.Content, draft.Description = string(file.Data), manifest.Description
		}
	}
	if err = errors.Join(metaErr, err); err != nil {
		draft.Findings = append(draft.Findings, err.Error())
	}
	if err != nil || bundle.Hash != meta.BundleHash {
		draft.Audit = "pending"
	}
	return draft
}

// Review returns a draft with its text, audited as it is now.
func (d Drafts) Review(ctx context.Context, key string) (Draft, error) {
	dir, err := d.find(key)
	if err != nil {
		return Draft{}, err
	}
	draft := d.read(key)
	report, err := d.Auditor.Audit(ctx, dir, key)
	draft.Audit, draft.Findings = report.Verdict, report.Summaries()
	return draft, err
}

// Add audits a SKILL.md and, unless it is blocked, keeps it as a new draft.
func (d Drafts) Add(ctx context.Context, key, sourceID, content string) (audit.Report, error) {
	keys, err := d.keys()
	if err = cmp.Or(checkKey(key), refuseLinks(d.Scope(), d.Dir(key)), err); err != nil {
		return audit.Report{}, err
	} else if len(keys) >= maxDrafts {
		return audit.Report{}, errFull
	}
	stage, err := newStage(d.Dir(""))
	if err != nil {
		return audit.Report{}, err
	}
	defer os.RemoveAll(stage)
	staged := filepath.Join(stage, key)
	report, err := d.audited(ctx, staged, []audit.File{{Path: skills.File, Data: []byte(content)}})
	if err != nil || report.Verdict == audit.Block {
		return report, err
	}
	meta, err := json.MarshalIndent(draftMeta{
		Key: key, SourceID: sourceID, CreatedAt: now(), Status: "draft", Audit: report.Verdict, Findings: report.Summaries(),
		ApprovalRequired: report.Verdict == audit.Warn, BundleHash: report.BundleHash, Fingerprint: report.Fingerprint, AuditedAt: now(),
	}, "", "  ")
	if err = cmp.Or(err, writeFile(staged, audit.File{Path: draftMetaFile, Data: append(meta, '\n')})); err != nil {
		return report, err
	}
	return report, os.Rename(staged, d.Dir(key)) // which replaces no folder
}

// Delete removes a draft.
func (d Drafts) Delete(key string) error {
	dir, err := d.find(key)
	if err != nil {
		return err
	}
	return discard(dir)
}

// Publish installs a draft in its scope as any folder is installed, and then removes it.
func (d Drafts) Publish(ctx context.Context, key string, installer *install.Installer, options install.Options) (install.Result, error) {
	dir, err := d.find(key)
	if err != nil {
		return install.Result{}, err
	}
	options.Project = d.Project
	result, err := installer.Install(ctx, dir, options)
	if err != nil {
		return result, err
	}
	// Its source is about to go, and an update must not look for it.
	err = skills.EditState(d.Scope().LockFile(), func(lock *skills.Lock) error {
		if record := lock.Skills[key]; strings.HasSuffix(record.SourceID, filepath.Join("skill_drafts", key)) {
			record.SourceID, record.UpstreamHash = "", ""
			lock.Skills[key] = record
		}
		return nil
	})
	return result, cmp.Or(err, discard(dir))
}
