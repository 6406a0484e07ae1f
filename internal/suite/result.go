package suite

import (
	"encoding/json"
	"math"

	"lemon/messages"
	"lemon/scenarios/sim"
)

// The files that hold a spec and its results.
const (
	suiteName  = "suite.json"
	leagueName = "league.json"
	// writer tells our folders from upstream's.
	writer = "lemon-go"
)

var schemas = map[string]string{suiteName: "lemon_sim.suite.v1", leagueName: "lemon_sim.league.v1"}

// Unfinished is the level of a folder that lacks a game.
const Unfinished sim.Level = "unfinished"

// Result is a suite, a league or ratings.
type Result struct {
	Board Board
	// Level is, after a check, the lowest of any game.
	Level sim.Level
	// Short, if set, says why the result is not to be relied on.
	Short *messages.Error
	// Warnings are what a reader should know all the same.
	Warnings []string

	// files has the JSON of the whole first, and the pages last.
	files []file
	spec  *Spec
	games []*game
}

// Page returns the name of the result's HTML page.
func (r *Result) Page() string { return r.files[len(r.files)-1].name }

// MarshalJSON returns the result's JSON file, with its level and any error.
func (r *Result) MarshalJSON() ([]byte, error) {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(r.files[0].data, &fields)
	if err == nil && r.Level != "" {
		fields["level"], err = json.Marshal(r.Level)
	}
	if err == nil && r.Short != nil {
		fields["error"], err = json.Marshal(r.Short)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

func (s *Spec) indexName() string {
	if s.league {
		return leagueName
	}
	return suiteName
}

func (s *Spec) result(games []*game) (*Result, error) {
	r := &Result{spec: s, games: games}
	if !s.league {
		doc := s.suiteFile(games)
		r.Board = doc.board()
		return r, r.publish("leaderboard", document{suiteName, doc})
	}
	doc, records := s.leagueFile(games)
	r.Board = doc.board(records)
	documents := []document{{leagueName, doc}}
	for _, record := range records {
		documents = append(documents, document{record.Bundle + ".json", record})
	}
	return r, r.publish("league", documents...)
}

type document struct {
	name  string
	value any
}

// publish fills in the files: the documents, and the board as two pages.
func (r *Result) publish(page string, documents ...document) error {
	for _, d := range documents {
		data, err := sim.EncodeJSON(d.value)
		if err != nil {
			return err
		}
		r.files = append(r.files, file{d.name, data})
	}
	html, err := r.Board.html()
	r.files = append(r.files, file{page + ".md", r.Board.markdown()}, file{page + ".html", html})
	return err
}

func round(value float64, decimals int) float64 {
	return math.Round(value*math.Pow10(decimals)) / math.Pow10(decimals)
}

// plus adds usage, and keeps the cost to the six decimals of a bundle's.
func plus(sum, more sim.Tally) sim.Tally {
	if sum = sum.Plus(more); sum.CostUSD != nil {
		sum.CostUSD = new(round(*sum.CostUSD, 6))
	}
	return sum
}
