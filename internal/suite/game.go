package suite

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"lemon/internal/players"
	"lemon/messages"
	"lemon/scenarios/sim"
)

// Why a game is unfinished, as it is published. The error itself may hold a path
// or a provider's words, and is only shown.
const (
	notPlayed    = "not played to its end"
	overBudget   = "paused at the limit on cost"
	playerFailed = "paused by a failure of the player"
)

// game is one of a spec's, and what has come of it.
type game struct {
	// dir is that of its bundle, within the folder.
	dir     string
	setup   sim.Setup
	seatIDs []string
	seats   []Competitor

	// report is nil until the game is finished, and failure says why.
	report  *sim.Report
	failure string
	// digest is the same for two finished games only if they are one game twice.
	digest string
	// culprit is the competitor whose failure stopped it, if one did.
	culprit string
}

// games returns all that the spec plays, with none played.
func (s *Spec) games() (games []*game, err error) {
	entrants := s.Competitors
	if s.league {
		entrants = entrants[:1]
	}
	for _, c := range entrants {
		for i, seed := range s.Seeds {
			g := &game{setup: sim.Setup{Seed: seed, Settings: s.Settings}, failure: notPlayed}
			if g.seatIDs, err = s.scenario.Seats(g.setup); err != nil {
				return nil, err
			}
			if games = append(games, g); s.league {
				g.setup.ID = fmt.Sprintf("%s_%04d", s.Scenario, i+1)
				g.dir, g.seats = path.Join("games", g.setup.ID), s.seating(i, g.seatIDs)
			} else {
				g.setup.ID = fmt.Sprintf("suite_%s_%s_%d", s.Scenario, safeID(c.ID), seed)
				g.dir, g.seats = path.Join("runs", safeID(c.ID), strconv.FormatInt(seed, 10)), s.against(c, len(g.seatIDs))
			}
		}
	}
	return games, nil
}

// against returns who sits where in one of a suite's games.
func (s *Spec) against(c Competitor, seats int) []Competitor {
	all := []Competitor{c}
	if s.Opponent != self {
		c = NewCompetitor("", players.Spec{Strategy: s.Opponent})
	}
	for len(all) < seats {
		all = append(all, c)
	}
	return all
}

func (g *game) path(folder string) string { return filepath.Join(folder, filepath.FromSlash(g.dir)) }

func (g *game) isThere(folder string) bool { return isBundle(g.path(folder)) }

// isBundle reports whether a folder has a whole bundle, whose manifest comes last.
func isBundle(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, "manifest.json"))
	return err == nil
}

// staysInside refuses a link on the way to the bundle.
func (g *game) staysInside(folder string) error {
	for dir := g.dir; dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(folder, dir)); err == nil && !info.IsDir() {
			return invalidf("%s is not a plain folder, and may lead out of %s", dir, folder)
		}
	}
	return nil
}

// replay verifies the game's bundle, and that it is of this game.
func (c Checker) replay(folder string, s *Spec, g *game) error {
	bundle, err := sim.Open(g.path(folder), c.BundleBytes)
	if err != nil {
		return err
	}
	report, err := sim.Verify(bundle, c.Scenarios)
	if err == nil {
		err = g.isFiledRightly(s, bundle, report)
	}
	if err == nil {
		g.digest, err = digest(bundle, report)
	}
	if err != nil {
		return within(g.dir, err)
	}
	g.report, g.failure = &report, ""
	return nil
}

// digest covers who played, what happened and what it took, and not the pages.
func digest(bundle *sim.Bundle, report sim.Report) (string, error) {
	var manifest struct{ Integrity map[string]string }
	if err := bundle.JSON("manifest.json", &manifest); err != nil {
		return "", err
	}
	data, err := json.Marshal([]any{report.Outcome, manifest.Integrity["events_sha256"]})
	return fmt.Sprintf("%x", sha256.Sum256(data)), err
}

func (g *game) isFiledRightly(s *Spec, bundle *sim.Bundle, report sim.Report) error {
	writers := map[bool]string{true: "upstream", false: writer}
	// Seeds are text, as JSON's numbers cannot tell large ones apart.
	if err := cmp.Or(
		filed("scenario", report.Scenario, s.Scenario), filed("seed", fmt.Sprint(report.Seed), fmt.Sprint(g.setup.Seed)),
		filed("ID", report.ID, g.setup.ID), filed("writer", writers[report.Upstream], writers[s.upstream]),
	); err != nil {
		return err
	}
	if report.Upstream {
		return g.isUpstreamsRightly(bundle)
	}
	var config struct {
		Rules int `json:"rules_version"`
	}
	if err := bundle.JSON("config.json", &config); err != nil {
		return err
	}
	err := cmp.Or(filed("rules_version", config.Rules, s.Rules), filed("settings", report.Settings, s.Settings))
	for i, seat := range report.Seats {
		if err != nil {
			break
		}
		c := g.seats[i]
		if kind, name := c.seated(); !c.is(seat) {
			return filed("player of "+seat.ID, seat.Kind+" "+seat.Name, kind+" "+name)
		}
		if seat.Kind != sim.Scripted && s.TimeoutMs > 0 {
			err = cmp.Or(err, filed("timeout_ms", seat.TimeoutMs, s.TimeoutMs))
		}
		if c.Temperature != nil {
			err = cmp.Or(err, filed("temperature", seat.Sampling["temperature"], c.Temperature))
		}
		if c.MaxTokens > 0 {
			err = cmp.Or(err, filed("max_tokens", seat.Sampling["max_tokens"], c.MaxTokens))
		}
	}
	return err
}

// isUpstreamsRightly checks what upstream records: the length of the game, and
// any model or program. A strategy is named only in the ID.
func (g *game) isUpstreamsRightly(bundle *sim.Bundle) error {
	var world struct {
		MaxDays int `json:"max_days"`
	}
	var usage struct {
		Actors map[string]struct {
			Model string `json:"model_id"`
		}
	}
	err := cmp.Or(bundle.JSON("final_world.json", &world), bundle.JSON("usage.json", &usage))
	err = cmp.Or(err, filed("max_days", world.MaxDays, g.setup.Settings.Int("max_days")))
	player := usage.Actors["operator"].Model
	switch kind, name := g.seats[0].seated(); {
	case kind == sim.Scripted && len(usage.Actors) == 0:
	case kind == sim.External && strings.HasPrefix(player, "external"):
	case g.seats[0].is(sim.Seat{Kind: sim.Model, Name: player}):
	default:
		err = cmp.Or(err, filed("player", cmp.Or(player, sim.Scripted), kind+" "+name))
	}
	return err
}

func filed(what string, has, want any) error {
	if d := sim.Compare(has, want); d != nil {
		return mismatchf("the bundle's %s is %s, but it is filed under %s", strings.TrimSpace(what+" "+d.Path), d.A, d.B)
	}
	return nil
}

func invalidf(format string, args ...any) error {
	return messages.Errorf(sim.CodeInvalid, format, args...)
}

func mismatchf(format string, args ...any) error {
	return messages.Errorf(sim.CodeMismatch, format, args...)
}

// within says where an error is, and keeps its code.
func within(where string, err error) error {
	coded := messages.AsError(err)
	return messages.Errorf(coded.Code, "%s: %s", where, coded.Message)
}
