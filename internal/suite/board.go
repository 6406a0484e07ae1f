package suite

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"lemon/internal/ratings"
	"lemon/scenarios/sim"
)

// none fills a cell that has no value.
const none = "-"

// Board is a leaderboard, as a terminal, Markdown and HTML all show it. Any of
// its text may be a stranger's.
type Board struct {
	Title string
	Facts []Fact
	// Head names the Cells of each row.
	Head     []string
	Rows     []Row
	Failures []Fact
	Notes    []string
}

// Fact is text with a label.
type Fact struct{ Name, Text string }

// Row is a competitor's.
type Row struct {
	// Rank is 0 for none.
	Rank         int
	Name, Player string
	Cells        []string
	Games        []Game

	point    *float64
	interval *ratings.Interval
	dots     []float64
}

// Game is how a competitor did in one. Dir is its bundle, if it has one.
type Game struct{ Label, Result, Dir string }

// Place returns the rank as text.
func (r Row) Place() string {
	if r.Rank == 0 {
		return none
	}
	return strconv.Itoa(r.Rank)
}

// Interval returns the 95% interval as text.
func (r Row) Interval() string {
	if r.interval == nil {
		return none
	}
	return number(r.interval.Low) + " to " + number(r.interval.High)
}

func (c Competitor) described() string {
	kind, name := c.seated()
	if c.player.Command != "" {
		name = c.player.Label()
	}
	if kind != sim.Model {
		return name + " (" + kind + ")"
	}
	if c.Temperature != nil {
		name += fmt.Sprintf(", temperature %g", *c.Temperature)
	}
	return name
}

func (s *Spec) facts() (facts []Fact) {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		settings = append(settings, fmt.Sprintf("%s=%v", name, s.Settings[name]))
	}
	if s.Preset != nil {
		facts = append(facts, Fact{"Preset", *s.Preset})
	}
	if len(settings) > 0 {
		facts = append(facts, Fact{"Settings", strings.Join(settings, ", ")})
	}
	if s.TimeoutMs > 0 {
		facts = append(facts, Fact{"Timeout", (time.Duration(s.TimeoutMs) * time.Millisecond).String()})
	}
	if s.league {
		return append(facts, Fact{"Games", fmt.Sprintf("%d, from seed %d", len(s.Seeds), s.Seeds[0])})
	}
	return facts
}

var (
	usageHead    = []string{"Rejections", "Fallbacks", "Tokens", "Cost"}
	unknownUsage = slices.Repeat([]string{none}, len(usageHead))
)

// usageCells is told if moves were counted, which upstream does not do.
func usageCells(t sim.Tally, counted bool) []string {
	cells := []string{none, none, strconv.Itoa(t.InputTokens + t.OutputTokens + t.CacheReadTokens + t.CacheWriteTokens), "unknown"}
	if counted {
		cells[0], cells[1] = strconv.Itoa(t.Rejections), strconv.Itoa(t.Fallbacks)
	}
	if t.CostUSD != nil {
		cells[3] = fmt.Sprintf("$%.4f", *t.CostUSD)
	}
	return cells
}

func ratingCell(rating *float64) string {
	if rating == nil {
		return "unrated"
	}
	return fmt.Sprintf("%.2f", *rating)
}

func number(value float64) string {
	return strconv.FormatFloat(round(value, 2)+0, 'f', -1, 64) // -0 + 0 is 0
}
