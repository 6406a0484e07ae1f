package install

import (
	"context"

	"lemon/internal/skills"
	"lemon/messages"
)

// Remove deletes a skill's folder, its lock record and its audit result.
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
	if err := in.auditor().Forget(key); err != nil {
		in.notice(err.Error())
	}
	result.Outcome = Removed
	return result, nil
}
