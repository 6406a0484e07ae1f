package scenarios_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lemon/internal/ai/aitest"
	"lemon/internal/config"
	"lemon/internal/keeper"
	"lemon/internal/players"
	"lemon/messages"
	"lemon/scenarios"
	"lemon/scenarios/sim"
)

func TestMain(m *testing.M) {
	keeper.Main()
	os.Exit(m.Run())
}

// each runs a test on every scenario in the list.
func each(t *testing.T, test func(*testing.T, *sim.Scenario)) {
	for _, scenario := range scenarios.All().Current() {
		t.Run(scenario.Name, func(t *testing.T) {
			t.Parallel()
			test(t, scenario)
		})
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// short returns the setup of a short game.
func short(t *testing.T, s *sim.Scenario, seed int64) sim.Setup {
	t.Helper()
	if s.Presets["ci"] != nil {
		return must(s.NewSetup(seed, "ci", nil))(t)
	}
	return must(s.NewSetup(seed, "", nil))(t)
}

func playTo(t *testing.T, s *sim.Scenario, seed int64, strategy, out string) sim.Outcome {
	t.Helper()
	match := sim.Match{Setup: short(t, s, seed), Out: out}
	for _, id := range must(s.Seats(match.Setup))(t) {
		match.Seats = append(match.Seats, sim.Seat{ID: id, Kind: sim.Scripted, Name: strategy})
	}
	return must(s.Play(t.Context(), match))(t)
}

func play(t *testing.T, s *sim.Scenario, seed int64, strategy string) (dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "bundle")
	playTo(t, s, seed, strategy, dir)
	return dir
}

func verify(location string) (sim.Report, error) {
	bundle, err := sim.Open(location, sim.DefaultLimit)
	if err != nil {
		return sim.Report{}, err
	}
	return sim.Verify(bundle, scenarios.All())
}

func replays(t *testing.T, location string) sim.Report {
	t.Helper()
	report := must(verify(location))(t)
	if report.Level != sim.Replayed || len(report.Gaps) > 0 {
		t.Fatalf("the bundle is %s, with the gaps %v", report.Level, report.Gaps)
	}
	return report
}

func contents(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	})
	return must(files, err)(t)
}

// forge replaces a file, and mends the hashes as a forger would.
func forge(t *testing.T, files map[string][]byte, name string, data []byte) (dir string) {
	t.Helper()
	dir, forged := t.TempDir(), maps.Clone(files)
	forged[name] = data
	for _, list := range []string{"hashes.json", "manifest.json"} {
		text := string(forged[list])
		old, now := fmt.Sprintf("%x", sha256.Sum256(files[name])), fmt.Sprintf("%x", sha256.Sum256(data))
		if list == "hashes.json" {
			old, now = fmt.Sprintf("%q: %q", name, old), fmt.Sprintf("%q: %q", name, now)
		}
		forged[list] = []byte(strings.ReplaceAll(text, old, now))
	}
	for name, data := range forged {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))(t)
		must(0, os.WriteFile(path, data, 0o600))(t)
	}
	return dir
}

func TestTheSameSeedGivesTheSameBytes(t *testing.T) {
	each(t, func(t *testing.T, s *sim.Scenario) {
		for _, strategy := range s.Strategies {
			first, second := contents(t, play(t, s, 7, strategy)), contents(t, play(t, s, 7, strategy))
			if !maps.EqualFunc(first, second, bytes.Equal) {
				t.Errorf("two games of %s differ", strategy)
			}
		}
		if bytes.Equal(contents(t, play(t, s, 7, sim.RandomStrategy))["events.jsonl"], contents(t, play(t, s, 8, sim.RandomStrategy))["events.jsonl"]) {
			t.Error("the seed changes nothing")
		}
	})
}

func TestPlayEndsKeepsItsInvariantsAndSecretsAndReplays(t *testing.T) {
	each(t, func(t *testing.T, s *sim.Scenario) {
		for _, strategy := range s.Strategies {
			for _, seed := range []int64{1, -5, 1 << 60} {
				if err := s.Audit(short(t, s, seed), strategy); err != nil {
					t.Errorf("%s, seed %d: %v", strategy, seed, err)
				}
				out := filepath.Join(t.TempDir(), "bundle.tar.gz")
				played := playTo(t, s, seed, strategy, out)
				if d := sim.Compare(played, replays(t, out).Outcome); d != nil {
					t.Errorf("%s, seed %d: the replay differs: %+v", strategy, seed, d)
				}
			}
		}
	})
}

func TestAnInconsistentEditIsCaught(t *testing.T) {
	digit := regexp.MustCompile(`\d`)
	edits := map[string]func(lines [][]byte, at int) [][]byte{
		"removed":  func(lines [][]byte, at int) [][]byte { return slices.Delete(lines, at, at+1) },
		"repeated": func(lines [][]byte, at int) [][]byte { return slices.Insert(lines, at, lines[at]) },
		"cut":      func(lines [][]byte, at int) [][]byte { return lines[:at] },
		"changed": func(lines [][]byte, at int) [][]byte {
			if found := digit.FindIndex(lines[at]); found != nil {
				lines[at] = slices.Clone(lines[at])
				lines[at][found[0]] = '1' + (lines[at][found[0]]-'0')%9
			}
			return lines
		},
	}
	each(t, func(t *testing.T, s *sim.Scenario) {
		files := contents(t, play(t, s, 7, s.Strategies[0]))
		replays(t, forge(t, files, "events.jsonl", files["events.jsonl"]))
		for _, name := range []string{"events.jsonl", "actions.jsonl"} {
			lines := slices.Collect(bytes.Lines(files[name]))
			for how, edit := range edits {
				for _, at := range []int{0, len(lines) / 2, len(lines) - 1} {
					_, err := verify(forge(t, files, name, bytes.Join(edit(slices.Clone(lines), at), nil)))
					if err == nil || messages.AsError(err).Code != sim.CodeMismatch || strings.Contains(err.Error(), "SHA-256") {
						t.Errorf("%s with line %d %s: %v", name, at+1, how, err)
					}
				}
			}
		}
		for _, name := range []string{"final_world.json", "scorecard.json"} {
			_, err := verify(forge(t, files, name, slices.Concat([]byte(`{"bonus": 999999,`), files[name][1:])))
			if err == nil || !strings.Contains(err.Error(), name+": bonus is recorded as 999999") {
				t.Errorf("%s with a field added: %v", name, err)
			}
		}
	})
}

// guess is a model that makes one of the moves that it is offered, by the schema.
func guess(request aitest.Request) aitest.Reply {
	var body struct {
		Tools []struct {
			Function struct {
				Name       string
				Parameters struct {
					Required   []string
					Properties map[string]struct {
						Type             string
						Enum             []string
						Minimum, Maximum float64
					}
				}
			}
		}
	}
	_ = json.Unmarshal(request.Body, &body)
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(request.Prompt()))
	rand := sim.NewRand(int64(hash.Sum64()), "guess", 0)
	_, offer, _ := strings.Cut(request.Prompt(), "End your turn by calling one of: ")
	offer, _, _ = strings.Cut(offer, ".")
	name, args := sim.Pick(rand, strings.Split(offer, ", ")), map[string]any{}
	for _, tool := range body.Tools {
		for _, param := range tool.Function.Parameters.Required {
			switch p := tool.Function.Parameters.Properties[param]; {
			case tool.Function.Name != name:
			case p.Enum != nil:
				args[param] = sim.Pick(rand, p.Enum)
			case p.Type == "string":
				args[param] = "</script> hello"
			case p.Type == "boolean":
				args[param] = true
			default:
				args[param] = p.Minimum + float64(rand.IntN(int(min(p.Maximum-p.Minimum, 20))+1))
			}
		}
	}
	return aitest.Call(name, args)
}

func TestAModelsGameReplaysWithTheServerGone(t *testing.T) {
	each(t, func(t *testing.T, s *sim.Scenario) {
		const key = "key-that-must-stay-secret"
		server, home := aitest.Start(guess), t.TempDir()
		defer server.Close()
		settings := fmt.Appendf(nil, "[providers.mock]\nbase_url = %q\napi_key = %q\n", server.URL, key)
		must(0, os.WriteFile(filepath.Join(home, "config.toml"), settings, 0o600))(t)
		host := &players.Host{Config: must(config.Load(home, nil))(t), Dir: home}

		match := sim.Match{Setup: short(t, s, 3), Out: filepath.Join(home, "bundle")}
		specs := make([]players.Spec, len(must(s.Seats(match.Setup))(t)))
		specs[0].Model = "mock:guess"
		seats, done, err := host.Seat(t.Context(), s, match.Setup, specs)
		match.Seats = must(seats, err)(t)
		played := must(s.Play(t.Context(), match))(t)
		done("completed")
		server.Close()

		report := replays(t, match.Out)
		if used := report.Usage; used.Decisions == 0 || used.InputTokens != 10*len(server.Requests()) || used.CostUSD != nil || report.Metric != played.Metric {
			t.Errorf("after %d requests the usage is %+v, and the metric %v, not %v", len(server.Requests()), used, report.Metric, played.Metric)
		}
		for name, data := range contents(t, match.Out) {
			for _, private := range []string{key, home, server.URL} {
				if bytes.Contains(data, []byte(private)) {
					t.Errorf("%s holds %s", name, private)
				}
			}
		}
	})
}

// The bundles in testdata were written by the release that brought their rules.
// They are never written again: one that fails means that released rules changed.
func TestReleasedBundlesStillReplay(t *testing.T) {
	for _, s := range scenarios.All() {
		for _, strategy := range s.Strategies {
			path := filepath.Join("testdata", fmt.Sprintf("%s.%d.%s.tar.gz", s.Name, s.Rules, strategy))
			if _, err := os.Stat(path); err != nil && os.Getenv("LEMON_NEW_RULES") == "" {
				t.Errorf("%s is missing; write it with LEMON_NEW_RULES=1 go test ./scenarios", path)
			} else if err != nil {
				playTo(t, s, 11, strategy, path)
			}
		}
	}
	for _, path := range must(filepath.Glob("testdata/*.tar.gz"))(t) {
		t.Run(filepath.Base(path), func(t *testing.T) { replays(t, path) })
	}
}
