package author

import (
	"cmp"

	"lemon/internal/skills"
	"lemon/messages"
)

// The stages of a skill's life.
const (
	active   = "active"
	stale    = "stale"
	archived = "archived"
	pinned   = "pinned"
)

// Move is a step that a person or an agent has a skill take.
type Move string

// The moves.
const (
	Pin     Move = "pin"
	Unpin   Move = "unpin"
	Archive Move = "archive"
	Restore Move = "restore"
)

// Transition is a skill's change of lifecycle. From equals To if there was none.
type Transition struct {
	Key   string `json:"key"`
	Scope string `json:"scope"`
	From  string `json:"from"`
	To    string `json:"to"`
}

func errPinned(key string) error {
	return messages.Errorf(messages.CodeConflict, "the skill %q is pinned, which keeps it from being archived or deleted; unpin it first", key)
}

// from returns the lifecycle that the move leads to.
func (m Move) from(key, state string) (string, error) {
	switch {
	case m == Archive && state == pinned:
		return "", errPinned(key)
	case m == Pin && state == archived:
		return "", messages.Errorf(messages.CodeConflict, "the skill %q is archived; restore it first", key)
	case m == Archive:
		return archived, nil
	case m == Pin:
		return pinned, nil
	case m == Unpin && state == pinned, m == Restore && state != pinned:
		return active, nil
	}
	return state, nil
}

// Move moves the winning skill of a key. To repeat a move is harmless.
func (w Workshop) Move(key string, move Move) (Transition, error) {
	entry, err := skills.Find(w.Places, key)
	if err != nil {
		return Transition{}, err
	}
	scope := w.Places.Scope(entry.Scope == skills.Project)
	step := Transition{Key: key, Scope: scope.Name}
	err = skills.EditState(scope.UsageFile(), func(usage *skills.Usage) (err error) {
		record := usage.Skills[key]
		step.From = cmp.Or(record.LifecycleState, active)
		if step.To, err = move.from(key, step.From); err != nil {
			return err
		}
		record.LifecycleState, record.LastAction = step.To, string(move)
		record.StateUpdatedAt, record.StateUpdatedByAgentID = now(), w.AgentID
		if move == Restore {
			record.LastWriteAt = now() // or the curator would archive it again at once
		}
		usage.Skills[key] = record
		if move == Archive || move == Restore {
			return scope.SetDisabled(key, move == Archive)
		}
		return nil
	})
	return step, err
}
