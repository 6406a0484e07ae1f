package sim

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"lemon/messages"
)

// Level is how much of a bundle has been checked.
type Level string

// The levels, lowest first.
const (
	// Hashed means that the files are those that the bundle lists.
	Hashed Level = "hashed"
	// Scored adds that the scorecard follows from the final world.
	Scored Level = "scored"
	// Replayed means that the rules, from the seed, give all that is recorded.
	Replayed Level = "replayed"
)

// Report is what holds of a bundle.
type Report struct {
	Level Level `json:"level"`
	// Why says what keeps the level below Replayed.
	Why string `json:"why,omitempty"`
	// Upstream marks a bundle of the Elixir LemonSim. Only those can have Gaps.
	Upstream bool  `json:"upstream"`
	Gaps     []Gap `json:"gaps"`
	Outcome
	// World is the world that [WorldAfter] was asked for.
	World json.RawMessage `json:"world,omitempty"`
}

// Verify checks a bundle as far as it can be checked. Whatever disagrees is an
// error, and never a lower level.
func Verify(bundle *Bundle, scenarios List) (Report, error) { return verify(bundle, scenarios, -1) }

// WorldAfter is Verify, and also returns the world as it was after an event,
// counted from 0.
func WorldAfter(bundle *Bundle, scenarios List, event int) (Report, error) {
	report, err := verify(bundle, scenarios, event)
	if err == nil && report.Level == Replayed && report.World == nil {
		err = usagef("there is no event %d; the bundle has 0 to %d", event, report.Events-1)
	}
	return report, err
}

func verify(bundle *Bundle, scenarios List, event int) (report Report, err error) {
	// No bundle, however it was edited, may do worse than fail.
	defer func() {
		if crash := recover(); crash != nil {
			report, err = Report{}, mismatchf("the rules cannot follow the bundle: %v", crash)
		}
	}()
	manifest, hashes, err := bundle.checkHashes()
	if err != nil {
		return report, err
	}
	newest, err := scenarios.Find(manifest.Sim.ID)
	if err != nil {
		return report, invalidf("the bundle cannot be checked, as %v", err)
	}
	if manifest.Runtime["writer"] == nil && manifest.Runtime["elixir"] != nil {
		report, err = newest.verifyUpstream(bundle, manifest, event)
	} else {
		report, err = verifyOwn(bundle, scenarios, newest, hashes, event)
	}
	if err != nil {
		return Report{}, err
	}
	report.Gaps = append([]Gap{}, report.Gaps...)
	return report, nil
}

func checkSchema(file, has, want string) error {
	if family, _, _ := strings.Cut(want, ".v"); has != want && strings.HasPrefix(has, family+".v") {
		return messages.Errorf(CodeTooNew, "%s has the schema %.60q, and this release reads %q; upgrade Lemon", file, has, want)
	} else if has != want {
		return invalidf("%s has the schema %.60q, which is not %q", file, has, want)
	}
	return nil
}

func (b *Bundle) checkHashes() (manifest manifestFile, hashes hashesFile, err error) {
	for _, file := range []struct {
		name, schema string
		into         any
	}{{manifestName, manifestSchema, &manifest}, {hashesName, hashesSchema, &hashes}} {
		if err := b.versioned(file.name, file.schema, file.into); err != nil {
			return manifest, hashes, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hashes.Files)) {
		f, found := b.files[name]
		switch {
		case !fs.ValidPath(name):
			return manifest, hashes, invalidf("%s lists the path %.200q, which leaves the bundle", hashesName, name)
		case !found:
			return manifest, hashes, mismatchf("%.200q is listed in %s, but is missing", name, hashesName)
		case f.sum != hashes.Files[name]:
			return manifest, hashes, mismatchf("%.200s was cut or edited: its SHA-256 is %s, and %s says %.64s", name, f.sum, hashesName, hashes.Files[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		if _, listed := hashes.Files[name]; !listed && name != manifestName && name != hashesName {
			return manifest, hashes, mismatchf("%.200q is in the bundle, but %s does not list it; remove it", name, hashesName)
		}
	}
	events := eventsName
	if _, listed := hashes.Files[events]; !listed {
		events = "arena_" + eventsName
	}
	for _, pair := range [][2]string{{"events_sha256", events}, {"scorecard_sha256", scorecardName}, {"usage_sha256", usageName}} {
		if has, want := manifest.Integrity[pair[0]], hashes.Files[pair[1]]; has != want {
			return manifest, hashes, mismatchf("%s: integrity.%s is %.64q, but that of %s is %q", manifestName, pair[0], has, pair[1], want)
		}
	}
	return manifest, hashes, nil
}

// versioned decodes a file only if its schema is the one expected.
func (b *Bundle) versioned(name, schema string, into any) error {
	var version struct {
		Schema string `json:"schema_version"`
	}
	if err := b.JSON(name, &version); err != nil {
		return err
	}
	if err := checkSchema(name, version.Schema, schema); err != nil {
		return err
	}
	return b.JSON(name, into)
}

func verifyOwn(bundle *Bundle, scenarios List, newest *Scenario, hashes hashesFile, event int) (report Report, err error) {
	var config configFile
	if err := bundle.versioned(configName, configSchema, &config); err != nil {
		return report, err
	}
	at := slices.IndexFunc(scenarios, func(s *Scenario) bool { return s.Name == newest.Name && s.Rules == config.Rules })
	switch {
	case config.Scenario != newest.Name:
		return report, mismatchf("%s: sim.id is %q, but %s has the scenario %.60q", manifestName, newest.Name, configName, config.Scenario)
	case config.Rules > newest.Rules:
		return report, messages.Errorf(CodeTooNew, "the bundle has version %d of the rules of %s, and this release has %d; upgrade Lemon", config.Rules, newest.Name, newest.Rules)
	case at < 0:
		return report, invalidf("%s: %s never had rules of version %d", configName, newest.Name, config.Rules)
	}
	g, stuck, err := scenarios[at].replay(bundle, config, func(g *game) {
		if event >= 0 && report.World == nil && len(g.log.events) > event {
			report.World = encoded(g.world.state())
		}
	})
	if err == nil {
		err = g.agrees(bundle, config.Seats, hashes, stuck)
	}
	if err == nil {
		report.Level = Replayed
		report.Outcome, err = g.outcome(config.Seats)
	}
	return report, err
}

// replay redoes a bundle's decisions. stuck is why they do not make a whole game.
func (s *Scenario) replay(bundle *Bundle, config configFile, each func(*game)) (g *game, stuck, err error) {
	setup, err := s.NewSetup(config.Seed, "", config.Settings)
	if setup.ID = config.SimID; err == nil {
		g, err = s.newGame(setup, each)
	}
	if err != nil {
		return nil, nil, invalidf("%s: %v", configName, err)
	}
	if ids := g.world.seats(); !slices.EqualFunc(config.Seats, ids, func(seat Seat, id string) bool { return seat.ID == id }) {
		return nil, nil, mismatchf("%s: the seats should be %v", configName, ids)
	}
	if err := checkSuccessors(config.Seats); err != nil {
		return nil, nil, invalidf("%s: %v", configName, err)
	}
	g.held = config.Seats
	for _, seat := range holders(config.Seats...) {
		if seat.Kind == Scripted && !slices.Contains(s.Strategies, seat.Name) {
			return nil, nil, invalidf("%s: %s has no strategy %.60q", configName, s.Name, seat.Name)
		}
	}
	recorded, err := bundle.need(actionsName)
	if err == nil {
		stuck, err = g.redoAll(recorded)
	}
	return g, stuck, err
}

func (g *game) redoAll(recorded file) (stuck, err error) {
	for line, err := range recorded.lines {
		if err != nil {
			return nil, err
		}
		var a action
		at := len(g.actions)
		if err := json.Unmarshal(line, &a); err != nil {
			return nil, invalidf("%s cannot be read: %v", lineName(actionsName, at), err)
		}
		if a.Usage != nil && !a.Usage.possible() {
			return nil, invalidf("%s has a usage that is negative or beyond belief", lineName(actionsName, at))
		}
		if stuck = g.redo(a); g.replaying {
			g.settle(at, line)
		}
		if stuck != nil {
			return stuck, nil
		}
	}
	if turn, playing := g.world.next(); playing {
		stuck = mismatchf("%s ends after %d decisions, but the game goes on with %s", actionsName, len(g.actions), turn.Seat)
	}
	return stuck, nil
}

// settle compares a decision, if it could be redone, with its line. It then forgets the
// calls, unless a transcript must be held to them.
func (g *game) settle(at int, line json.RawMessage) {
	var redone json.RawMessage
	if at < len(g.actions) {
		a := &g.actions[at]
		a.Transcript = nil
		if redone = encoded(a); holder(g.held, a.Seat, a.Turn).Kind != Model {
			a.Calls = nil
		}
	}
	if g.misrecorded != nil {
		return
	}
	if d := Compare(line, redone); d != nil {
		g.misrecorded = d.Mismatch(lineName(actionsName, at))
	}
}

// agrees compares the bundle with the game. Events come first, since a difference
// there is the cause of any other.
func (g *game) agrees(bundle *Bundle, seats []Seat, hashes hashesFile, stuck error) error {
	files, err := g.evidence(seats)
	if err != nil {
		return err
	}
	if files[manifestName], err = EncodeJSON(g.manifest(seats, hashes)); err != nil {
		return err
	}
	// The seed is checked apart, as JSON's numbers cannot tell large ones apart.
	var manifest manifestFile
	if err := bundle.JSON(manifestName, &manifest); err != nil || manifest.Sim.Seed == nil || *manifest.Sim.Seed != g.setup.Seed {
		return mismatchf("%s: sim.seed is recorded as %s, but %s has %d", manifestName, shown(manifest.Sim.Seed), configName, g.setup.Seed)
	}
	events, err := bundle.need(eventsName)
	if err == nil {
		err = cmp.Or(asMismatch(compareLines(eventsName, events.lines, g.log.lines)), g.misrecorded, stuck)
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Concat([]string{worldName, scorecardName}, slices.Sorted(maps.Keys(files))) {
		replayed, due := files[name]
		if delete(files, name); !due || !strings.Contains(name, ".json") {
			continue
		}
		recorded, err := bundle.need(name)
		if err == nil {
			err = asMismatch(compareFiles(name, recorded, inMemory(replayed)))
		}
		if err != nil {
			return err
		}
	}
	return g.checkPlayers(bundle, seats)
}
