package suite

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lemon/internal/ratings"
	"lemon/scenarios/sim"
)

// algorithm describes the fit in upstream's terms.
var algorithm = sim.Args{
	"name": "bradley_terry_mle_fixed_point", "rating_base": ratings.Base, "rating_scale": ratings.Scale,
	"prior": "one pseudo draw per active competitor pair", "prior_half_win_per_pair": 0.5, "prior_comparisons_per_pair": 1,
	"max_iterations": ratings.MaxRounds, "tolerance": ratings.Tolerance,
}

// ratingsFile is ratings.json. All but Intervals is upstream's.
type ratingsFile struct {
	Schema      string                       `json:"schema_version"`
	Method      sim.Args                     `json:"algorithm"`
	Sources     []source                     `json:"generated_from"`
	Competitors []rated                      `json:"competitors"`
	Pairwise    ratings.Table                `json:"pairwise"`
	Intervals   map[string]*ratings.Interval `json:"intervals"`
}

type source struct {
	Dir      string     `json:"suite_dir"`
	Scenario string     `json:"scenario"`
	Preset   *string    `json:"preset"`
	Metric   sim.Metric `json:"primary_metric"`
}

type rated struct {
	Competitor string   `json:"competitor"`
	Rating     *float64 `json:"rating"`
	Rated      bool     `json:"rated"`
	N          int      `json:"n_comparisons"`
	Wins       int      `json:"wins"`
	Losses     int      `json:"losses"`
	Draws      int      `json:"draws"`
	Suites     int      `json:"suites_included"`
}

// input is a verified suite, and the name of its folder.
type input struct {
	name string
	*Result
}

// Rate verifies suites, and rates their competitors, whom it knows by ID. With
// an out, it writes the ratings to that new or empty folder.
func (c Checker) Rate(ctx context.Context, dirs []string, out string) (*Result, error) {
	inputs, err := c.inputs(ctx, dirs)
	if err != nil {
		return nil, err
	}
	result, err := rate(inputs)
	if err != nil || out == "" {
		return result, err
	}
	folder, err := openFolder(out)
	if err != nil {
		return nil, err
	}
	defer folder.close()
	if !folder.empty {
		return nil, usagef("%s is not empty; choose another --out, or empty it", out)
	}
	return result, folder.write(result.files)
}

func (c Checker) inputs(ctx context.Context, dirs []string) (inputs []input, err error) {
	var seen []os.FileInfo
	for _, dir := range dirs {
		dir = folderOf(dir)
		info, err := os.Stat(dir)
		if err != nil || indexIn(dir) != suiteName {
			return nil, usagef("%s has no %s; name folders that `lemon sim suite` wrote", dir, suiteName)
		}
		if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		seen = append(seen, info)
		result, err := c.Verify(ctx, dir)
		if err == nil && result.Short != nil && result.Short.Code == codeNotReplayable {
			err = result.Short
		}
		if err == nil {
			dir, err = filepath.Abs(dir)
		}
		if err != nil {
			return nil, within(dir, err)
		}
		inputs = append(inputs, input{filepath.Base(dir), result})
	}
	slices.SortFunc(inputs, func(a, b input) int {
		return cmp.Or(strings.Compare(a.name, b.name), slices.Compare(a.files[0].data, b.files[0].data))
	})
	return inputs, nil
}

func rate(inputs []input) (*Result, error) {
	f := ratingsFile{Schema: "lemon_sim.ratings.v1", Method: algorithm, Intervals: map[string]*ratings.Interval{}}
	r := &Result{Level: sim.Replayed, Board: Board{
		Title: "Ratings", Head: []string{"Rating", "Comparisons", "W-L-D", "Suites"},
		Notes: []string{"Each seed that two competitors share is one comparison."},
	}}
	var ids []string
	suites, played := map[string]int{}, map[string][]string{}
	for _, in := range inputs {
		ids = append(ids, in.spec.ids()...)
	}
	f.Pairwise = ratings.NewTable(ids)
	seen := map[[2]string]bool{}
	for _, in := range inputs {
		s := in.spec
		counted, repeated := in.compare(f.Pairwise, seen)
		if repeated > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s repeats %d comparison(s) of identical games in another suite; each is counted once", in.name, repeated))
		}
		if repeated > 0 && counted == 0 {
			continue
		}
		for _, c := range s.Competitors {
			if suites[c.ID]++; !slices.Contains(played[c.ID], c.described()) {
				played[c.ID] = append(played[c.ID], c.described())
			}
		}
		f.Sources = append(f.Sources, source{in.name, s.Scenario, s.Preset, s.metric()})
		r.Board.Facts = append(r.Board.Facts, Fact{in.name, s.Scenario + ", by " + s.metric().Name})
		for _, failed := range in.Board.Failures {
			r.Level, r.Board.Failures = Unfinished, append(r.Board.Failures, Fact{in.name + ": " + failed.Name, failed.Text})
		}
	}
	if r.Level == Unfinished {
		r.Board.Notes = append(r.Board.Notes, "A failed seed is a loss to all who finished it.")
	}
	for i, fit := range f.Pairwise.Fit() {
		f.Competitors = append(f.Competitors, rated{fit.ID, fit.Value, fit.Value != nil, fit.N, fit.Wins, fit.Losses, fit.Draws, suites[fit.ID]})
		row := Row{Name: fit.ID, Player: strings.Join(played[fit.ID], ", "), point: fit.Value, interval: fit.Interval}
		row.Cells = []string{ratingCell(fit.Value), fmt.Sprint(fit.N), fmt.Sprintf("%d-%d-%d", fit.Wins, fit.Losses, fit.Draws), fmt.Sprint(suites[fit.ID])}
		if f.Intervals[fit.ID] = fit.Interval; fit.Value != nil {
			row.Rank = i + 1
		}
		if r.Board.Rows = append(r.Board.Rows, row); len(played[fit.ID]) > 1 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%q is rated as one competitor, but names several players: %s", fit.ID, row.Player))
		}
	}
	return r, r.publish("ratings", document{"ratings.json", f})
}

// compare adds a suite's comparisons. A failed seed is worse than any value, so
// failing never helps. A seed that nobody finished says nothing, nor does a
// pair of games that has been seen.
func (in input) compare(table ratings.Table, seen map[[2]string]bool) (counted, repeated int) {
	s, games := in.spec, in.games
	// A failure has no bundle, and so is known by its suite.
	whole := sha256.Sum256(in.files[0].data)
	key := func(g *game) string { return g.seats[0].ID + " " + cmp.Or(g.digest, fmt.Sprint(whole, g.dir)) }
	for seed := range s.Seeds {
		var field []*game
		for i := range s.Competitors {
			field = append(field, games[i*len(s.Seeds)+seed])
		}
		if !slices.ContainsFunc(field, func(g *game) bool { return g.report != nil }) {
			continue
		}
		for i, a := range field {
			for _, b := range field[:i] {
				pair := [2]string{min(key(a), key(b)), max(key(a), key(b))}
				if seen[pair] {
					repeated++
					continue
				}
				seen[pair], counted = true, counted+1
				sign := 0
				switch {
				case a.report != nil && b.report != nil:
					sign = s.better(s.value(a), s.value(b))
				case a.report != nil:
					sign = 1
				case b.report != nil:
					sign = -1
				}
				table.Add(a.seats[0].ID, b.seats[0].ID, sign, len(field))
			}
		}
	}
	return counted, repeated
}
