package players_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"lemon/internal/ai/aitest"
	"lemon/internal/config"
	"lemon/internal/keeper"
	"lemon/internal/players"
	"lemon/messages"
	"lemon/scenarios/sim"
)

const apiKey = "sk-not-for-the-record"

// TestMain lets the test binary also play a keeper, and a Lemon to be killed.
func TestMain(m *testing.M) {
	keeper.Main()
	if len(os.Args) > 1 && os.Args[1] == "play" {
		panic(playUntilKilled(os.Args[2], os.Args[3], os.Args[4]))
	}
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %s", part, text)
		}
	}
}

func wantError(t *testing.T, err error, code string, parts ...string) {
	t.Helper()
	if coded, is := errors.AsType[*messages.Error](err); !is || coded.Code != code {
		t.Fatalf("the error is %v, want one with the code %s", err, code)
	}
	holds(t, err.Error(), parts...)
}

func eventually(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// steps is a game of one seat, which takes a step on each of max_days turns. With
// the setting porter, every second one is a helper's.
func steps() *sim.Scenario {
	type world struct {
		Days, Day, Sum int
		Porter         bool
	}
	step := func(size int) []sim.Call { return sim.Move("step", sim.Args{"size": size}) }
	return sim.Define(sim.Rules[world]{
		Info: sim.Info{
			Name: "steps", Rules: 1, Metric: sim.Metric{Key: []string{"sum"}, Name: "sum", Direction: "maximize"},
			Settings: []sim.Param{{Name: "max_days", Type: sim.Integer, Default: 1}, {Name: "porter", Type: sim.Boolean, Default: false}},
			Presets:  map[string]sim.Args{"carried": {"max_days": 3, "porter": true}},
		},
		Start: func(setup sim.Setup, _ *sim.Log) (*world, error) {
			return &world{Days: setup.Settings.Int("max_days"), Porter: setup.Settings.Bool("porter")}, nil
		},
		Seats: func(*world) []string { return []string{"walker"} },
		Next: func(w *world) (sim.Turn, bool) {
			turn := sim.Turn{Seat: "walker", Rounds: 3}
			if w.Porter && w.Day%2 == 1 {
				turn.Helper = "porter"
			}
			return turn, w.Day < w.Days
		},
		Tools: func(w *world, _ sim.Turn) []sim.Tool {
			return []sim.Tool{
				{Name: "look", Doc: "Look ahead.", Do: func(sim.Args, *sim.Log) (string, error) { return "A road.", nil }},
				{Name: "step", Ends: true, Params: []sim.Param{{Name: "size", Type: sim.Integer, Max: 9}}, Do: func(args sim.Args, log *sim.Log) (string, error) {
					w.Day, w.Sum = w.Day+1, w.Sum+args.Int("size")
					log.Emit("stepped", args)
					return "Done.", nil
				}},
			}
		},
		View: func(w *world, _ sim.Turn) sim.View {
			return sim.View{System: "Walk far.", Sections: []sim.Section{{ID: "day", Title: "Day", Text: fmt.Sprintf("Day %d.\n", w.Day+1)}}}
		},
		Fallback: func(*world, sim.Turn) []sim.Call { return step(0) },
		Strategies: []sim.Strategy[world]{{Name: "steady", Play: func(*world, sim.Turn, *sim.Rand) []sim.Call {
			return append(sim.Move("look", nil), step(1)...)
		}}},
		Strikes:   1,
		Score:     func(w *world, _ sim.Setup) any { return sim.Args{"sum": w.Sum} },
		Standings: func(w *world) []sim.Standing { return []sim.Standing{{Seat: "walker", Value: float64(w.Sum)}} },
		Moment:    func(w *world) string { return fmt.Sprint(w.Day) },
		Frame:     func(*world) sim.Frame { return sim.Frame{} },
		Check:     func(*world) error { return nil },
	})
}

// table is a host, and a game for it.
type table struct {
	*players.Host
	t        *testing.T
	server   *aitest.Server
	scenario *sim.Scenario
	match    sim.Match
	notices  string
}

// newTable plays steps. The model mock:paid costs a dollar for each of aitest's
// replies, and mock:plain has no price. retry is added to [runtime.retry].
func newTable(t *testing.T, days int, answer func(aitest.Request) aitest.Reply, retry ...string) *table {
	g := &table{t: t, server: aitest.Start(answer), scenario: steps()}
	t.Cleanup(g.server.Close)
	dir := t.TempDir()
	g.Host = &players.Host{Dir: dir, Notice: func(text string) { g.notices += text + "\n" }}
	g.write("config.toml", fmt.Sprintf(`
[providers.mock]
base_url = %q
[prices."mock:paid"]
input = 50_000
output = 100_000
[runtime.retry]
base_delay_ms = 0
%s`, g.server.URL, strings.Join(retry, "\n")))
	g.Config = loadConfig(dir)
	g.match = sim.Match{Setup: must(g.scenario.NewSetup(7, "", sim.Args{"max_days": days})), Out: filepath.Join(dir, "bundle"), Resume: true}
	return g
}

func loadConfig(dir string) *config.User {
	return must(config.Load(dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "MOCK_API_KEY=" + apiKey}))
}

func (g *table) write(name, text string) {
	if err := os.WriteFile(filepath.Join(g.Dir, name), []byte(text), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// read returns "" for a file that is not there.
func (g *table) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(g.Dir, name))
	return string(data)
}

// play also verifies the bundle of a game that ends.
func (g *table) play(specs ...players.Spec) (outcome sim.Outcome, err error) {
	var done func(string)
	if g.match.Seats, done, err = g.Seat(g.t.Context(), g.scenario, g.match.Setup, specs); err != nil {
		return outcome, err
	}
	defer done("completed")
	if outcome, err = g.scenario.Play(g.t.Context(), g.match); err == nil {
		_, err = sim.Verify(must(sim.Open(g.match.Out, sim.DefaultLimit)), sim.List{g.scenario})
	}
	return outcome, err
}

// bundle returns the text of each of the bundle's files.
func (g *table) bundle() map[string]string {
	files := map[string]string{}
	for _, name := range must(fs.Glob(os.DirFS(g.match.Out), "*.*")) {
		files[name] = g.read(filepath.Join("bundle", name))
	}
	return files
}
