package node

import (
	"context"
	"time"

	"lemon/internal/skills/author"
	"lemon/messages"
)

// tendSkills drafts skills from past runs, and curates those that agents made.
func (n *Node) tendSkills(ctx context.Context) error {
	upkeep := author.Upkeep{
		Config: n.config, Cwd: n.identity.Cwd, Documents: n.memory.List, Reviewer: n.runtime, Refresh: n.skills.Refresh, LastWork: n.lastWork,
		Trouble: func(err error) { n.log.Warn().Err(err).Msg("the upkeep of skills failed") },
	}
	return upkeep.Run(ctx)
}

// lastWork returns when the newest run ended, or now if any has not.
func (n *Node) lastWork() (time.Time, error) {
	if active, err := n.runtime.Runs(messages.RunFilter{Active: true, Limit: 1}); err != nil || len(active) > 0 {
		return time.Now(), err
	}
	newest, err := n.runtime.Runs(messages.RunFilter{Limit: 1})
	if len(newest) == 0 {
		return time.Time{}, err
	}
	return time.UnixMilli(newest[0].EndedAtMs), err
}
