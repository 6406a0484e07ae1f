package sim_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lemon/messages"
	"lemon/scenarios/sim"
)

// with returns a copy in which a file's first old has become now.
func (f files) with(name, old, now string) files {
	if !strings.Contains(f[name], old) {
		panic(name + " has no " + old)
	}
	edited := maps.Clone(f)
	edited[name] = strings.Replace(f[name], old, now, 1)
	return edited
}

func (f files) without(name string) files {
	edited := maps.Clone(f)
	delete(edited, name)
	return edited
}

// rehashed returns a copy whose hashes are mended, as a forger would.
func (f files) rehashed() files {
	forged, hashes := maps.Clone(f), map[string]string{}
	for name, data := range f.without("manifest.json").without("hashes.json") {
		hashes[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(data)))
	}
	list, _ := json.Marshal(sim.Args{"schema_version": "lemon_sim.hashes.v1", "files": hashes})
	forged["hashes.json"] = string(list)
	for key, name := range map[string]string{"events": "events.jsonl", "scorecard": "scorecard.json", "usage": "usage.json"} {
		if manifest, kept := forged["manifest.json"]; kept {
			forged["manifest.json"] = regexp.MustCompile(`("`+key+`_sha256": ")\w*`).ReplaceAllString(manifest, "${1}"+hashes[name])
		}
	}
	return forged
}

func (f files) verify(t testing.TB, scenarios ...*sim.Scenario) (sim.Report, error) {
	t.Helper()
	bundle, err := sim.Open(f.write(t, t.TempDir()), sim.DefaultLimit)
	if err != nil {
		return sim.Report{}, err
	}
	return sim.Verify(bundle, scenarios)
}

// refused requires one of the errors of a bad bundle, and no crash of the rules.
func refused(t *testing.T, err error) {
	t.Helper()
	if err == nil || !slices.Contains([]string{sim.CodeInvalid, sim.CodeMismatch, sim.CodeTooNew}, messages.AsError(err).Code) || strings.Contains(err.Error(), "cannot follow") {
		t.Fatalf("the error is %v", err)
	}
}

func TestVerifyNamesEachEdit(t *testing.T) {
	const mismatch, invalid, tooNew = sim.CodeMismatch, sim.CodeInvalid, sim.CodeTooNew
	b, scripted := played(t, stepper), played(t, nil)
	richer := b.with("scorecard.json", `"at": 4`, `"at": 999999`)
	last := func(name string) string {
		return slices.Collect(strings.Lines(b[name]))[strings.Count(b[name], "\n")-1]
	}
	for name, c := range map[string]struct {
		edited     files
		code, want string
	}{
		"scorecard":               {richer, mismatch, "scorecard.json: ann.at is recorded as 999999, but the replay gives 4"},
		"world and scorecard":     {richer.with("final_world.json", "4,\n    3", "999999,\n    3"), mismatch, "final_world.json: at[0] is recorded as 999999, but the replay gives 4"},
		"events not JSON":         {b.with("events.jsonl", b["events.jsonl"], "rubbish"), mismatch, `event 0 is recorded as invalid JSON "rubbish"`},
		"an event":                {b.with("events.jsonl", `"Bob","steps":1`, `"Bob","steps":2`), mismatch, "event 2: payload.steps is recorded as 2, but the replay gives 1"},
		"an event less":           {b.with("events.jsonl", last("events.jsonl"), ""), mismatch, "event 7 is recorded as nothing"},
		"a call":                  {b.with("actions.jsonl", `"steps":1`, `"steps":9`), mismatch, `event 1: kind is recorded as "ran", but the replay gives "action_rejected"`},
		"a decision more":         {b.with("actions.jsonl", last("actions.jsonl"), last("actions.jsonl")+last("actions.jsonl")), mismatch, "actions.jsonl, line 8"},
		"stopped early":           {b.with("actions.jsonl", last("actions.jsonl"), "").with("events.jsonl", last("events.jsonl"), ""), mismatch, "ends after 6 decisions, but the game goes on with Ann"},
		"actions not JSON":        {b.with("actions.jsonl", "{", "["), invalid, "actions.jsonl, line 1 cannot be read"},
		"usage":                   {b.with("usage.json", `"cost_usd": 1`, `"cost_usd": 0`), mismatch, "usage.json: totals.cost_usd is recorded as 0"},
		"a scenario's file":       {b.with("more/places.json", "3", "0"), mismatch, "more/places.json: [1] is recorded as 0"},
		"no world":                {b.without("final_world.json"), invalid, "no final_world.json"},
		"no transcripts":          {b.without("transcripts.jsonl"), mismatch, "nothing of decision 1, which a model made"},
		"a model called a script": {b.with("config.json", `"model"`, `"scripted"`).with("config.json", "acme:swift", "steady").with("usage.json", b["usage.json"], scripted["usage.json"]), mismatch, "Ann is scripted, but decision 1 is not"},
		"an unknown strategy":     {scripted.with("config.json", `"steady"`, `"acme:swift"`), invalid, `no strategy "acme:swift"`},
		"another strategy":        {scripted.with("config.json", `"steady"`, `"random"`), mismatch, "Ann plays random, but decision"},
		"a blank record":          {b.with("transcripts.jsonl", `"record"`, `"gone"`), mismatch, "nothing of decision 1"},
		"another's record":        {b.with("transcripts.jsonl", "acme:swift", "acme:slow"), mismatch, `decision 1 from "acme:slow"`},
		"a record of other calls": {b.with("transcripts.jsonl", `{\"steps\":1}`, `{\"steps\":2}`), mismatch, `decision 1 lacks the call {"name":"run"`},
		"a negative cost":         {b.with("actions.jsonl", `"cost_usd":0.25`, `"cost_usd":-0.25`), invalid, "line 1 has a usage that is negative"},
		"negative tokens":         {b.with("actions.jsonl", `"input_tokens":10`, `"input_tokens":-10`), invalid, "line 1 has a usage that is negative"},
		"a cost that overflows":   {b.with("actions.jsonl", `"cost_usd":0.25`, `"cost_usd":1e308`), invalid, "beyond belief"},
		"an unknown player":       {b.with("config.json", `"model"`, `"oracle"`), invalid, `no player of the kind "oracle"`},
		"both seeds":              {b.with("config.json", `"seed": 7`, `"seed": 8`).with("manifest.json", `"seed": 7`, `"seed": 8`), mismatch, "event 1: payload.bump"},
		"a setting":               {b.with("config.json", `"goal": 4`, `"goal": -4`), invalid, "goal must be"},
		"a seat":                  {b.with("config.json", `"Bob"`, `"Cy"`), mismatch, "the seats should be [Ann Bob]"},
		"newer config":            {b.with("config.json", "config.v1", "config.v2"), tooNew, "upgrade Lemon"},
		"newer rules":             {b.with("config.json", `"rules_version": 1`, `"rules_version": 2`), tooNew, "version 2 of the rules of race"},
		"no such rules":           {b.with("config.json", `"rules_version": 1`, `"rules_version": 0`), invalid, "never had rules of version 0"},
		"unknown scenario":        {richer.with("manifest.json", `"race"`, `"chess"`), invalid, `no scenario "chess"`},
		"no manifest":             {richer.without("manifest.json"), invalid, "no manifest.json"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.edited.rehashed().verify(t, newRace())
			fails(t, err, c.code, c.want)
			_, err = c.edited.verify(t, newRace())
			if refused(t, err); !regexp.MustCompile("was cut or edited|is missing|no manifest").MatchString(err.Error()) {
				t.Errorf("with the old hashes: %v", err)
			}
		})
	}
	for name, c := range map[string]struct {
		edited     files
		code, want string
	}{
		"seed":           {b.with("manifest.json", `"seed": 7`, `"seed": 8`), mismatch, "sim.seed is recorded as 8"},
		"no seed":        {b.with("manifest.json", `"seed": 7`, `"seed": null`), mismatch, "sim.seed is recorded as null"},
		"agent":          {b.with("manifest.json", `"agent": null`, `"agent": {"id": "best"}`), mismatch, "manifest.json: agent is recorded as"},
		"ruleset hash":   {b.with("manifest.json", `"ruleset_hash": "`, `"ruleset_hash": "0`), mismatch, "sim.ruleset_hash"},
		"prompt hash":    {b.with("manifest.json", `"integrity": {`, `"integrity": {"prompt_sha256": "0",`), mismatch, "integrity.prompt_sha256"},
		"events hash":    {b.with("manifest.json", `"events_sha256": "`, `"events_sha256": "0`), mismatch, "integrity.events_sha256"},
		"cut manifest":   {b.with("manifest.json", "\n}\n", ""), invalid, "manifest.json cannot be read"},
		"newer manifest": {b.with("manifest.json", "run.v1", "run.v2").with("manifest.json", `"seed": 7`, `"seed": [7]`), tooNew, "upgrade Lemon"},
		"other manifest": {b.with("manifest.json", "lemon_sim.run", "lime"), invalid, `the schema "lime.v1"`},
		"newer hashes":   {b.with("hashes.json", "hashes.v1", "hashes.v2"), tooNew, "upgrade Lemon"},
		"no hashes":      {b.without("hashes.json"), invalid, "no hashes.json"},
		"a path outside": {b.with("hashes.json", `"report.md"`, `"../report.md"`), invalid, "leaves the bundle"},
		"unlisted file":  {b.with("extra", "", "new"), mismatch, `"extra" is in the bundle, but hashes.json does not list it`},
		"the page":       {b.with("replay.html", "Result", "Triumph"), mismatch, "replay.html was cut or edited"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.edited.verify(t, newRace())
			fails(t, err, c.code, c.want)
		})
	}
}

func TestVerifyComparesValuesAndOnlyHashesPictures(t *testing.T) {
	other := played(t, stepper).with("scorecard.json", `"at": 4`, `"at":0.4e1`).with("replay.json", "Lap", "Round").with("replay.html", "Result", "Score")
	if report, err := other.rehashed().verify(t, newRace()); err != nil || report.Level != sim.Replayed || report.Metric != 4 {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestAPlayersImpossibleUsageIsRecordedAsUnknown(t *testing.T) {
	outcome := play(t, newRace(), match(newOut(t), func(d *sim.Decision) error {
		d.Usage.InputTokens = -1
		return stepper(d)
	}))
	if outcome.Usage.Usage != (sim.Usage{}) {
		t.Errorf("%+v", outcome.Usage)
	}
}

func TestLargeSeedsAreToldApart(t *testing.T) {
	m := match(newOut(t), nil)
	m.Setup.Seed = 1 << 60
	play(t, newRace(), m)
	_, err := read(t, m.Out).with("manifest.json", fmt.Sprint(1<<60), fmt.Sprint(1<<60+1)).verify(t, newRace())
	fails(t, err, sim.CodeMismatch, "sim.seed")
	m.Setup.Seed++
	fails(t, try(t, resumed(m)), messages.CodeUsage, "another game, whose seed")
}

func TestOldRulesReplayTheirOwnBundles(t *testing.T) {
	newer := newRace(func(r *sim.Rules[race]) {
		r.Rules = 2
		r.Start = func(sim.Setup, *sim.Log) (*race, error) { return &race{Goal: 2}, nil }
	})
	list, out := sim.List{newer, newRace()}, newOut(t)
	if found, err := list.Find("race"); found != newer || len(list.Current()) != 1 {
		t.Fatalf("the current rules are %+v, %v", found, err)
	}
	play(t, newer, match(out, nil))
	for metric, bundle := range map[float64]files{4: played(t, nil), 2: read(t, out)} {
		if report, err := bundle.verify(t, list...); err != nil || report.Metric != metric {
			t.Errorf("the metric is %v, not %v: %v", report.Metric, metric, err)
		}
	}
	_, err := played(t, nil).with("config.json", `"rules_version": 1`, `"rules_version": 2`).rehashed().verify(t, list...)
	fails(t, err, sim.CodeMismatch, "event 0")
}

func TestRulesThatCrashOnlyFailTheBundle(t *testing.T) {
	_, err := played(t, nil).verify(t, newRace(func(r *sim.Rules[race]) {
		r.Tools = func(*race, sim.Turn) []sim.Tool { panic("no tools") }
	}))
	fails(t, err, sim.CodeMismatch, "cannot follow the bundle: no tools")
}

func TestLevelsOfUpstreamsBundles(t *testing.T) {
	theirs := played(t, nil).with("manifest.json", `"writer": "lemon-go"`, `"elixir": "1.19"`)
	score := sim.Args{"ann": sim.Args{"at": 4}, "slips": 0}
	reading := func(score any, rerun sim.Rerun, err error) *sim.Scenario {
		return newRace(func(r *sim.Rules[race]) {
			r.Upstream = &sim.Upstream{
				Version: "1", Files: []string{"report.md"},
				Score:  func(*sim.Bundle) (any, error) { return score, nil },
				Replay: func(*sim.Bundle, int) (sim.Rerun, error) { return rerun, err },
			}
		})
	}
	lost := &sim.Incomplete{Why: "its log is lost"}
	replaying := reading(score, sim.Rerun{Seed: 7, Scorecard: score, Gaps: []sim.Gap{{Event: 3}}}, nil)
	if report, err := theirs.verify(t, newRace()); err == nil {
		t.Errorf("a bundle of a scenario that upstream does not write is %s", report.Level)
	}
	unscored := newRace(func(r *sim.Rules[race]) { r.Upstream = &sim.Upstream{Version: "1"} })
	for level, s := range map[sim.Level]*sim.Scenario{sim.Hashed: unscored, sim.Scored: reading(score, sim.Rerun{}, lost), sim.Replayed: replaying} {
		report, err := theirs.verify(t, s)
		if replayed := level == sim.Replayed; err != nil || report.Level != level || !report.Upstream || (report.Why == "") != replayed || (len(report.Gaps) == 1) != replayed {
			t.Errorf("want %s, got %+v, %v", level, report, err)
		}
	}
	richer := theirs.with("scorecard.json", `"at": 4`, `"at": 9`).rehashed()
	for want, c := range map[string]struct {
		bundle files
		rules  *sim.Scenario
	}{
		"but final_world.json gives 4": {richer, reading(score, sim.Rerun{}, lost)},
		"but the replay gives 4":       {richer, replaying},
		"sim.seed is recorded as 8":    {theirs.with("manifest.json", `"seed": 7`, `"seed": 8`), replaying},
		`names the agent "acme:best"`:  {theirs.with("manifest.json", `"agent": null`, `"agent": {"provider": "acme", "id": "best"}`), replaying},
		"usage that is negative":       {theirs.with("usage.json", `"cost_usd": 0`, `"cost_usd": -5`).rehashed(), replaying},
		"the actors add up to 0":       {theirs.with("usage.json", `"input_tokens": 0`, `"input_tokens": 9`).rehashed(), replaying},
		`has version "2"`:              {theirs.with("manifest.json", `"version": "1"`, `"version": "2"`), replaying},
		"no report.md":                 {theirs.without("report.md").rehashed(), replaying},
		"event 5 differs":              {theirs, reading(score, sim.Rerun{}, errors.New("event 5 differs"))},
	} {
		_, err := c.bundle.verify(t, c.rules)
		holds(t, fmt.Sprint(err), want)
	}
}

func TestWorldAfter(t *testing.T) {
	bundle, list := open(t, played(t, nil).write(t, t.TempDir())), sim.List{newRace()}
	for event, want := range [][2]int{{0, 0}, {1, 0}, {1, 1}, {2, 1}, {2, 2}, {3, 2}, {3, 3}, {4, 3}} {
		report, err := sim.WorldAfter(bundle, list, event)
		var w race
		if check(t, errors.Join(err, json.Unmarshal(report.World, &w))); w.At != want {
			t.Errorf("after event %d the world is %+v", event, w)
		}
	}
	for _, event := range []int{-1, 8} {
		_, err := sim.WorldAfter(bundle, list, event)
		fails(t, err, messages.CodeUsage, "the bundle has 0 to 7")
	}
}

// FuzzVerify splices text into a file, and mends the hashes. Whatever passes must
// still have the result that its calls give.
func FuzzVerify(f *testing.F) {
	bundle := played(f, opening(calling("hire", nil, nil), failing(sim.ErrDeclined), failing(nil), failing(sim.ErrTimeout)))
	bundle = bundle.without("replay.html").without("replay.json").without("report.md")
	want, err := bundle.rehashed().verify(f, newRace())
	check(f, err)
	names := slices.Sorted(maps.Keys(bundle.without("hashes.json")))
	for file := range names {
		f.Add(uint8(file), uint16(9), uint8(1), "null")
		f.Add(uint8(file), uint16(0), uint8(0), " ")
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint16, cut uint8, text string) {
		name, edited := names[int(file)%len(names)], maps.Clone(bundle)
		from := int(at) % len(bundle[name])
		edited[name] = bundle[name][:from] + text + bundle[name][min(from+int(cut), len(bundle[name])):]
		got, err := edited.rehashed().verify(t, newRace())
		if err != nil {
			refused(t, err)
		} else if d := sim.Compare(want, got, "seats"); d != nil {
			t.Fatalf("an edit of %s passes, and changes %+v", name, d)
		}
	})
}
