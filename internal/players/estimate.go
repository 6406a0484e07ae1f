package players

import "slices"

// Estimate is about what games would take. The zero value is that of no game.
type Estimate struct {
	Games int `json:"games"`
	Load
	// Seats has those that are not played by a strategy.
	Seats []SeatEstimate `json:"seats"`
}

// SeatEstimate is one player's part of an [Estimate].
type SeatEstimate struct {
	Seat   string `json:"seat"`
	Player string `json:"player"`
	Load
}

// Load is what models and programs are asked to do.
type Load struct {
	Decisions    int `json:"decisions"`
	InputTokens  int `json:"inputTokens"`
	OutputTokens int `json:"outputTokens"`
	// CostUSD is nil if it is not known.
	CostUSD *float64 `json:"costUsd"`
}

// Plus returns the sum. One unknown cost makes that unknown.
func (e Estimate) Plus(other Estimate) Estimate {
	switch {
	case e.Games == 0:
		return other
	case other.Games == 0:
		return e
	}
	sum := Estimate{Games: e.Games + other.Games, Load: e.plus(other.Load), Seats: slices.Clone(e.Seats)}
	for _, seat := range other.Seats {
		if at := slices.IndexFunc(sum.Seats, func(s SeatEstimate) bool { return s.Seat == seat.Seat && s.Player == seat.Player }); at >= 0 {
			sum.Seats[at].Load = sum.Seats[at].plus(seat.Load)
		} else {
			sum.Seats = append(sum.Seats, seat)
		}
	}
	return sum
}

func (l Load) plus(other Load) Load {
	sum := Load{Decisions: l.Decisions + other.Decisions, InputTokens: l.InputTokens + other.InputTokens, OutputTokens: l.OutputTokens + other.OutputTokens}
	if l.CostUSD != nil && other.CostUSD != nil {
		sum.CostUSD = new(*l.CostUSD + *other.CostUSD)
	}
	return sum
}
