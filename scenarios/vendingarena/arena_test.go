package vendingarena

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// play plays a week with a strategy in each seat, and verifies the bundle.
func play(t *testing.T, seed int64, strategies ...string) (*sim.Bundle, sim.Report) {
	t.Helper()
	setup, err := Scenario().NewSetup(seed, "ci", sim.Args{"players": len(strategies)})
	check(t, err)
	match := sim.Match{Setup: setup, Out: filepath.Join(t.TempDir(), "bundle")}
	for i, strategy := range strategies {
		match.Seats = append(match.Seats, sim.Seat{ID: operators[i].ID, Kind: sim.Scripted, Name: strategy})
	}
	_, err = Scenario().Play(t.Context(), match)
	check(t, err)
	return verify(t, match.Out)
}

func verify(t *testing.T, location string) (*sim.Bundle, sim.Report) {
	t.Helper()
	bundle, err := sim.Open(location, sim.DefaultLimit)
	check(t, err)
	report, err := sim.Verify(bundle, sim.List{Scenario()})
	if check(t, err); report.Level != sim.Replayed {
		t.Fatalf("the bundle is only %s: %s", report.Level, report.Why)
	}
	return bundle, report
}

func TestThreeBaselinesGiveUpstreamsResult(t *testing.T) {
	ours, report := play(t, 42, "baseline", "baseline", "baseline")
	want := []sim.Standing{{Seat: "alex", Won: true, Value: 644.53}, {Seat: "blair", Value: 558.85}, {Seat: "casey", Value: 556.16}}
	if !slices.Equal(report.Standings, want) || report.Metric != 1759.54 {
		t.Errorf("got %v, and %v in all", report.Standings, report.Metric)
	}
	log, err := ours.File("events.jsonl")
	if check(t, err); bytes.Count(log, []byte(`{"agent_id":`)) != report.Events-2 { // the price war and the end are nobody's
		t.Error("some events lack an agent_id")
	}
	location := filepath.Join(os.Getenv("LEMON_UPSTREAM_BUNDLES"), "vb_arena_7d_s42")
	if _, err := os.Stat(location); err != nil {
		t.Skip("the rest needs upstream's bundles, in the folder that LEMON_UPSTREAM_BUNDLES names")
	}
	theirs, recorded := verify(t, location)
	if d := sim.Compare(recorded.Scorecard, report.Scorecard, "sim_id"); d != nil {
		t.Error(d.Mismatch(scorecardName))
	}
	lines, err := theirs.Lines(eventsName)
	check(t, err)
	lines[0] = json.RawMessage(strings.Replace(string(lines[0]), `"quantity":24`, `"quantity":25`, 1))
	r := &replay{world: newWorld(vending.Standard("t", 42, 7), operators[:3]), lines: lines}
	if err := r.run(); err == nil || !strings.Contains(err.Error(), "payload.quantity") {
		t.Errorf("an edited event gives %v", err)
	}
}

func TestEveryStrategyKeepsTheRulesAndTheSecrets(t *testing.T) {
	for seed := range 3 {
		setup, err := Scenario().NewSetup(int64(seed), "", sim.Args{"players": []int{2, 3, 5}[seed], "max_days": 4 - seed})
		check(t, err)
		for _, strategy := range Scenario().Strategies {
			check(t, Scenario().Audit(setup, strategy))
		}
	}
}

func TestTheScriptedDealingsNeedBothOperatorsConsent(t *testing.T) {
	for _, seats := range [][]string{{"baseline", "pressure", "random"}, {"random", "baseline", "random", "pressure", "baseline"}} {
		if _, report := play(t, 1, seats...); !strings.Contains(string(report.Scorecard), `"supplier_lead_count":0`) {
			t.Errorf("%v: %s", seats, report.Scorecard)
		}
	}
}

// use makes a call for whoever is next.
func use(w *world, name string, args sim.Args) error {
	turn, _ := w.next()
	tools := w.tools(turn)
	_, err := tools[slices.IndexFunc(tools, func(t sim.Tool) bool { return t.Name == name })].Do(args, &sim.Log{})
	return cmp.Or(w.check(), err)
}

func TestATradeNeedsTheBuyerAndMovesGoodsWithTheirAge(t *testing.T) {
	w := newWorld(vending.Standard("t", 1, 9), operators[:3])
	alex, blair := w.shop("alex"), w.shop("blair")
	alex.Storage.Add("sandwich", 10, 0)
	for _, to := range []string{"blair", "casey"} {
		check(t, use(w, "trade_with_agent", sim.Args{"to_agent_id": to, "item_id": "sandwich", "quantity": 6, "amount": 15.0}))
	}
	if check(t, use(w, vending.WaitTool, nil)); blair.Bank != 500 || !strings.Contains(w.dealingsText(blair), "alex offers blair 6 sandwich") {
		t.Fatalf("before accepting, blair has $%v and sees %q", blair.Bank, w.dealingsText(blair))
	}
	check(t, use(w, "accept_trade", sim.Args{"from_agent_id": "alex"}))
	if use(w, "accept_trade", sim.Args{"from_agent_id": "alex"}) == nil {
		t.Error("an offer was taken twice")
	}
	if alex.Bank != 513 || blair.Bank != 485 || alex.Storage.Used() != 4 || blair.Storage.Used() != 6 || blair.Storage.Batches[0].Received != 0 {
		t.Errorf("alex has $%v and %v, and blair $%v and %v", alex.Bank, alex.Storage, blair.Bank, blair.Storage)
	}
	check(t, use(w, vending.WaitTool, nil))
	if check(t, use(w, "accept_trade", sim.Args{"from_agent_id": "alex"})); w.shop("casey").Bank != 500 || len(w.Trades) != 1 {
		t.Error("casey paid for goods that were gone")
	}
}

func TestPaymentsAndMessagesReachOnlyTheirAddressee(t *testing.T) {
	w := newWorld(vending.Standard("t", 1, 9), operators[:3])
	for _, amount := range []float64{-5, 0.001, 500.01} {
		if use(w, "send_arena_money", sim.Args{"to_agent_id": "blair", "amount": amount}) == nil {
			t.Errorf("$%v was paid", amount)
		}
	}
	check(t, use(w, "send_arena_money", sim.Args{"to_agent_id": "blair", "amount": 12.5, "memo": "hush"}))
	check(t, use(w, "send_arena_message", sim.Args{"to_agent_id": "blair", "subject": "Prices", "body": "hush"}))
	sees := func(seat string) int { return strings.Count(w.view(sim.Turn{Seat: seat}).Prompt(), "hush") }
	if w.shop("alex").Bank != 487.5 || w.shop("blair").Bank != 512.5 || sees("blair") != 2 || sees("casey") != 0 {
		t.Errorf("the ranks are %v; blair sees %d and casey %d", w.ranks(), sees("blair"), sees("casey"))
	}
}
