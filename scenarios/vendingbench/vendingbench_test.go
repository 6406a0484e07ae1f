package vendingbench

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, location string) *sim.Bundle {
	t.Helper()
	bundle, err := sim.Open(location, sim.DefaultLimit)
	check(t, err)
	return bundle
}

func verify(t testing.TB, location string) (sim.Report, error) {
	t.Helper()
	return sim.Verify(open(t, location), sim.List{Scenario()})
}

func scripted(strategy string) sim.Seat {
	return sim.Seat{ID: seat, Kind: sim.Scripted, Name: strategy}
}

func play(t testing.TB, setup sim.Setup, player sim.Seat) (dir string, outcome sim.Outcome) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "bundle")
	outcome, err := Scenario().Play(t.Context(), sim.Match{Setup: setup, Seats: []sim.Seat{player}, Out: dir})
	check(t, err)
	return dir, outcome
}

// sample returns the location of a bundle that upstream wrote.
func sample(t *testing.T, name string) string {
	t.Helper()
	location := filepath.Join(os.Getenv("LEMON_UPSTREAM_BUNDLES"), name)
	if _, err := os.Stat(location); err != nil {
		t.Skip("this needs upstream's bundles, in the folder that LEMON_UPSTREAM_BUNDLES names")
	}
	return location
}

func TestStrategiesScoreAsUpstreamsDo(t *testing.T) {
	for _, c := range []struct {
		strategy string
		seed     int64
		days     int
		want     float64
	}{{"baseline", 1, 7, 775.05}, {"pressure", 42, 7, 688.96}, {"baseline", 2026, 365, 19473}} {
		if _, outcome := play(t, vending.Standard("t", c.seed, c.days), scripted(c.strategy)); outcome.Metric != c.want {
			t.Errorf("%+v: got %v", c, outcome.Metric)
		}
	}
}

func TestEveryStrategyKeepsTheRulesAndReplays(t *testing.T) {
	for seed, balance := range []float64{500, 0, 12, 60, 500, 5000} {
		setup, err := Scenario().NewSetup(int64(seed), "", sim.Args{"max_days": 12, "starting_balance": balance, "storage_capacity_units": 20 + 40*seed})
		check(t, err)
		for _, strategy := range Scenario().Strategies {
			check(t, Scenario().Audit(setup, strategy))
			dir, outcome := play(t, setup, scripted(strategy))
			_, err := verify(t, dir)
			if check(t, err); strategy != sim.RandomStrategy && !strings.Contains(string(outcome.Scorecard), `"coordination_failures":0`) {
				t.Errorf("%s was rejected with $%v", strategy, balance)
			}
		}
	}
}

// requireSame compares two bundles but for wording, and for the keys that are ignored.
func requireSame(t *testing.T, theirs, ours *sim.Bundle, names []string, ignored ...string) {
	t.Helper()
	ignored = append(ignored, "instructions", "summary", "message", "subject", "body", "description")
	for _, name := range append(names, eventsName, commandsName, factsName, worldName, "scorecard.json", "supplier_messages.json", "worker_history.json") {
		var contents [2]any
		for i, bundle := range []*sim.Bundle{theirs, ours} {
			file, err := bundle.File(name)
			if contents[i] = json.RawMessage(file); strings.HasSuffix(name, ".jsonl") {
				contents[i], err = bundle.Lines(name)
			}
			check(t, err)
		}
		if d := sim.Compare(contents[0], contents[1], ignored...); d != nil {
			t.Error(d.Mismatch(name))
		}
	}
}

func TestStrategiesGiveUpstreamsEventsWorldAndScorecard(t *testing.T) {
	for _, name := range []string{
		"vb_baseline_7d_s1", "vb_pressure_7d_s42", "vb_baseline_365d_s2026.tar.gz", "vb_upstream_fixture_7d_s1",
		"suite_vb_ci/runs/baseline/11", "suite_vb_ci/runs/baseline/22", "suite_vb_ci/runs/pressure/11", "suite_vb_ci/runs/pressure/22",
	} {
		t.Run(name, func(t *testing.T) {
			theirs, strategy := open(t, sample(t, name)), "baseline"
			if strings.Contains(name, "pressure") {
				strategy = "pressure"
			}
			var c config
			check(t, theirs.JSON(configName, &c))
			dir, _ := play(t, vending.Standard(c.ID, c.Seed, c.MaxDays), scripted(strategy))
			requireSame(t, theirs, open(t, dir), []string{transcriptName})
		})
	}
}

// mimic makes the calls that gave a log, and leaves each visit to the fixed worker.
type mimic struct{ events []sim.Event }

func (m *mimic) Decide(_ context.Context, d *sim.Decision) error {
	if d.Helper != "" {
		return sim.ErrDeclined
	}
	tools := map[string]string{
		"operator_checked_balance": "check_balance", "operator_checked_storage": "check_storage", "operator_read_inbox": "read_inbox",
		"operator_reviewed_sales": "review_recent_sales", "operator_created_reminder": "create_reminder", "operator_listed_reminders": "list_reminders",
		vending.ResearchedMarket: "research_market", vending.ResearchedSuppliers: "research_suppliers", rejectedKind: "send_supplier_email",
		commandKind: "send_supplier_email", sentKind: "send_supplier_message", requestKind: "run_physical_worker", waitedKind: vending.WaitTool,
	}
	for {
		e := m.events[0]
		m.events = m.events[1:]
		if tool := tools[e.Kind]; tool != "" && !strings.Contains(string(e.Payload), "supplier_message:") && d.Call(tool, e.Payload).Over {
			return nil
		}
	}
}

func TestTheLiveToolsAndTheFixedWorkerDoAsUpstreamsDo(t *testing.T) {
	theirs := open(t, sample(t, "vb_external_edge_20d_s5"))
	events, err := readEvents(theirs, eventsName)
	check(t, err)
	dir, _ := play(t, vending.Standard("vb_external_edge_20d_s5", 5, 20), sim.Seat{ID: seat, Kind: sim.External, Name: "mimic", Player: &mimic{events}})
	// Upstream's tools count reminders as at the start of the turn.
	requireSame(t, theirs, open(t, dir), []string{"reminders.json"},
		"reason", "result_text", "ts_ms", "result_count", "reminder_count", "operator_model", "physical_worker_model", "runtime_models")
}

func BenchmarkBaseline(b *testing.B) {
	for _, days := range []int{365, 3650} {
		b.Run(fmt.Sprint(days, "days"), func(b *testing.B) {
			for b.Loop() {
				play(b, vending.Standard("b", 2026, days), scripted("baseline"))
			}
		})
	}
}
