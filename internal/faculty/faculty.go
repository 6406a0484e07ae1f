// Package faculty is how a part of Lemon, such as skills or memory, takes part
// in a turn. The node lists its faculties, and the executor asks each in order.
package faculty

import (
	"context"
	"time"

	"lemon/internal/config"
	"lemon/internal/tools"
)

// Faculty adds tools and knowledge to turns. It is safe for concurrent use.
type Faculty interface {
	// Tools returns the same tools each time. Policy still decides which are offered.
	Tools() []tools.Tool
	// Brief is called before each attempt at a run, and so must be quick. It cannot
	// fail: a turn goes on without what could not be had, and the user is told.
	Brief(ctx context.Context, turn Turn) Briefing
}

// Turn is the run that is about to ask its model.
type Turn struct {
	tools.Env
	Settings *config.Settings
	Prompt   string
	// Since is for a fresh.Cache: the run must see what was edited before it.
	Since time.Time
	// Offers reports whether the policy lets the run use a tool.
	Offers func(tool string) bool
	// Room returns how many bytes of each request are left for more listed tools.
	Room   func() int
	Notice func(text string)
}

// Briefing is what a faculty adds to a turn.
type Briefing struct {
	// System follows the system prompt. It stays byte for byte the same from turn
	// to turn and session to session, until what it tells of changes.
	System string
	// Context goes inside the run's own message, and is never stored. Outside text
	// in it must be fenced or escaped.
	Context string
	// Withheld names those of the faculty's tools that this run is not offered.
	Withheld []string
	// Tools are this run's beside those of [Faculty.Tools], such as a server's.
	Tools []tools.Tool
	// Diagnose, if set, becomes that of the run's [tools.Env].
	Diagnose tools.Diagnose
}
