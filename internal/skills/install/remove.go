package install

import (
	"context"
	"errors"

	"lemon/internal/skills"
	"lemon/messages"
)

// Remove deletes a skill's folder and all its records, so that a later skill of
// the same key inherits nothing.
func (in *Installer) Remove(ctx context.Context, key string, options Options) (Result, error) {
	skill, err := in.find(key, options.Project)
	if err != nil {
		return Result{}, err
	}
	result := resultOf(skill.scope, key, skill.record.SourceID)
	unpinned := func(*skills.Lock) error {
		usage, err := skills.ReadState[skills.Usage](skill.scope.UsageFile())
		if usage.Skills[key].LifecycleState == "pinned" {
			return messages.Errorf(messages.CodeConflict, "%s is pinned; unpin it first", key)
		}
		return err
	}
	if err := unpinned(nil); err != nil {
		return result, err
	}
	approval := messages.Approval{Tool: "skills.uninstall", Action: "remove " + key, Cwd: result.Path}
	if skill.edited() || skill.record.SourceKind == "" {
		approval.Preview = "It holds work that no source can restore."
	}
	if err := in.approve(ctx, approval, options, false, ""); err != nil {
		return result, err
	}
	st, err := newStaging(skill.scope)
	if err != nil {
		return result, err
	}
	defer st.discard()
	if err := in.commit(skill.scope, st, key, nil, unpinned); err != nil {
		return result, err
	}
	if err := errors.Join(skill.scope.SetDisabled(key, false), forgetUsage(skill.scope, key), in.auditor().Forget(key)); err != nil {
		in.notice(err.Error())
	}
	result.Outcome = Removed
	return result, nil
}

func forgetUsage(scope skills.Scope, key string) error {
	usage, err := skills.ReadState[skills.Usage](scope.UsageFile())
	if _, used := usage.Skills[key]; !used {
		return err
	}
	return skills.EditState(scope.UsageFile(), func(usage *skills.Usage) error {
		delete(usage.Skills, key)
		return nil
	})
}
