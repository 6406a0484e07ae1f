package suite

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"lemon/internal/ratings"
	"lemon/scenarios/sim"
)

// suiteFile is suite.json.
type suiteFile struct {
	Schema   string     `json:"schema_version"`
	Writer   string     `json:"writer,omitempty"`
	Spec     *Spec      `json:"spec"`
	Metric   sim.Metric `json:"primary_metric"`
	Runs     []runEntry `json:"runs"`
	Rankings []ranking  `json:"rankings"`
	Failures []failure  `json:"failures"`
}

type runEntry struct {
	Index      int        `json:"index"`
	Scenario   string     `json:"scenario"`
	Competitor string     `json:"competitor"`
	Spec       Competitor `json:"competitor_spec"`
	Seed       int64      `json:"seed"`
	SimID      string     `json:"sim_id"`
	Dir        string     `json:"artifact_dir"`
	Verified   bool       `json:"verified"`
	Metric     *float64   `json:"metric"`
	Usage      sim.Tally  `json:"usage_totals"`
	Error      string     `json:"error,omitempty"`
}

type ranking struct {
	Rank       int                `json:"rank"`
	Competitor string             `json:"competitor"`
	Mean       float64            `json:"mean"`
	Min        float64            `json:"min"`
	Max        float64            `json:"max"`
	Stats      stats              `json:"stats"`
	Values     map[string]float64 `json:"values_by_seed"`
	Usage      sim.Tally          `json:"usage_totals"`
	Included   int                `json:"included_runs"`
	Failed     int                `json:"failed_runs"`
}

type stats struct {
	N    int      `json:"n"`
	Mean float64  `json:"mean"`
	Std  *float64 `json:"std"`
	Min  float64  `json:"min"`
	Max  float64  `json:"max"`
}

type failure struct {
	Competitor string `json:"competitor"`
	Seed       int64  `json:"seed"`
	Dir        string `json:"artifact_dir"`
	Error      string `json:"error"`
}

func (s *Spec) hasOpponent() bool { return s.Opponent != "" && s.Opponent != self }

// metric is the scenario's, unless that would count the opponent's play too.
func (s *Spec) metric() sim.Metric {
	if s.hasOpponent() {
		return sim.Metric{Key: []string{"seat_value"}, Name: "seat_value", Direction: "maximize"}
	}
	return s.scenario.Metric
}

// value returns the metric of a suite's finished game.
func (s *Spec) value(g *game) float64 {
	if s.hasOpponent() {
		return g.standing(0).Value
	}
	return g.report.Metric
}

func (g *game) standing(seat int) sim.Standing {
	for _, standing := range g.report.Standings {
		if standing.Seat == g.seatIDs[seat] {
			return standing
		}
	}
	return sim.Standing{}
}

// better is positive if a is a better value than b.
func (s *Spec) better(a, b float64) int {
	if s.metric().Direction == "minimize" {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

func (s *Spec) suiteFile(games []*game) *suiteFile {
	f := &suiteFile{Schema: schemas[suiteName], Spec: s, Metric: s.metric(), Rankings: []ranking{}, Failures: []failure{}}
	if !s.upstream {
		f.Writer = writer
	}
	for i, g := range games {
		c := g.seats[0]
		entry := runEntry{Index: i, Scenario: s.Scenario, Competitor: c.ID, Spec: c, Seed: g.setup.Seed, SimID: g.setup.ID, Dir: g.dir, Error: g.failure}
		if g.report != nil {
			entry.Verified, entry.Metric, entry.Usage = true, new(s.value(g)), g.report.Usage
		} else {
			f.Failures = append(f.Failures, failure{c.ID, g.setup.Seed, g.dir, g.failure})
		}
		f.Runs = append(f.Runs, entry)
	}
	for runs := range slices.Chunk(f.Runs, len(s.Seeds)) {
		if r := summarize(runs); r.Included > 0 {
			f.Rankings = append(f.Rankings, r)
		}
	}
	// Failures count first, or dropping a bad seed would raise a mean, and so a rank.
	slices.SortStableFunc(f.Rankings, func(a, b ranking) int { return cmp.Or(a.Failed-b.Failed, s.better(b.Mean, a.Mean)) })
	for i := range f.Rankings {
		f.Rankings[i].Rank = i + 1
	}
	return f
}

func summarize(runs []runEntry) ranking {
	r := ranking{Competitor: runs[0].Competitor, Values: map[string]float64{}, Usage: sim.NewTally()}
	var values []float64
	for _, run := range runs {
		if run.Verified {
			values, r.Usage = append(values, *run.Metric), plus(r.Usage, run.Usage)
			r.Values[strconv.FormatInt(run.Seed, 10)] = *run.Metric
			r.Mean += *run.Metric
		}
	}
	if r.Included, r.Failed = len(values), len(runs)-len(values); r.Included == 0 {
		return r
	}
	r.Mean, r.Min, r.Max = r.Mean/float64(r.Included), slices.Min(values), slices.Max(values)
	if r.Stats = (stats{N: r.Included, Mean: r.Mean, Min: r.Min, Max: r.Max}); r.Included > 1 {
		squares := 0.0
		for _, value := range values {
			squares += float64((value - r.Mean) * (value - r.Mean))
		}
		r.Stats.Std = new(math.Sqrt(squares / float64(r.Included-1)))
	}
	return r
}

func (f *suiteFile) board() Board {
	s := f.Spec
	b := Board{
		Title: s.Scenario + " suite", Facts: s.facts(),
		Head:  append([]string{"Mean ± std", "Seeds"}, usageHead...),
		Notes: []string{"Usage is that of finished games."},
	}
	b.Facts = append(b.Facts, Fact{"Metric", fmt.Sprintf("%s (%s)", f.Metric.Name, f.Metric.Direction)})
	if s.hasOpponent() {
		b.Facts = append(b.Facts, Fact{"Opponent", "a competitor has the first seat, and the strategy " + s.Opponent + " has the rest"})
	} else if s.Opponent == self {
		b.Facts = append(b.Facts, Fact{"Opponent", "a competitor has every seat"})
	}
	rows := map[string]*Row{}
	for _, c := range s.Competitors {
		rows[c.ID] = &Row{Name: c.ID, Player: c.described(), Cells: append([]string{none, fmt.Sprintf("0/%d", len(s.Seeds))}, unknownUsage...)}
	}
	for _, run := range f.Runs {
		row := rows[run.Competitor]
		game := Game{Label: strconv.FormatInt(run.Seed, 10), Result: "failed"}
		if run.Verified {
			game.Result, game.Dir, row.dots = number(*run.Metric), run.Dir, append(row.dots, *run.Metric)
		}
		row.Games = append(row.Games, game)
	}
	for _, r := range f.Rankings {
		row, mean := rows[r.Competitor], number(r.Mean)
		if row.Rank, row.point = r.Rank, &r.Mean; r.Stats.Std != nil {
			margin := ratings.Margin(*r.Stats.Std, r.Included)
			mean, row.interval = mean+" ± "+number(*r.Stats.Std), &ratings.Interval{Low: r.Mean - margin, High: r.Mean + margin}
		}
		row.Cells = append([]string{mean, fmt.Sprintf("%d/%d", r.Included, len(s.Seeds))}, usageCells(r.Usage, !s.upstream)...)
		b.Rows = append(b.Rows, *row)
	}
	for _, c := range s.Competitors {
		if row := rows[c.ID]; row.Rank == 0 {
			b.Rows = append(b.Rows, *row)
		}
	}
	for _, failed := range f.Failures {
		b.Failures = append(b.Failures, Fact{fmt.Sprintf("%s, seed %d", failed.Competitor, failed.Seed), failed.Error})
	}
	if len(b.Failures) > 0 {
		b.Notes = append(b.Notes, "A competitor ranks below all who have finished more seeds, whatever its mean.")
	}
	return b
}
