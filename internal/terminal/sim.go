package terminal

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"lemon/internal/players"
	"lemon/messages"
	"lemon/scenarios/sim"
)

// progressEvery is how often a log, which cannot be redrawn, is told of a long game.
const progressEvery = 10 * time.Second

// Scenarios prints what can be played.
func (c *Console) Scenarios(infos []sim.Info) {
	s := c.out
	var lines []string
	for i, info := range infos {
		if i > 0 {
			lines = append(lines, "")
		}
		var settings []string
		for _, setting := range info.Settings {
			settings = append(settings, fmt.Sprintf("%s=%v", setting.Name, setting.Default))
		}
		lines = append(lines, s.wrap(s.bold(info.Name)+"  ", info.Summary)...)
		for _, fact := range [][2]string{
			{"strategies  ", strings.Join(info.Strategies, ", ")},
			{"settings    ", strings.Join(settings, ", ")},
			{"presets     ", strings.Join(slices.Sorted(maps.Keys(info.Presets)), ", ")},
			{"metric      ", info.Metric.Name},
		} {
			if fact[1] != "" {
				lines = append(lines, s.wrap("  "+s.dim(fact[0]), fact[1])...)
			}
		}
	}
	c.show(infos, lines)
}

// GameProgress returns what shows a game as it goes. A quick game shows nothing.
func (c *Console) GameProgress() func(sim.Progress) {
	show := c.progress()
	return func(p sim.Progress) {
		show(p.SpentUSD, func() string { return oneLine(p.Moment) + " · " + count(p.Decisions, "decision") })
	}
}

// progress returns what now and then shows a state, with the time and the money spent.
func (c *Console) progress() func(spentUSD float64, state func() string) {
	began := c.now()
	last := began
	return func(spentUSD float64, state func() string) {
		every := progressEvery
		if c.animated() {
			every = beat
		}
		if c.now().Sub(last) < every {
			return
		}
		last = c.now()
		line := state() + " · " + span(last.Sub(began))
		if spentUSD > 0 {
			line += " · " + dollars(&spentUSD)
		}
		if c.animated() {
			c.flash(c.err.dim(line))
		} else {
			c.Note(line)
		}
	}
}

// Played prints a game that has just been written to a bundle.
func (c *Console) Played(bundle string, outcome sim.Outcome) {
	s := c.out
	lines := append([]string{s.green("✓ ") + s.game(outcome)}, indent("  ", s.outcome(outcome))...)
	c.show(struct {
		Bundle string `json:"bundle"`
		sim.Outcome
	}{bundle, outcome}, lines)
	if !c.JSON {
		c.Note("wrote " + bundle + "; check it with `lemon sim replay " + shellWord(bundle) + "`, or open its replay.html")
	}
}

// Verified prints what holds of a bundle, and why that is not enough, if it is not.
func (c *Console) Verified(report sim.Report, short *messages.Error) {
	s := c.out
	switch {
	case c.JSON:
		c.Document(struct {
			sim.Report
			Error *messages.Error `json:"error,omitempty"`
		}{report, short})
		return
	case short != nil:
		c.Fail(short)
		return
	case report.World != nil:
		c.Document(report.World)
		return
	}
	heading := s.green("✓ " + string(report.Level))
	if report.Level != sim.Replayed {
		heading = s.yellow("~ " + string(report.Level))
	}
	lines := append([]string{heading + " " + s.game(report.Outcome)}, indent("  ", s.outcome(report.Outcome))...)
	if report.Why != "" {
		lines = append(lines, s.wrap("  "+s.dim("not replayed: "), oneLine(report.Why))...)
	}
	const shown = 5
	for _, gap := range report.Gaps[:min(len(report.Gaps), shown)] {
		lines = append(lines, s.wrap("  "+s.yellow(fmt.Sprintf("gap before event %d: ", gap.Event)), oneLine(gap.Repair))...)
	}
	if more := len(report.Gaps) - shown; more > 0 {
		lines = append(lines, "  "+s.dim(fmt.Sprintf("and %d more; --json lists them", more)))
	}
	c.show(report, lines)
}

func (s screen) game(outcome sim.Outcome) string {
	return fmt.Sprintf("%s, seed %d, %s", s.bold(outcome.Scenario), outcome.Seed, count(outcome.Events, "event"))
}

func (s screen) outcome(outcome sim.Outcome) []string {
	cost := ""
	if used := outcome.Usage; used.Decisions > 0 {
		cost = fmt.Sprintf("%s · %d tokens · %s", count(used.Decisions, "decision"),
			used.InputTokens+used.OutputTokens+used.CacheReadTokens+used.CacheWriteTokens, dollars(used.CostUSD))
	}
	lines := s.facts(outcome.MetricName, figure(outcome.Metric), "used", cost)
	var rows [][]string
	for i, seat := range outcome.Seats {
		player := s.model(seat.Name)
		if seat.Kind != sim.Model {
			player += " " + s.dim("("+oneLine(seat.Kind)+")")
		}
		var notes []string
		var standing sim.Standing
		if at := slices.IndexFunc(outcome.Standings, func(st sim.Standing) bool { return st.Seat == seat.ID }); at >= 0 {
			standing = outcome.Standings[at]
		}
		if standing.Won && len(outcome.Seats) > 1 {
			notes = append(notes, s.green("won"))
		}
		if used := outcome.SeatUsage[seat.ID]; used.Rejections+used.Fallbacks > 0 {
			notes = append(notes, s.yellow(count(used.Rejections, "rejection")+", "+count(used.Fallbacks, "fallback move")))
		}
		rows = append(rows, []string{s.dim(strings.TrimSpace(seat.ID + " " + standing.Role)), player, figure(standing.Value), strings.Join(notes, ", ")})
		if len(outcome.Seats) == 1 {
			rows[i] = slices.Delete(rows[i], 2, 3)
		}
	}
	return append(lines, table(rows)...)
}

// Estimate prints what a dry run found.
func (c *Console) Estimate(estimate players.Estimate) {
	s := c.out
	if len(estimate.Seats) == 0 {
		c.show(estimate, []string{s.green("✓ ") + "only scripts play, so it costs nothing"})
		return
	}
	row := func(seat, player string, load players.Load) []string {
		return []string{seat, player, strconv.Itoa(load.Decisions), strconv.Itoa(load.InputTokens), strconv.Itoa(load.OutputTokens), dollars(load.CostUSD)}
	}
	var rows [][]string
	for _, seat := range estimate.Seats {
		rows = append(rows, row(oneLine(seat.Seat), s.model(seat.Player), seat.Load))
	}
	if len(rows) > 1 {
		rows = append(rows, row(s.bold("total"), "", estimate.Load))
	}
	heading := s.green("✓ ") + "the players are ready. A rough estimate for " + count(estimate.Games, "game") + ":"
	c.show(estimate, append([]string{heading}, s.listing([]string{"SEAT", "PLAYER", "DECISIONS", "TOKENS IN", "OUT", "COST"}, 2, rows)...))
}

// Differences prints where two bundles part.
func (c *Console) Differences(all []sim.Divergence) {
	s := c.out
	lines := []string{"the bundles record the same game"}
	if len(all) > 0 {
		lines = nil
	}
	for _, d := range all {
		lines = append(lines, s.bold(strings.TrimSuffix(oneLine(d.Where+": "+d.Path), ":")), s.fit("  "+s.red("- "+oneLine(d.A))), s.fit("  "+s.green("+ "+oneLine(d.B))))
	}
	c.show(struct {
		Same        bool             `json:"same"`
		Differences []sim.Divergence `json:"differences"`
	}{len(all) == 0, all}, lines)
}

func figure(value float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 4, 64), "0"), ".")
}

func dollars(cost *float64) string {
	if cost == nil {
		return "cost unknown"
	}
	return fmt.Sprintf("$%.4f", *cost)
}
