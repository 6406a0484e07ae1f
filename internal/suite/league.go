package suite

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"lemon/internal/ratings"
	"lemon/scenarios/sim"
)

// League is games in which competitors meet.
type League struct {
	Scenario    *sim.Scenario
	Preset      string
	Settings    sim.Args
	Competitors []Competitor
	// Games have the seeds from Seed up.
	Games   int
	Seed    int64
	Timeout time.Duration
}

// Spec checks the league.
func (l League) Spec() (*Spec, error) {
	switch {
	case len(l.Competitors) < 2:
		return nil, usagef("a league needs two players or more; give --player for each")
	case l.Games < 1 || l.Games > maxGames:
		return nil, usagef("--games is %d; it must be from 1 to %d", l.Games, maxGames)
	case l.Seed > math.MaxInt64-maxGames:
		return nil, usagef("--seed is %d, which leaves no room for the seeds after it; choose a smaller one", l.Seed)
	}
	s := &Spec{Settings: l.Settings, TimeoutMs: l.Timeout.Milliseconds(), Competitors: l.Competitors, league: true}
	for i := range int64(l.Games) {
		s.Seeds = append(s.Seeds, l.Seed+i)
	}
	if err := s.settle(l.Scenario, l.Preset); err != nil {
		return nil, usagef("%v", err)
	}
	return s, nil
}

// leagueFile is league.json.
type leagueFile struct {
	Schema   string        `json:"schema_version"`
	Writer   string        `json:"writer"`
	Spec     *Spec         `json:"spec"`
	Scenario string        `json:"scenario"`
	Mode     string        `json:"mode"`
	Games    int           `json:"game_count"`
	Attempts int           `json:"attempt_count"`
	Failed   int           `json:"failed_attempt_count"`
	Method   sim.Args      `json:"algorithm"`
	Models   []*standing   `json:"models"`
	Pairwise ratings.Table `json:"pairwise"`
	Failures []stoppage    `json:"failures"`
}

type stoppage struct {
	Dir     string `json:"artifact_dir"`
	Error   string `json:"error"`
	Culprit string `json:"failure_model,omitempty"`
}

type standing struct {
	// Rank is 0 for none.
	Rank     int               `json:"rank,omitempty"`
	Model    string            `json:"model"`
	Rating   *float64          `json:"rating"`
	Interval *ratings.Interval `json:"interval"`
	Games    int               `json:"games"`
	Failed   int               `json:"failed_attempts"`
	seatCount
	ValueMean *float64             `json:"value_mean"`
	Roles     map[string]seatCount `json:"roles"`
	Usage     sim.Tally            `json:"usage_totals"`

	values float64
}

type seatCount struct {
	Seats   int     `json:"seats"`
	Wins    int     `json:"wins"`
	WinRate float64 `json:"win_rate"`
}

func (c seatCount) with(seat seatRecord) seatCount {
	if c.Seats++; seat.Won {
		c.Wins++
	}
	c.WinRate = round(float64(c.Wins)/float64(c.Seats), 4)
	return c
}

// gameRecord is games/ID.json.
type gameRecord struct {
	Schema    string                `json:"schema_version"`
	Scenario  string                `json:"scenario"`
	Mode      string                `json:"mode"`
	Direction string                `json:"direction,omitempty"`
	ID        string                `json:"game_id"`
	Seed      int64                 `json:"seed"`
	Bundle    string                `json:"artifact_dir"`
	Status    string                `json:"status"`
	Failure   string                `json:"failure_reason,omitempty"`
	Culprit   string                `json:"failure_model,omitempty"`
	SeatCount int                   `json:"seat_count"`
	Seats     map[string]seatRecord `json:"seats"`
}

type seatRecord struct {
	Model string   `json:"model"`
	Role  string   `json:"role,omitempty"`
	Won   bool     `json:"won"`
	Value *float64 `json:"value"`
	// Usage is nil for a strategy.
	Usage *sim.Tally `json:"metrics,omitempty"`
}

func (s *Spec) record(g *game) gameRecord {
	r := gameRecord{
		Schema: schemas[leagueName] + ".game", Scenario: s.Scenario, Mode: s.scenario.League, ID: g.setup.ID, Seed: g.setup.Seed, Bundle: g.dir,
		Status: "failed", Failure: g.failure, Culprit: g.culprit, SeatCount: len(g.seats), Seats: map[string]seatRecord{},
	}
	if r.Mode == "ranked" {
		r.Direction = "maximize"
	}
	for i, id := range g.seatIDs {
		seat := seatRecord{Model: g.seats[i].ID}
		if g.report != nil {
			standing := g.standing(i)
			r.Status, seat.Role, seat.Won, seat.Value = "completed", standing.Role, standing.Won, &standing.Value
			if usage, used := g.report.SeatUsage[id]; used {
				seat.Usage = &usage
			}
		}
		r.Seats[id] = seat
	}
	return r
}

// byModel returns each competitor's seats, in the order of their names.
func (r gameRecord) byModel() map[string][]seatRecord {
	seats := map[string][]seatRecord{}
	for _, id := range slices.Sorted(maps.Keys(r.Seats)) {
		seats[r.Seats[id].Model] = append(seats[r.Seats[id].Model], r.Seats[id])
	}
	return seats
}

// rate adds a game's wins. As upstream has it, a tie counts for nothing.
func (r gameRecord) rate(table ratings.Table) {
	seats := r.byModel()
	for a := range seats {
		for b := range seats {
			var beats bool
			switch {
			case r.Failure != "":
				beats = b == r.Culprit
			case r.Mode == "team":
				beats = slices.ContainsFunc(seats[a], func(seat seatRecord) bool { return seat.Won }) &&
					slices.ContainsFunc(seats[b], func(seat seatRecord) bool { return !seat.Won })
			default:
				beats = meanValue(seats[a]) > meanValue(seats[b])
			}
			if beats {
				table.Add(a, b, 1, len(seats))
			}
		}
	}
}

func meanValue(seats []seatRecord) (sum float64) {
	for _, seat := range seats {
		sum += *seat.Value
	}
	return sum / float64(len(seats))
}

func (s *Spec) leagueFile(games []*game) (f *leagueFile, records []gameRecord) {
	f = &leagueFile{
		Schema: schemas[leagueName], Writer: writer, Spec: s, Scenario: s.Scenario, Mode: s.scenario.League, Attempts: len(games),
		Method: algorithm, Pairwise: ratings.NewTable(s.ids()), Failures: []stoppage{},
	}
	standings := map[string]*standing{}
	for _, id := range s.ids() {
		standings[id] = &standing{Model: id, Roles: map[string]seatCount{}, Usage: sim.NewTally()}
	}
	for _, g := range games {
		record := s.record(g)
		records = append(records, record)
		if record.rate(f.Pairwise); g.report == nil {
			f.Failures = append(f.Failures, stoppage{g.dir, g.failure, g.culprit})
		}
		for id, seats := range record.byModel() {
			if g.report != nil {
				standings[id].add(seats)
			} else if id == g.culprit {
				standings[id].Failed++
			}
		}
	}
	f.Games, f.Failed = len(games)-len(f.Failures), len(f.Failures)
	// A game that is nobody's loss could be anybody's, so it leaves all unranked.
	settled := !slices.ContainsFunc(f.Failures, func(stop stoppage) bool { return stop.Culprit == "" })
	for i, rating := range f.Pairwise.Fit() {
		st := standings[rating.ID]
		if st.Rating, st.Interval = rating.Value, rating.Interval; settled && st.Rating != nil {
			st.Rank = i + 1
		}
		f.Models = append(f.Models, st)
	}
	return f, records
}

// add counts the seats of one finished game.
func (st *standing) add(seats []seatRecord) {
	st.Games++
	for _, seat := range seats {
		st.seatCount, st.values = st.with(seat), st.values+*seat.Value
		if seat.Role != "" {
			st.Roles[seat.Role] = st.Roles[seat.Role].with(seat)
		}
		if seat.Usage != nil {
			st.Usage = plus(st.Usage, *seat.Usage)
		}
	}
	st.ValueMean = new(round(st.values/float64(st.Seats), 4))
}

func (f *leagueFile) board(records []gameRecord) Board {
	compared := map[string]string{"team": "each winner beats each loser", "ranked": "the higher mean value of its seats wins"}
	b := Board{
		Title: f.Scenario + " league", Facts: append(f.Spec.facts(), Fact{"Rated by", "Bradley-Terry; in a game, " + compared[f.Mode]}),
		Head:  append([]string{"Rating", "Games", "Seats won", "Mean value"}, usageHead...),
		Notes: []string{"Usage is that of finished games."},
	}
	games := map[string][]Game{}
	for i, record := range records {
		for id, seats := range record.byModel() {
			game := Game{Label: fmt.Sprint(i + 1), Result: "unfinished"}
			if record.Failure == "" {
				game.Result, game.Dir = number(meanValue(seats)), record.Bundle
			}
			games[id] = append(games[id], game)
		}
	}
	for _, st := range f.Models {
		row := Row{Rank: st.Rank, Name: st.Model, point: st.Rating, interval: st.Interval, Games: games[st.Model]}
		row.Player = f.Spec.Competitors[slices.Index(f.Spec.ids(), st.Model)].described()
		value := none
		if st.ValueMean != nil {
			value = number(*st.ValueMean)
		}
		row.Cells = append([]string{ratingCell(st.Rating), fmt.Sprint(st.Games), fmt.Sprintf("%d/%d", st.Wins, st.Seats), value}, usageCells(st.Usage, true)...)
		b.Rows = append(b.Rows, row)
	}
	for _, stop := range f.Failures {
		b.Failures = append(b.Failures, Fact{stop.Dir, strings.TrimSpace(stop.Error + " " + stop.Culprit)})
	}
	if f.Failed > 0 {
		b.Notes = append(b.Notes, "A player that fails loses that game to all the others. While any other game is unfinished, nobody has a rank.")
	}
	return b
}
