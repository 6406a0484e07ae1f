package sim_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lemon/messages"
	"lemon/scenarios/sim"
)

// race is the tests' game. Two seats take turns to run up to three steps, over a
// bump whose place is secret, or to hire a porter who carries them one.
type race struct {
	Goal   int    `json:"goal"`
	Bump   int    `json:"bump"`
	At     [2]int `json:"at"`
	Moves  int    `json:"moves"`
	Porter bool   `json:"porter"`
	Slips  int    `json:"slips"`
}

var racers = []string{"Ann", "Bob"}

func (w *race) next() (sim.Turn, bool) {
	turn := sim.Turn{Seat: racers[w.Moves%2]}
	if w.Porter {
		turn.Helper = "porter"
	}
	return turn, max(w.At[0], w.At[1]) < w.Goal
}

func (w *race) tools(turn sim.Turn) []sim.Tool {
	advance := func(steps int, log *sim.Log) string {
		w.At[w.Moves%2] += steps
		w.Moves, w.Porter = w.Moves+1, false
		log.Emit("ran", sim.Args{"seat": turn.Seat, "steps": steps, "bump": w.Bump})
		return "Done."
	}
	if w.Porter {
		return []sim.Tool{{Name: "carry", Ends: true, Do: func(_ sim.Args, log *sim.Log) (string, error) { return advance(1, log), nil }}}
	}
	return []sim.Tool{
		{Name: "run", Ends: true, Params: []sim.Param{{Name: "steps", Type: sim.Integer, Min: 1, Max: 3}},
			Do: func(args sim.Args, log *sim.Log) (string, error) {
				if w.At[w.Moves%2]+args.Int("steps") > w.Goal {
					return "", errors.New("that is past the goal")
				}
				return advance(args.Int("steps"), log), nil
			}},
		{Name: "hire", Ends: true, Do: func(_ sim.Args, log *sim.Log) (string, error) {
			w.Porter = true
			log.Emit("hired", sim.Args{"seat": turn.Seat})
			return "Hired.", nil
		}},
		{Name: "say", Params: []sim.Param{{Name: "text", Type: sim.String}},
			Do: func(args sim.Args, log *sim.Log) (string, error) {
				log.Emit("said", sim.Args{"seat": turn.Seat, "text": args.String("text")})
				return "Said.", nil
			}},
	}
}

func (w *race) step(sim.Turn) []sim.Call {
	if w.Porter {
		return sim.Move("carry", nil)
	}
	return sim.Move("run", sim.Args{"steps": 1})
}

func raceRules() sim.Rules[race] {
	return sim.Rules[race]{
		Info: sim.Info{
			Name: "race", Summary: "First to the goal", Rules: 1,
			Settings: []sim.Param{{Name: "goal", Type: sim.Integer, Min: 1, Max: 100_000, Default: 4}},
			Presets:  map[string]sim.Args{"long": {"goal": 40}},
			Metric:   sim.Metric{Key: []string{"ann", "at"}, Name: "ann.at", Direction: "maximize"},
		},
		Start: func(setup sim.Setup, log *sim.Log) (*race, error) {
			w := &race{Goal: setup.Settings.Int("goal"), Bump: sim.NewRand(setup.Seed, "bump", 0).IntN(1000)}
			log.Emit("started", sim.Args{"goal": w.Goal})
			return w, nil
		},
		Seats: func(*race) []string { return racers },
		Next:  (*race).next, Tools: (*race).tools, Fallback: (*race).step,
		View: func(w *race, _ sim.Turn) sim.View {
			return sim.View{System: "Race.", Sections: []sim.Section{{ID: "track", Title: "Track", Text: fmt.Sprintln(w.At)}}}
		},
		Rejected:   func(w *race, _ sim.Turn) { w.Slips++ },
		Strategies: []sim.Strategy[race]{{Name: "steady", Play: func(w *race, turn sim.Turn, _ *sim.Rand) []sim.Call { return w.step(turn) }}},
		Score:      func(w *race, _ sim.Setup) any { return sim.Args{"ann": sim.Args{"at": w.At[0]}, "slips": w.Slips} },
		Standings: func(w *race) (all []sim.Standing) {
			for i, seat := range racers {
				all = append(all, sim.Standing{Seat: seat, Won: w.At[i] == w.Goal, Value: float64(w.At[i])})
			}
			return all
		},
		Moment: func(w *race) string { return fmt.Sprint("Lap ", w.Moves/2+1) },
		Frame: func(w *race) sim.Frame {
			return sim.Frame{
				Charts: []sim.Chart{{Name: "Distance", Lines: map[string]float64{"Ann": float64(w.At[0]), "Bob": float64(w.At[1])}}},
				Tables: []sim.Table{
					{Name: "Track", Rows: [][]string{{fmt.Sprint(w.At[0]), fmt.Sprint(w.At[1])}}},
					{Name: "Left", Head: []string{"Seat", "Steps"}, Rows: [][]string{{"Ann", fmt.Sprint(w.Goal - w.At[0])}}},
				},
			}
		},
		Files: func(w *race, _ sim.Setup, _ []sim.Event) (map[string][]byte, error) {
			places, err := sim.EncodeJSON(w.At)
			return map[string][]byte{"more/places.json": places, "report.md": []byte("A race.\n")}, err
		},
		Check:    func(*race) error { return nil },
		Disguise: func(w *race, _ sim.Turn, _ *sim.Rand) { w.Bump++ },
	}
}

// newRace returns the game, after any changes to its rules.
func newRace(changes ...func(*sim.Rules[race])) *sim.Scenario {
	rules := raceRules()
	for _, change := range changes {
		change(&rules)
	}
	return sim.Define(rules)
}

// player is a model, each of whose decisions costs ten tokens and a quarter.
type player func(*sim.Decision) error

func (p player) Decide(_ context.Context, d *sim.Decision) error {
	d.Usage = sim.Usage{InputTokens: 10, CostUSD: new(0.25)}
	err := p(d)
	d.Transcript = struct {
		sim.Record
		Prompt string `json:"prompt"`
	}{d.Record(), d.Prompt()}
	return err
}

func call(d *sim.Decision, tool string, args sim.Args) sim.Result {
	encoded, _ := json.Marshal(args)
	return d.Call(tool, encoded)
}

// stepper notes each of its decisions, so that its prompts depend on its memory.
func stepper(d *sim.Decision) error {
	call(d, "memory_write_file", sim.Args{"path": "index.md", "content": fmt.Sprint("<decision ", d.Number, ">")})
	call(d, "run", sim.Args{"steps": 1})
	return nil
}

// opening plays its decisions in order, and then steps.
func opening(decisions ...player) player {
	return func(d *sim.Decision) error {
		if len(decisions) == 0 {
			return stepper(d)
		}
		first := decisions[0]
		decisions = decisions[1:]
		return first(d)
	}
}

// match has ann, or if that is nil a script, play against a script.
func match(out string, ann player) sim.Match {
	m := sim.Match{
		Setup: sim.Setup{ID: "race_7", Seed: 7, Settings: sim.Args{"goal": 4}}, Out: out,
		Seats: []sim.Seat{{ID: "Ann", Kind: sim.Scripted, Name: "steady"}, {ID: "Bob", Kind: sim.Scripted, Name: "steady"}},
	}
	if ann != nil {
		m.Seats[0] = sim.Seat{ID: "Ann", Kind: sim.Model, Name: "acme:swift", Player: ann}
	}
	return m
}

func resumed(m sim.Match) sim.Match {
	m.Resume = true
	return m
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fails requires an error with a code, and with some words in it.
func fails(t testing.TB, err error, code, words string) {
	t.Helper()
	if coded, _ := errors.AsType[*messages.Error](err); coded == nil || coded.Code != code || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v (%#v), want %s with %q", err, coded, code, words)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.3000s", part, text)
		}
	}
}

func newOut(t testing.TB) string { return filepath.Join(t.TempDir(), "out") }

func try(t testing.TB, m sim.Match) error {
	_, err := newRace().Play(t.Context(), m)
	return err
}

// play plays a match, requires its bundle to replay to the same outcome, and
// returns that.
func play(t testing.TB, s *sim.Scenario, m sim.Match) sim.Outcome {
	t.Helper()
	outcome, err := s.Play(t.Context(), m)
	check(t, err)
	report, err := sim.Verify(open(t, m.Out), sim.List{s})
	check(t, err)
	if d := sim.Compare(outcome, report.Outcome); d != nil || report.Level != sim.Replayed {
		t.Fatalf("the bundle is %s, and differs from the game in %+v", report.Level, d)
	}
	return outcome
}

// played returns the files of a game of ann's.
func played(t testing.TB, ann player) files {
	t.Helper()
	out := newOut(t)
	play(t, newRace(), match(out, ann))
	return read(t, out)
}

func open(t testing.TB, location string) *sim.Bundle {
	t.Helper()
	bundle, err := sim.Open(location, sim.DefaultLimit)
	check(t, err)
	return bundle
}

// files are the contents of a folder, by path.
type files map[string]string

func read(t testing.TB, dir string) files {
	t.Helper()
	all := files{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(data)
		return err
	}))
	return all
}

func (f files) write(t testing.TB, dir string) string {
	t.Helper()
	for name, data := range f {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600))
	}
	return dir
}

func (f files) mustEqual(t testing.TB, want files) {
	t.Helper()
	both := maps.Clone(f)
	maps.Copy(both, want)
	for name := range both {
		if f[name] != want[name] {
			t.Fatalf("%s is\n%.600s\nwant\n%.600s", name, f[name], want[name])
		}
	}
}

// kinds returns those of the events, with spaces between.
func (f files) kinds(t testing.TB) string {
	t.Helper()
	var kinds []string
	for line := range bytes.Lines([]byte(f["events.jsonl"])) {
		var event sim.Event
		check(t, json.Unmarshal(line, &event))
		kinds = append(kinds, event.Kind)
	}
	return strings.Join(kinds, " ")
}
