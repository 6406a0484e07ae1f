package terminal

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lemon/internal/suite"
)

// SuiteProgress returns what shows many games as they go. Quick ones show nothing.
func (c *Console) SuiteProgress() func(suite.Progress) {
	show := c.progress()
	return func(p suite.Progress) {
		show(p.SpentUSD, func() string {
			return fmt.Sprintf("%d of %s · %s: %s", p.Finished, count(p.Games, "game"), p.Game, oneLine(p.Moment))
		})
	}
}

// Leaderboard prints a suite, a league or ratings, and what is amiss with it. out
// is the folder that it has just been written to, if it has.
func (c *Console) Leaderboard(result *suite.Result, out string) {
	c.show(result, c.out.leaderboard(result))
	for _, warning := range result.Warnings {
		c.Warn(warning)
	}
	switch {
	case c.JSON:
	case result.Short != nil:
		c.Fail(result.Short)
	case out != "":
		c.Note("wrote " + out + "; open " + filepath.Join(out, result.Page()))
	}
}

func (s screen) leaderboard(result *suite.Result) []string {
	b := result.Board
	mark := s.green
	heading := strings.TrimSpace("✓ " + string(result.Level))
	if result.Short != nil || len(b.Failures) > 0 {
		mark, heading = s.yellow, strings.Replace(heading, "✓", "~", 1)
	}
	var facts []string
	for _, fact := range b.Facts {
		facts = append(facts, oneLine(fact.Name), oneLine(fact.Text))
	}
	lines := slices.Concat([]string{mark(heading) + " " + s.bold(b.Title)}, indent("  ", s.facts(facts...)), []string{""})

	rows := [][]string{slices.Concat([]string{"#", "Competitor", b.Head[0], "95% interval"}, b.Head[1:])}
	for _, row := range b.Rows {
		rows = append(rows, slices.Concat([]string{row.Place(), oneLine(row.Name), row.Cells[0], row.Interval()}, row.Cells[1:]))
	}
	lines = append(lines, s.folded(rows, 4)...)

	const shown = 10
	for i, failure := range b.Failures[:min(len(b.Failures), shown)] {
		if i == 0 {
			lines = append(lines, "")
		}
		lines = append(lines, s.wrap(s.yellow(oneLine(failure.Name)+": "), oneLine(failure.Text))...)
	}
	if more := len(b.Failures) - shown; more > 0 {
		lines = append(lines, s.dim(fmt.Sprintf("and %d more", more)))
	}
	if len(b.Failures) > 0 {
		lines = append(lines, s.wrap("", b.Notes[len(b.Notes)-1])...)
	}
	return lines
}

// folded lays out rows under the first. On a narrow terminal, the cells from
// fold on go below their row, each after its heading.
func (s screen) folded(rows [][]string, fold int) []string {
	lines := table(rows)
	if !slices.ContainsFunc(lines, func(line string) bool { return s.fit(line) != line }) {
		lines[0] = s.dim(lines[0])
		return lines
	}
	var heads [][]string
	for _, row := range rows {
		heads = append(heads, row[:fold])
	}
	tops := table(heads)
	lines = []string{s.dim(tops[0])}
	for i, row := range rows[1:] {
		var rest []string
		for j := fold; j < len(row); j++ {
			rest = append(rest, strings.ToLower(rows[0][j])+" "+row[j])
		}
		lines = append(lines, tops[i+1])
		for _, line := range s.wrap("   ", strings.Join(rest, " · ")) {
			lines = append(lines, s.dim(line))
		}
	}
	return lines
}
