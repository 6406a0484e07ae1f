package sim

import "math"

// Usage is what decisions have taken.
type Usage struct {
	InputTokens      int `json:"input_tokens"`
	OutputTokens     int `json:"output_tokens"`
	CacheReadTokens  int `json:"cache_read_tokens"`
	CacheWriteTokens int `json:"cache_write_tokens"`
	// CostUSD is nil if it is not known, which is not the same as free.
	CostUSD *float64 `json:"cost_usd"`
}

// Tally is the usage of many decisions, and how they went.
type Tally struct {
	Usage
	Decisions int `json:"decisions"`
	// Rejections counts illegal moves, and Fallbacks the moves made for a player
	// that timed out or kept failing.
	Rejections int `json:"rejections"`
	Fallbacks  int `json:"fallback_moves"`
}

// NewTally returns the sum of nothing, whose cost is known.
func NewTally() Tally { return Tally{Usage: Usage{CostUSD: new(0.0)}} }

// Plus returns the sum. One unknown cost makes that unknown.
func (t Tally) Plus(other Tally) Tally {
	t.InputTokens += other.InputTokens
	t.OutputTokens += other.OutputTokens
	t.CacheReadTokens += other.CacheReadTokens
	t.CacheWriteTokens += other.CacheWriteTokens
	t.Decisions += other.Decisions
	t.Rejections += other.Rejections
	t.Fallbacks += other.Fallbacks
	if t.CostUSD != nil && other.CostUSD != nil {
		t.CostUSD = new(*t.CostUSD + *other.CostUSD)
	} else {
		t.CostUSD = nil
	}
	return t
}

func (t Tally) rounded() Tally {
	if t.CostUSD != nil {
		t.CostUSD = new(math.Round(*t.CostUSD*1e6) / 1e6)
	}
	return t
}

func (a action) tally() Tally {
	t := NewTally()
	if a.End == declined {
		return t
	}
	if t.Decisions, t.Rejections = 1, a.Rejections; a.Usage != nil {
		t.Usage = *a.Usage
	}
	if a.FallbackReason != "" {
		t.Fallbacks = 1
	}
	return t
}

// usageFile is usage.json.
type usageFile struct {
	Schema    string           `json:"schema"`
	SimID     string           `json:"sim_id"`
	CostKnown bool             `json:"cost_known?"`
	Totals    Tally            `json:"totals"`
	Actors    map[string]actor `json:"actors"`
}

type actor struct {
	Tally
	ModelID string `json:"model_id"`
}

// usage leaves scripted seats out, as they use nothing.
func (g *game) usage(seats []Seat) usageFile {
	file := usageFile{Schema: "lemon_sim.usage.v1", SimID: g.setup.ID, Totals: NewTally(), Actors: map[string]actor{}}
	for _, seat := range seats {
		if seat.Kind == Scripted {
			continue
		}
		sum, id := NewTally(), seat.Name
		for _, a := range g.actions {
			if a.Seat == seat.ID {
				sum = sum.Plus(a.tally())
			}
		}
		if seat.Kind == External {
			id = "external:" + id
		}
		file.Actors[seat.ID], file.Totals = actor{sum.rounded(), id}, file.Totals.Plus(sum)
	}
	file.Totals, file.CostKnown = file.Totals.rounded(), file.Totals.CostUSD != nil
	return file
}
