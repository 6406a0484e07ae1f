package sim

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The files of every bundle, and of those in which a model played.
const (
	manifestName    = "manifest.json"
	hashesName      = "hashes.json"
	configName      = "config.json"
	eventsName      = "events.jsonl"
	actionsName     = "actions.jsonl"
	worldName       = "final_world.json"
	scorecardName   = "scorecard.json"
	usageName       = "usage.json"
	transcriptsName = "transcripts.jsonl"
)

const (
	manifestSchema = "lemon_sim.run.v1"
	hashesSchema   = "lemon_sim.hashes.v1"
	configSchema   = "lemon_sim.config.v1"
	// writer, in a manifest's runtime, tells our bundles from upstream's.
	writer = "lemon-go"
	epoch  = "1970-01-01T00:00:00Z"
)

type manifestFile struct {
	Schema string `json:"schema_version"`
	Sim    struct {
		ID          string `json:"id"`
		Version     string `json:"version"`
		Seed        *int64 `json:"seed"`
		RulesetHash string `json:"ruleset_hash"`
	} `json:"sim"`
	Agent     *agent            `json:"agent"`
	Runtime   map[string]any    `json:"runtime"`
	Integrity map[string]string `json:"integrity"`
}

type agent struct {
	Provider string `json:"provider"`
	ID       string `json:"id"`
	Name     string `json:"name"`
}

type hashesFile struct {
	Schema string            `json:"schema_version"`
	Files  map[string]string `json:"files"`
}

// configFile is all that a replay starts from.
type configFile struct {
	Schema   string `json:"schema_version"`
	Scenario string `json:"scenario"`
	Rules    int    `json:"rules_version"`
	SimID    string `json:"sim_id"`
	Seed     int64  `json:"seed"`
	Settings Args   `json:"settings"`
	// MaxDays repeats that setting where upstream's readers look for it.
	MaxDays int    `json:"max_days,omitempty"`
	Seats   []Seat `json:"seats"`
}

// transcript is a line of transcripts.jsonl.
type transcript struct {
	Turn   int             `json:"turn"`
	Seat   string          `json:"seat"`
	Helper string          `json:"helper,omitempty"`
	Record json.RawMessage `json:"record"`
}

func (g *game) config(seats []Seat) configFile {
	return configFile{
		Schema: configSchema, Scenario: g.scenario.Name, Rules: g.scenario.Rules,
		SimID: g.setup.ID, Seed: g.setup.Seed, Settings: g.setup.Settings, MaxDays: g.setup.Settings.Int("max_days"), Seats: seats,
	}
}

// evidence returns the files that follow from the setup and the decisions, but for
// the two logs, which a replay compares line by line.
func (g *game) evidence(seats []Seat) (map[string][]byte, error) {
	files := map[string][]byte{}
	more, err := g.world.files(g.setup, g.log.events)
	add := func(name string) func([]byte, error) {
		return func(data []byte, failure error) { files[name], err = data, errors.Join(err, failure) }
	}
	add(configName)(EncodeJSON(g.config(seats)))
	add(worldName)(EncodeJSON(g.world.state()))
	add(scorecardName)(EncodeJSON(g.world.score(g.setup)))
	add(usageName)(EncodeJSON(g.usage(seats)))
	maps.Copy(files, more)
	return files, err
}

// bundle returns every file of the game's bundle.
func (g *game) bundle(seats []Seat) (map[string][]byte, error) {
	files, err := g.evidence(seats)
	if err != nil {
		return nil, err
	}
	actions := slices.Clone(g.actions)
	var transcripts []transcript
	for i, a := range g.actions {
		if actions[i].Transcript = nil; a.Transcript != nil {
			transcripts = append(transcripts, transcript{a.Turn, a.Seat, a.Helper, a.Transcript})
		}
	}
	files[eventsName] = EncodeEvents(g.log.events)
	if files[actionsName], err = EncodeLines(actions); err != nil {
		return nil, err
	}
	if transcripts != nil {
		if files[transcriptsName], err = EncodeLines(transcripts); err != nil {
			return nil, err
		}
	}
	if err := g.addPictures(files, seats); err != nil {
		return nil, err
	}
	hashes := hashesFile{Schema: hashesSchema, Files: map[string]string{}}
	for name, data := range files {
		hashes.Files[name] = hash(data)
	}
	if files[hashesName], err = EncodeJSON(hashes); err == nil {
		files[manifestName], err = EncodeJSON(g.manifest(seats, hashes))
	}
	return files, err
}

func (g *game) manifest(seats []Seat, hashes hashesFile) manifestFile {
	m := manifestFile{
		Schema:  manifestSchema,
		Runtime: map[string]any{"writer": writer, "started_at": epoch, "finished_at": epoch},
		Integrity: map[string]string{
			"events_sha256": hashes.Files[eventsName], "scorecard_sha256": hashes.Files[scorecardName], "usage_sha256": hashes.Files[usageName],
		},
	}
	m.Sim.ID, m.Sim.Seed, m.Sim.Version = g.scenario.Name, &g.setup.Seed, fmt.Sprint(g.scenario.Rules)
	m.Sim.RulesetHash = hash(fmt.Appendf(nil, "%s %s %d", writer, g.scenario.Name, g.scenario.Rules))
	if first := seats[0]; first.Kind == Model && !slices.ContainsFunc(holders(seats...), func(seat Seat) bool { return seat.Name != first.Name }) {
		provider, id, _ := strings.Cut(first.Name, ":")
		m.Agent = &agent{Provider: provider, ID: id, Name: first.Name}
	}
	return m
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
