package social

import (
	"cmp"
	"slices"
	"strings"
)

// Vote is one seat's choice.
type Vote struct {
	Voter  string `json:"voter"`
	Target string `json:"target"`
}

// Count is who voted for a target.
type Count struct {
	Target string   `json:"target"`
	Voters []string `json:"voters"`
}

// Tally has each target that got a vote: by most votes, and then by name.
type Tally []Count

// NewTally counts votes.
func NewTally(votes []Vote) (t Tally) {
	for _, vote := range votes {
		at := slices.IndexFunc(t, func(c Count) bool { return c.Target == vote.Target })
		if at < 0 {
			at, t = len(t), append(t, Count{Target: vote.Target})
		}
		t[at].Voters = append(t[at].Voters, vote.Voter)
	}
	slices.SortFunc(t, func(a, b Count) int {
		return cmp.Or(len(b.Voters)-len(a.Voters), cmp.Compare(a.Target, b.Target))
	})
	return t
}

// Majority returns the target of more than half of so many voters, or "".
func (t Tally) Majority(voters int) string {
	if len(t) == 0 || 2*len(t[0].Voters) <= voters {
		return ""
	}
	return t[0].Target
}

// Leaders returns the targets that share the most votes.
func (t Tally) Leaders() (targets []string) {
	for _, count := range t {
		if len(count.Voters) == len(t[0].Voters) {
			targets = append(targets, count.Target)
		}
	}
	return targets
}

// String is such as "Cora (by Alice, Bram); Alice (by Cora)".
func (t Tally) String() string {
	parts := make([]string, len(t))
	for i, count := range t {
		parts[i] = count.Target + " (by " + strings.Join(count.Voters, ", ") + ")"
	}
	return strings.Join(parts, "; ")
}
