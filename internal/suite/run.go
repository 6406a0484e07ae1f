package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"lemon/internal/players"
	"lemon/messages"
	"lemon/scenarios/sim"
)

// Host makes players, as [players.Host] does.
type Host interface {
	Seat(ctx context.Context, scenario *sim.Scenario, setup sim.Setup, specs []players.Spec) ([]sim.Seat, func(reason string), error)
	DryRun(ctx context.Context, scenario *sim.Scenario, setup sim.Setup, specs []players.Spec) (players.Estimate, error)
}

// Runner plays specs. What it writes does not depend on Parallel, or on how often
// it was stopped and resumed.
type Runner struct {
	Checker
	Host Host
	Out  string
	// Resume carries on with what is in Out.
	Resume   bool
	Parallel int
	// MaxCostUSD, if positive, lets no decision begin once all games together
	// have cost that much.
	MaxCostUSD float64
	// Progress and Warn, if set, are called by one goroutine at a time.
	Progress func(Progress)
	Warn     func(string)
}

// Progress is how far a run has come.
type Progress struct {
	Finished, Games int
	// Game has just made a decision, at Moment.
	Game, Moment string
	SpentUSD     float64
}

// DryRun checks the players, and estimates what all games would take.
func (r Runner) DryRun(ctx context.Context, s *Spec) (sum players.Estimate, err error) {
	games, err := s.games()
	// One game stands for all that have the same players in the same seats.
	known := map[string]players.Estimate{}
	for _, g := range games {
		if _, found := known[g.lineup()]; !found {
			if known[g.lineup()], err = r.Host.DryRun(ctx, s.scenario, g.setup, playersOf(g.seats)); err != nil {
				return sum, err
			}
		}
		sum = sum.Plus(known[g.lineup()])
	}
	return sum, err
}

func (g *game) lineup() string {
	var ids []string
	for _, c := range g.seats {
		ids = append(ids, c.ID)
	}
	return strings.Join(ids, "\n")
}

// run is one process's work on a folder.
type run struct {
	Runner
	spec   *Spec
	games  []*game
	budget *budget

	mu       sync.Mutex
	finished int
}

// Run plays the games that are not finished. One that stops does not stop the
// others, and makes the result Short.
func (r Runner) Run(ctx context.Context, s *Spec) (*Result, error) {
	games, err := s.games()
	if err != nil {
		return nil, err
	}
	out, err := openFolder(r.Out)
	if err != nil {
		return nil, err
	}
	defer out.close()
	work := &run{Runner: r, spec: s, games: games, budget: &budget{path: filepath.Join(r.Out, ledgerName), limit: r.MaxCostUSD}}
	if !out.empty {
		if err := work.resume(ctx); err != nil {
			return nil, err
		}
	}
	todo := slices.DeleteFunc(slices.Clone(games), func(g *game) bool { return g.report != nil })
	if err := work.checkModels(ctx, todo); err != nil {
		return nil, err
	}
	// The first file holds the spec, which a resume is held to.
	result, err := s.result(games)
	if err == nil && out.empty {
		err = out.write(result.files[:1])
	}
	if err != nil {
		return nil, err
	}
	work.finished = len(games) - len(todo)
	// Seed by seed, so that a limit on cost falls on all competitors alike.
	slices.SortStableFunc(todo, func(a, b *game) int { return cmp.Compare(a.setup.Seed, b.setup.Seed) })
	_ = each(ctx, r.Parallel, todo, func(g *game) error { work.play(ctx, g); return nil })

	if result, err = s.result(games); err == nil {
		err = out.write(result.files)
	}
	if err != nil {
		return nil, err
	}
	if result.Short = work.shortfall(); result.Short == nil {
		_ = os.Remove(work.budget.path)
	}
	return result, nil
}

// each returns the error of the first game, in order, that has one.
func each(ctx context.Context, parallel int, games []*game, do func(*game) error) error {
	var group errgroup.Group
	group.SetLimit(max(parallel, 1))
	errs := make([]error, len(games))
	for i, g := range games {
		group.Go(func() error {
			if errs[i] = ctx.Err(); errs[i] == nil {
				errs[i] = do(g)
			}
			return nil
		})
	}
	_ = group.Wait()
	return cmp.Or(errs...)
}

// resume takes the finished games from their bundles, with no player's help.
func (r *run) resume(ctx context.Context) error {
	name := r.spec.indexName()
	switch {
	case indexIn(r.Out) != name:
		return usagef("%s is not empty, and has no %s to resume; choose another --out", r.Out, name)
	case !r.Resume:
		return usagef("%s is not empty; add --resume to carry on with it, or choose another --out", r.Out)
	}
	has, err := readIndex(r.Out, name)
	if err != nil {
		return err
	}
	if d := sim.Compare(has.Spec, r.spec); d != nil {
		return usagef("%s was begun with another spec, whose %s is %s and not %s; put that back, or choose another --out", r.Out, d.Path, d.A, d.B)
	}
	err = each(ctx, r.Parallel, r.games, func(g *game) error {
		if err := g.staysInside(r.Out); err != nil || !g.isThere(r.Out) {
			return err
		}
		if err := r.replay(r.Out, r.spec, g); err != nil {
			return messages.Errorf(messages.AsError(err).Code, "%v; to play that game again, delete its folder", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	cost := 0.0
	for _, g := range r.games {
		if g.report != nil && g.report.Usage.CostUSD != nil {
			cost += *g.report.Usage.CostUSD
		}
	}
	return r.budget.load(cost)
}

// checkModels finds a missing key or a mistyped provider before anything is paid for.
func (r *run) checkModels(ctx context.Context, games []*game) error {
	checked := map[string]bool{}
	for _, g := range games {
		for _, c := range g.seats {
			if c.Model == "" || checked[c.ID] {
				continue
			}
			checked[c.ID] = true
			seats, done, err := r.Host.Seat(ctx, r.spec.scenario, g.setup, slices.Repeat([]players.Spec{c.player}, len(g.seats)))
			if err != nil {
				return within("competitor "+c.ID, err)
			}
			if done("paused"); !c.is(seats[0]) {
				return usagef("the model %q would be recorded as %q; write it so", c.Model, seats[0].Name)
			}
		}
	}
	return nil
}

func (r *run) play(ctx context.Context, g *game) {
	seats, done, err := r.Host.Seat(ctx, r.spec.scenario, g.setup, playersOf(g.seats))
	if err != nil {
		r.warn(g.dir + ": " + err.Error())
		return
	}
	for i, seat := range seats {
		if seat.Player != nil {
			seats[i].Player = metered{seat.Player, r.budget, g, g.seats[i].ID, r.warn}
		}
	}
	moment := ""
	outcome, err := r.spec.scenario.Play(ctx, sim.Match{
		Setup: g.setup, Seats: seats, Out: g.path(r.Out), Resume: true,
		Progress: func(p sim.Progress) {
			moment = p.Moment
			r.tell(g, moment, 0)
		},
	})
	if err != nil {
		if done("paused"); ctx.Err() == nil && !errors.Is(err, errOverBudget) {
			r.warn(g.dir + ": " + err.Error())
		}
		return
	}
	done("completed")
	g.report, g.failure, g.culprit = &sim.Report{Outcome: outcome}, "", ""
	r.tell(g, moment, 1)
}

func (r *run) tell(g *game, moment string, finished int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished += finished; r.Progress != nil {
		r.Progress(Progress{Finished: r.finished, Games: len(r.games), Game: g.dir, Moment: moment, SpentUSD: r.budget.total()})
	}
}

func (r *run) warn(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Warn != nil {
		r.Warn(text)
	}
}

func (r *run) shortfall() *messages.Error {
	if r.finished == len(r.games) {
		return nil
	}
	fix := "to carry on, repeat the command with --resume"
	if slices.ContainsFunc(r.games, func(g *game) bool { return g.failure == overBudget }) {
		fix = fmt.Sprintf("$%.4f is spent, and --max-cost is $%g; raise that, and add --resume", r.budget.total(), r.MaxCostUSD)
	}
	return messages.Errorf(sim.CodePaused, "%d of %d games are finished; %s", r.finished, len(r.games), fix)
}
