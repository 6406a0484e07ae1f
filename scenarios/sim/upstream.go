package sim

import (
	"cmp"
	"encoding/json"
	"errors"
)

// Upstream reads one scenario's bundles from the Elixir LemonSim, which records
// events and not calls. Their hashes are already checked.
type Upstream struct {
	// Version is the scenario's there. A bundle of another is refused.
	Version string
	// Files must be in the bundle, beside the final world and the scorecard.
	Files []string
	// Score recomputes the scorecard from the bundle's final world. Without it,
	// bundles are only [Hashed].
	Score func(bundle *Bundle) (any, error)
	// Replay, if set, re-executes the log from the seed, and requires its events
	// and the final world to agree. It returns the world after the given event,
	// if there is one. An [*Incomplete] leaves the bundle at [Scored].
	Replay func(bundle *Bundle, event int) (Rerun, error)
	// Why says why there is no Replay.
	Why string
}

// Rerun is what [Upstream.Replay] found.
type Rerun struct {
	// Seed is the one that the manifest must name.
	Seed   int64
	Events int
	Gaps   []Gap
	// Scorecard is that of the replayed world.
	Scorecard any
	World     json.RawMessage
}

// Gap is a hole in upstream's log, which keeps only the last 25 events of a step.
type Gap struct {
	// Event is the recorded one that the hole comes before.
	Event  int    `json:"event"`
	Repair string `json:"repair"`
}

// Incomplete says that a log has lost more than can be repaired.
type Incomplete struct{ Why string }

func (i *Incomplete) Error() string { return i.Why }

func (s *Scenario) verifyUpstream(bundle *Bundle, manifest manifestFile, event int) (report Report, err error) {
	report = Report{Level: Hashed, Upstream: true, Why: "Lemon cannot score upstream's bundles of this scenario"}
	if s.upstream == nil {
		return report, invalidf("%s says that upstream wrote the bundle, but upstream writes none of %s", manifestName, s.Name)
	}
	if report.Outcome, err = s.upstreamOutcome(bundle, manifest); err != nil || s.upstream.Score == nil {
		return report, err
	}
	if manifest.Sim.Version != s.upstream.Version {
		return report, invalidf("%s has version %.40q of upstream's %s, and this release reads %q", manifestName, manifest.Sim.Version, s.Name, s.upstream.Version)
	}
	for _, name := range s.upstream.Files {
		if _, err := bundle.need(name); err != nil {
			return report, err
		}
	}
	// Replay goes first, as it names the cause where the score names only an effect.
	report.Level, report.Why = Scored, s.upstream.Why
	if s.upstream.Replay != nil {
		rerun, err := s.upstream.Replay(bundle, event)
		if incomplete, cannot := errors.AsType[*Incomplete](err); cannot {
			report.Why = incomplete.Why
		} else if err != nil {
			return report, err
		} else {
			return report.replayedAs(rerun, manifest)
		}
	}
	score, err := s.upstream.Score(bundle)
	if err != nil {
		return report, err
	}
	if d := Compare(report.Scorecard, score); d != nil {
		return report, mismatchf("%s: %s is recorded as %s, but %s gives %s", scorecardName, d.Path, d.A, worldName, d.B)
	}
	return report, nil
}

func (r Report) replayedAs(rerun Rerun, manifest manifestFile) (Report, error) {
	if d := Compare(r.Scorecard, rerun.Scorecard); d != nil {
		return r, d.Mismatch(scorecardName)
	}
	if manifest.Sim.Seed == nil || r.Seed != rerun.Seed {
		return r, mismatchf("%s: sim.seed is recorded as %s, but the replay gives %d", manifestName, shown(manifest.Sim.Seed), rerun.Seed)
	}
	r.Level, r.Why, r.Events, r.Gaps, r.World = Replayed, "", rerun.Events, rerun.Gaps, rerun.World
	return r, nil
}

func (s *Scenario) upstreamOutcome(bundle *Bundle, manifest manifestFile) (outcome Outcome, err error) {
	outcome = Outcome{Scenario: s.Name, MetricName: s.Metric.Name}
	for _, name := range []string{eventsName, "arena_" + eventsName} {
		count, err := bundle.files[name].countLines()
		if err != nil {
			return outcome, err
		}
		outcome.Events += count
	}
	if manifest.Sim.Seed != nil {
		outcome.Seed = *manifest.Sim.Seed
	}
	var usage usageFile
	if _, recorded := bundle.files[usageName]; recorded {
		if err := bundle.JSON(usageName, &usage); err != nil {
			return outcome, err
		}
		if err := cmp.Or(usage.agreesWith(manifest.Agent), usage.addsUp()); err != nil {
			return outcome, err
		}
	}
	outcome.ID, outcome.Usage = usage.SimID, usage.Totals
	if _, err := bundle.need(worldName); err != nil {
		return outcome, err
	}
	if err := bundle.JSON(scorecardName, &outcome.Scorecard); err != nil {
		return outcome, err
	}
	outcome.Metric, err = s.Metric.of(outcome.Scorecard)
	return outcome, err
}

// agreesWith refuses a manifest, which nothing hashes, that credits a model
// which made no decision.
func (u usageFile) agreesWith(credited *agent) error {
	if credited == nil {
		return nil
	}
	for _, actor := range u.Actors {
		if actor.ModelID == credited.Provider+":"+credited.ID {
			return nil
		}
	}
	return mismatchf("%s names the agent %.80q, but %s has nothing of it", manifestName, credited.Provider+":"+credited.ID, usageName)
}
