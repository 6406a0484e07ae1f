package install

import (
	"context"
	"fmt"
	"strings"
	"time"

	"lemon/internal/skills/audit"
	"lemon/messages"
)

// listedFiles is how many of a skill's files a question names.
const listedFiles = 20

// admit applies an audit's verdict, and asks whatever must be asked.
func (in *Installer) admit(ctx context.Context, operation string, result Result, bundle audit.Bundle, options Options) error {
	report := result.Audit
	findings := strings.Join(append([]string{""}, report.Summaries()...), "\n  ")
	if report.Verdict == audit.Block && options.Override != report.Token() {
		stale := ""
		if options.Override != "" {
			stale = "The token that was given is for other files or other findings. "
		}
		return messages.Errorf(CodeBlocked, "the audit blocks %s:%s\n%sIf you have read these files and trust them, repeat the command with `--override %s`",
			result.Key, findings, stale, report.Token())
	}

	var preview strings.Builder
	for _, file := range bundle.Files[:min(len(bundle.Files), listedFiles)] {
		fmt.Fprintf(&preview, "  %s (%d bytes)\n", file.Path, len(file.Data))
	}
	if more := len(bundle.Files) - listedFiles; more > 0 {
		fmt.Fprintf(&preview, "  and %d more files\n", more)
	}
	fmt.Fprintf(&preview, "audit: %s%s", report.Verdict, findings)
	return in.approve(ctx, messages.Approval{
		Tool: "skills." + operation, Action: operation + " " + result.Key + " from " + result.Source,
		Preview: preview.String(), Cwd: result.Path, Digest: report.Token(),
	}, options, report.Verdict == audit.Warn, findings)
}

// approve asks, if the settings say so or if it must. With nobody to ask it
// refuses, and shows the findings that the question would have.
func (in *Installer) approve(ctx context.Context, approval messages.Approval, options Options, must bool, findings string) error {
	if options.Yes || !must && !in.config().RequireApproval {
		return nil
	}
	if in.Ask == nil {
		return messages.Errorf(CodeNotApproved, "approval is needed to %s, and there is no terminal to ask on; repeat the command in one, or with --yes%s", approval.Action, findings)
	}
	now, patience := time.Now(), time.Duration(in.Auditor.Settings.Runtime.Tools.ApprovalTimeoutMs)*time.Millisecond
	approval.RequestedAtMs, approval.ExpiresAtMs = now.UnixMilli(), now.Add(patience).UnixMilli()
	ctx, cancel := context.WithTimeoutCause(ctx, patience, messages.Errorf(CodeNotApproved, "no answer came within %v, so nothing has changed", patience))
	defer cancel()
	decision, err := in.Ask(ctx, approval)
	if err == nil && decision != messages.ApproveOnce {
		err = messages.Errorf(CodeNotApproved, "denied: %s", approval.Action)
	}
	return err
}
