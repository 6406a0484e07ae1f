package suite

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"lemon/messages"
	"lemon/scenarios/sim"
)

const (
	maxIndexBytes     = 256 << 20
	codeNotReplayable = "not_replayable"
)

// Checker replays the bundles of folders. It needs no player and no network.
type Checker struct {
	Scenarios sim.List
	// BundleBytes bounds each bundle.
	BundleBytes int64
}

// Holds reports whether a path is a suite or a league, or the JSON file of one.
// A bundle is neither, whatever has been put in it.
func Holds(path string) bool { return !isBundle(path) && indexIn(folderOf(path)) != "" }

func folderOf(path string) string {
	if schemas[filepath.Base(path)] != "" {
		return filepath.Dir(path)
	}
	return path
}

func indexIn(dir string) string {
	for _, name := range []string{suiteName, leagueName} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return name
		}
	}
	return ""
}

// index is what is taken from suite.json or league.json. The rest is recomputed.
type index struct {
	Schema string `json:"schema_version"`
	Writer string `json:"writer"`
	Spec   *Spec  `json:"spec"`
	Runs   []struct {
		Dir string `json:"artifact_dir"`
	} `json:"runs"`
	Failures []stoppage `json:"failures"`

	data []byte
}

func readIndex(dir, name string) (x index, err error) {
	if x.data, err = readInside(dir, name); err != nil {
		return x, err
	}
	err = json.Unmarshal(x.data, &x)
	switch want := schemas[name]; {
	case x.Schema != want && strings.HasPrefix(x.Schema, strings.TrimSuffix(want, "1")):
		return x, messages.Errorf(sim.CodeTooNew, "%s has the schema %.60q, and this release reads %q; upgrade Lemon", name, x.Schema, want)
	case err != nil:
		return x, invalidf("%s is cut or edited, and cannot be read: %v", name, err)
	case x.Schema != want:
		return x, invalidf("%s has the schema %.60q, which is not %q", name, x.Schema, want)
	case x.Spec == nil || name == leagueName && x.Writer == "":
		return x, invalidf("%s does not say what was played, and so cannot be checked", name)
	}
	x.Spec.league, x.Spec.upstream = name == leagueName, x.Writer == ""
	return x, nil
}

func readInside(dir, name string) ([]byte, error) {
	path := filepath.Join(dir, filepath.FromSlash(name))
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, invalidf("%s is not a plain file, and may lead out of %s", name, dir)
	}
	data, err := readFile(path, maxIndexBytes)
	if err != nil {
		return nil, invalidf("%v", err)
	}
	return data, nil
}

// Verify replays every game of a suite or a league, recomputes the results, and
// requires them to be those recorded. It writes nothing. A folder that agrees
// with itself, but has a game that is unfinished or cannot be replayed, is Short.
func (c Checker) Verify(ctx context.Context, dir string) (*Result, error) {
	dir = folderOf(dir)
	name := cmp.Or(indexIn(dir), suiteName)
	x, err := readIndex(dir, name)
	if err != nil {
		return nil, err
	}
	games, err := c.plan(x.Spec)
	if err != nil {
		return nil, within(name, err)
	}
	if err := x.accountFor(dir, games); err != nil {
		return nil, err
	}
	finished := slices.DeleteFunc(slices.Clone(games), func(g *game) bool { return g.failure != "" })
	// Each bundle is in memory while it is checked.
	if err := each(ctx, min(runtime.GOMAXPROCS(0), 4), finished, func(g *game) error { return c.replay(dir, x.Spec, g) }); err != nil {
		return nil, err
	}
	result, err := x.Spec.result(games)
	if err != nil {
		return nil, err
	}
	if x.Spec.upstream {
		err = agreesWithUpstream(x, games)
	} else {
		err = result.agrees(dir)
	}
	if err != nil {
		return nil, err
	}
	result.judge(finished)
	return result, nil
}

// plan returns the games of a recorded spec, under the rules that it names.
func (c Checker) plan(s *Spec) ([]*game, error) {
	scenario, err := c.Scenarios.Find(s.Scenario)
	if err != nil {
		return nil, invalidf("%v", err)
	}
	if s.Rules > scenario.Rules {
		return nil, messages.Errorf(sim.CodeTooNew, "it has version %d of the rules of %s, and this release has %d; upgrade Lemon", s.Rules, s.Scenario, scenario.Rules)
	}
	for _, old := range c.Scenarios {
		if old.Name == s.Scenario && old.Rules == s.Rules {
			scenario = old
		}
	}
	for i, competitor := range s.Competitors {
		// Upstream records the whole command, which our pages must not repeat.
		if s.upstream {
			s.Competitors[i].player.Command = competitor.Program
		}
	}
	var games []*game
	if err = s.settle(scenario, *cmp.Or(s.Preset, new(""))); err == nil {
		games, err = s.games()
	}
	if err != nil {
		return nil, invalidf("%v", err)
	}
	return games, nil
}

// accountFor requires the spec, the lists of runs and failures, and the folder to
// have the same games. It leaves a failure only on those that record one.
func (x index) accountFor(dir string, games []*game) error {
	name := x.Spec.indexName()
	listed, failures, planned := map[string]bool{}, map[string]stoppage{}, map[string]bool{}
	for _, run := range x.Runs {
		if listed[run.Dir] = true; !fs.ValidPath(run.Dir) {
			return invalidf("%s lists the path %.200q, which leaves the folder", name, run.Dir)
		}
	}
	for _, stop := range x.Failures {
		failures[stop.Dir] = stop
	}
	for _, g := range games {
		planned[g.dir], g.failure, g.culprit = true, failures[g.dir].Error, failures[g.dir].Culprit
		switch err := g.staysInside(dir); {
		case err != nil:
			return err
		case !x.Spec.league && !listed[g.dir]:
			return mismatchf("%s omits the seed %d of %q, whose run is %s", name, g.setup.Seed, g.seats[0].ID, g.dir)
		case g.failure == "" && !g.isThere(dir):
			return mismatchf("%s counts the seed %d, but there is no bundle in %s", name, g.setup.Seed, g.dir)
		case g.failure != "" && g.isThere(dir) && !x.Spec.upstream:
			return mismatchf("%s omits the result of the seed %d, which is in %s; if it was killed, carry on with --resume", name, g.setup.Seed, g.dir)
		}
	}
	for _, pattern := range []string{"runs/*/*/manifest.json", "games/*/manifest.json"} {
		found, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
		for _, manifest := range found {
			if bundle := strings.TrimSuffix(manifest, "/manifest.json"); !planned[bundle] {
				return mismatchf("%s omits the game in %.200q", name, bundle)
			}
		}
	}
	return nil
}

// agrees compares the result's files with those in the folder. A page that
// differs is only a warning, as another release may have drawn it.
func (r *Result) agrees(dir string) error {
	for _, f := range r.files {
		recorded, err := readInside(dir, f.name)
		switch {
		case !strings.HasSuffix(f.name, ".json"):
			if err == nil && !bytes.Equal(recorded, f.data) {
				r.Warnings = append(r.Warnings, f.name+" is not the page of these results; it was edited, or is from another release")
			}
		case err != nil:
			return err
		default:
			if d := sim.Compare(json.RawMessage(recorded), json.RawMessage(f.data)); d != nil {
				return d.Mismatch(f.name)
			}
		}
	}
	return nil
}

// agreesWithUpstream allows for what upstream does otherwise: it ranks by the mean
// alone, cuts numbers short, and has fewer fields.
func agreesWithUpstream(x index, games []*game) error {
	s := x.Spec
	f, ids := s.suiteFile(games), s.ids()
	slices.SortFunc(f.Rankings, func(a, b ranking) int {
		return cmp.Or(s.better(b.Mean, a.Mean), slices.Index(ids, a.Competitor)-slices.Index(ids, b.Competitor))
	})
	for i := range f.Rankings {
		f.Rankings[i].Rank = i + 1
	}
	var recorded, replayed any
	data, err := json.Marshal(f)
	if err := cmp.Or(err, json.Unmarshal(x.data, &recorded), json.Unmarshal(data, &replayed)); err != nil {
		return err
	}
	if d := sim.Compare(rounded(recorded), rounded(replayed), "spec", "latency_ms", "rejections", "fallback_moves"); d != nil {
		return d.Mismatch(suiteName)
	}
	return nil
}

func rounded(value any) any {
	switch value := value.(type) {
	case float64:
		return round(value, 8)
	case []any:
		for i, item := range value {
			value[i] = rounded(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = rounded(item)
		}
	}
	return value
}

// judge sets the level, and says what keeps it below replayed.
func (r *Result) judge(finished []*game) {
	r.Level = sim.Replayed
	gaps := 0
	for _, g := range finished {
		if gaps += len(g.report.Gaps); g.report.Level != sim.Replayed && r.Level != sim.Hashed {
			r.Level, r.Short = g.report.Level, messages.Errorf(codeNotReplayable, "%s is only %s, and cannot be re-executed: %s", g.dir, g.report.Level, g.report.Why)
		}
	}
	if gaps > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("gaps repaired in upstream's logs: %d; `lemon sim replay` lists those of a bundle", gaps))
	}
	if r.Short == nil && len(finished) < len(r.games) {
		r.Level, r.Short = Unfinished, messages.Errorf(sim.CodePaused, "only %d of %d games are finished; play the rest with --resume", len(finished), len(r.games))
	}
}
