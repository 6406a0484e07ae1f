package node

import (
	"slices"

	"lemon/internal/automation/cron"
	"lemon/internal/automation/goal"
	"lemon/internal/browser"
	"lemon/internal/channels"
	"lemon/internal/channels/sms"
	"lemon/internal/channels/voice"
	"lemon/internal/faculty"
	"lemon/internal/lsp"
	"lemon/internal/profile"
	"lemon/internal/skills/author"
	"lemon/internal/web"
)

// faculties lists what takes part in every turn, in the order of the prompt:
// what changes least comes first, so that providers can cache the most.
func (n *Node) faculties() []faculty.Faculty {
	return slices.Concat([]faculty.Faculty{
		&staleSettings{node: n},
		new(profile.Faculty),
		n.skills,
		author.NewFaculty(n.config, n.skills.Refresh),
	}, n.sources.faculties(), []faculty.Faculty{
		web.New(n.config),
		browser.New(n.drivers, n.options.Home),
		n.media,
		lsp.New(n.drivers),
		sms.NewFaculty(n.config, n.store),
		cron.NewFaculty(n.cron),
		n.mcp,
		cron.NewReminding(n.cron),
		channels.Faculty{Kinds: n.kinds()},
		voice.Faculty{},
		goal.Faculty{Goals: n.goals},
		n.kanban.Faculty(),
		n.peers,
		n.computer,
		n.omp,
	})
}
