package author

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"lemon/internal/skills"
	"lemon/messages"
)

const byAgent = "agent"

// Ages are the idle days at which an agent's skill is stale, and is archived.
type Ages struct{ Stale, Archive int }

func (a Ages) check() error {
	if a.Stale < 1 || a.Archive < a.Stale {
		return messages.Errorf(messages.CodeUsage, "skills cannot be stale after %d days and archived after %d; the first must be at least 1, and the second no less", a.Stale, a.Archive)
	}
	return nil
}

// Standing is how a skill has been used.
type Standing struct {
	Key       string `json:"key"`
	Scope     string `json:"scope"`
	Lifecycle string `json:"lifecycle"`
	AgentMade bool   `json:"agentMade"`
	Loads     int    `json:"loadCount"`
	Writes    int    `json:"writeCount"`
	// IdleDays is nil for a skill that was never loaded or written.
	IdleDays *int `json:"idleDays"`
	// Due is the lifecycle that the curator would give it, if that is another.
	Due string `json:"due,omitempty"`
}

func (s Standing) String() string {
	text := fmt.Sprintf("%s (%s, %s): %d loads, %d writes", s.Key, s.Scope, s.Lifecycle, s.Loads, s.Writes)
	if s.IdleDays != nil {
		text += fmt.Sprintf(", idle for %d days", *s.IdleDays)
	}
	if s.Due != "" {
		text += ", due to be " + s.Due
	}
	return text
}

// assess is the curator's whole decision about one skill.
func assess(entry skills.Entry, record skills.UsageRecord, ages Ages, at time.Time) Standing {
	s := Standing{
		Key: entry.Key, Scope: entry.Scope, Lifecycle: cmp.Or(record.LifecycleState, active), Loads: record.LoadCount, Writes: record.WriteCount,
		// A skill that was installed over an agent's is no longer the agent's.
		AgentMade: record.CreatedBy == byAgent && entry.Lock.Key == "" && filepath.Base(filepath.Dir(entry.Path)) == "skill",
	}
	last := slices.MaxFunc([]time.Time{record.CreatedAt, record.LastWriteAt, record.LastLoadedAt}, time.Time.Compare)
	if last.IsZero() {
		return s
	}
	s.IdleDays = new(max(0, int(at.Sub(last)/(24*time.Hour))))
	switch idle := *s.IdleDays; {
	case !s.AgentMade, s.Lifecycle == pinned, s.Lifecycle == archived:
	case idle >= ages.Archive:
		s.Due = archived
	case idle >= ages.Stale && s.Lifecycle != stale:
		s.Due = stale
	case idle < ages.Stale && s.Lifecycle == stale:
		s.Due = active
	}
	return s
}

// sortStandings puts what is due to be archived first, then what is stale.
func sortStandings(all []Standing) {
	rank := func(s Standing) int {
		switch {
		case s.Due == archived:
			return 0
		case cmp.Or(s.Due, s.Lifecycle) == stale:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(all, func(a, b Standing) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Key, b.Key)) })
}

// Report says how each winning skill has been used, and changes nothing.
func (w Workshop) Report(ages Ages) ([]Standing, error) {
	if err := ages.check(); err != nil {
		return nil, err
	}
	usages, all := map[string]skills.Usage{}, []Standing{}
	for _, entry := range skills.Scan(w.Places) {
		if _, known := usages[entry.Scope]; !known {
			usage, err := skills.ReadState[skills.Usage](w.Places.Scope(entry.Scope == skills.Project).UsageFile())
			if err != nil {
				return nil, err
			}
			usages[entry.Scope] = usage
		}
		all = append(all, assess(entry, usages[entry.Scope].Skills[entry.Key], ages, now()))
	}
	sortStandings(all)
	return all, nil
}
