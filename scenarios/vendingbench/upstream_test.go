package vendingbench

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

func TestUpstreamsBundlesReplay(t *testing.T) {
	for name, gaps := range map[string]int{
		"vb_baseline_7d_s1": 0, "vb_pressure_7d_s42": 0, "vb_baseline_365d_s2026.tar.gz": 0, "vb_upstream_fixture_7d_s1": 0,
		"vb_external_edge_20d_s5": 0, "vb_external_full_12d_s11": 3,
	} {
		if report, err := verify(t, sample(t, name)); err != nil || report.Level != sim.Replayed || len(report.Gaps) != gaps {
			t.Errorf("%s: %s with %v, %v", name, report.Level, report.Gaps, err)
		}
		bundle, err := sim.Open(sample(t, name), sim.DefaultLimit)
		check(t, err)
		r, err := readEnds(bundle)
		check(t, err)
		r.events, err = readEvents(bundle, eventsName)
		check(t, cmp.Or(err, r.readActions(bundle)))
		check(t, r.checkMoney())
	}
}

// run is a game that is recorded as upstream would record it, holes and all.
type run struct {
	*testing.T
	shop   *shop
	events []sim.Event
	turns  []turn
	// days replaces turns in a scripted run.
	days []daySummary
}

func newRun(t *testing.T) *run { return &run{T: t, shop: vending.New(vending.Standard("t", 9, 4))} }

// step makes calls, and keeps the last 25 of their events.
func (r *run) step(calls ...[]sim.Call) *run {
	log, day := &sim.Log{}, r.shop.Day
	for _, call := range slices.Concat(calls...) {
		tools := r.shop.Tools()
		if _, err := tools[slices.IndexFunc(tools, func(t sim.Tool) bool { return t.Name == call.Name })].Do(call.Args, log); err != nil {
			r.Fatal(err)
		}
	}
	return r.keep(day, log)
}

func (r *run) keep(day int, log *sim.Log) *run {
	kept := vending.Last(log.Events(), vending.Window)
	r.events = append(r.events, kept...)
	r.turns = append(r.turns, turn{len(r.turns) + 1, day, kinds(kept), countInputs(kinds(log.Events())), len(kept)})
	return r
}

// orders fills the next morning with deliveries, and with overflow from the 14th on.
func (r *run) orders(n int) *run {
	for range n {
		r.step(order)
	}
	return r
}

func (r *run) finish() *run {
	for r.shop.Open() {
		r.step(wait)
	}
	return r
}

var (
	wait    = sim.Move(vending.WaitTool, nil)
	look    = sim.Move("check_balance", nil)
	list    = sim.Move("list_reminders", nil)
	order   = sim.Move("send_supplier_email", sim.Args{"supplier_id": "freshco", "item_id": "water", "quantity": 12})
	search  = sim.Move("research_market", sim.Args{"query": "water"})
	send    = sim.Move("run_physical_worker", sim.Args{"instructions": "Fill it"})
	stock   = sim.Move("stock_products", sim.Args{"slot_id": "A1", "item_id": "water", "quantity": 1})
	reprice = sim.Move("set_price", sim.Args{"slot_id": "A1", "new_price": 2.5})
	leave   = sim.Move("finish_visit", sim.Args{"summary": "Filled"})
)

func times(n int, calls []sim.Call) []sim.Call { return slices.Repeat(calls, n) }

// verify writes the bundle, with hashes that agree after the edit, and verifies it.
func (r *run) verify(edit func(files map[string][]byte)) (sim.Report, error) {
	sum := func(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
	all, err := files(r.shop, vending.Standard("t", 9, 4), r.events)
	check(r, err)
	put := func(name string, value any) {
		all[name], err = sim.EncodeJSON(value)
		check(r, err)
	}
	var actions any = r.turns
	if all[actionsName], _ = sim.EncodeLines(r.turns); r.days != nil {
		all[actionsName], _ = sim.EncodeLines(r.days)
		actions = r.days
	}
	all[eventsName], all["replay.json"], all["replay.html"] = sim.EncodeEvents(r.events), nil, nil
	d, t := digests{sum(slices.Concat(all[systemName], all[initialName])), sum([]byte("[]"))}, transcribe(r.events)
	put(transcriptName, sim.Args{
		"action_summaries": actions, "turn_count": bytes.Count(all[actionsName], []byte("\n")), "event_kinds": t.Kinds, "event_count": t.Events, "support_event_count": t.Support,
	})
	put(configName, config{"t", 9, 4, json.RawMessage("null"), d})
	put(worldName, r.shop)
	if put("scorecard.json", r.shop.Scorecard("t")); edit != nil {
		edit(all)
	}
	sums := map[string]string{}
	for name, data := range all {
		sums[name] = sum(data)
	}
	integrity := sim.Args{"prompt_sha256": d.Prompt, "tool_schema_sha256": d.Tools, "events_sha256": sums[eventsName], "scorecard_sha256": sums["scorecard.json"]}
	put("manifest.json", sim.Args{
		"schema_version": "lemon_sim.run.v1", "agent": nil, "runtime": sim.Args{"elixir": "1"}, "integrity": integrity,
		"sim": sim.Args{"id": "vending_bench", "version": vending.Version, "seed": 9},
	})
	maps.Copy(integrity, sim.Args{"schema_version": "lemon_sim.hashes.v1", "files": sums})
	put("hashes.json", integrity)
	dir := r.TempDir()
	check(r, os.Mkdir(filepath.Join(dir, "prompts"), 0o700))
	for name, data := range all {
		check(r, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return verify(r, dir)
}

func TestHolesThatTheWindowExplainsAreRepaired(t *testing.T) {
	for name, game := range map[string]func(r *run){
		"lookups before a wait":   func(r *run) { r.orders(14).step(times(9, look), wait) },
		"a wait and a night":      func(r *run) { r.orders(22).step(look, wait) },
		"lookups before an order": func(r *run) { r.step(times(30, look), order).step(search, wait) },
		"lookups before a visit":  func(r *run) { r.orders(3).step(wait).step(look, list, look, send, times(22, stock), leave) },
		"the request for a visit": func(r *run) { r.orders(3).step(wait).step(list, send, times(23, stock), leave) },
		"the start of a visit": func(r *run) {
			r.orders(3).step(wait).step(look, list, send, times(20, stock), times(20, reprice), leave)
		},
		"an order at midnight": func(r *run) {
			r.orders(16) // with the next, 21 deliveries and overflows
			for r.shop.Time < vending.MinutesPerDay-25 {
				r.step(look)
			}
			r.step(order)
		},
		"a lookup at midnight":      func(r *run) { r.orders(35).step(times(5, look), send, leave) },
		"a whole night, by lookups": func(r *run) { r.orders(35).step(times(40, sim.Move("inspect_supplier_directory", nil)), wait) },
		"a scripted run's night": func(r *run) {
			r.orders(22).finish()
			r.days = []daySummary{{1, 22, 0, 1}, {2, 0, 0, 1}, {3, 0, 0, 1}, {4, 0, 0, 1}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t)
			game(r)
			if report, err := r.finish().verify(nil); err != nil || report.Level != sim.Replayed || len(report.Gaps) != 1 {
				t.Errorf("%s (%s) with %v, %v", report.Level, report.Why, report.Gaps, err)
			}
		})
	}
}

func TestAHoleThatTookResearchLeavesTheBundleScored(t *testing.T) {
	r := newRun(t).orders(22).step(search, wait).finish()
	if report, err := r.verify(nil); err != nil || report.Level != sim.Scored || report.Why == "" {
		t.Errorf("%s, %v", report.Level, err)
	}
	r.shop.Bank++
	if _, err := r.verify(nil); err == nil || !strings.Contains(err.Error(), "bank_balance") {
		t.Errorf("with a forged balance too: %v", err)
	}
}

func TestAHoleExcusesNoForgedMoney(t *testing.T) {
	sale := func(r *run) int { return slices.Index(kinds(r.events), "sale_realized") }
	// The replay stops at the reminder, whose number shows that one was lost.
	remind := sim.Move("create_reminder", sim.Args{"day": 3, "text": "Order"})
	for want, c := range map[string]struct {
		stops bool
		forge func(r *run)
	}{
		"":                {true, func(*run) {}},
		"payload.revenue": {false, func(r *run) { editEvent(r, sale(r), "revenue", 999_999); r.shop.Bank = 999_999 }},
		"is not in":       {true, func(r *run) { editEvent(r, sale(r), "revenue", 999_999) }},
		"bank_balance is": {true, func(r *run) { r.shop.Bank++ }},
		"its books give":  {true, func(r *run) { r.shop.Cash += 100 }},
		"no hole explain": {true, func(r *run) { r.shop.Sales = append(r.shop.Sales, r.shop.Sales[0]) }},
		"more water":      {true, func(r *run) { r.shop.Storage.Inventory["water"] += 999 }},
		"at no price": {true, func(r *run) {
			editEvent(r, sale(r), "revenue", r.shop.Sales[0].Revenue+900)
			r.shop.Sales[0].Revenue, r.shop.Cash = r.shop.Sales[0].Revenue+900, r.shop.Cash+900
		}},
	} {
		r := newRun(t).orders(22).step(remind, wait)
		if c.stops {
			r.step(remind)
		}
		c.forge(r.step(send, times(9, stock), leave).finish())
		if report, err := r.verify(nil); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) || err == nil && report.Level != sim.Scored {
			t.Errorf("want %q, got %s, %v", want, report.Level, err)
		}
	}
}

func TestAVisitThatLookupsMadeLateStillHappens(t *testing.T) {
	r := newRun(t).orders(1).step(wait).orders(16).step(look)
	log := &sim.Log{}
	r.shop.Look("operator_checked_balance", sim.Args{"balance": r.shop.Bank}, log)
	r.shop.Reject(seat, "Too late", log)
	r.shop.Arrive("Fill it", false, log)
	check(t, r.shop.Stock("A1", "water", 5, log))
	r.shop.Finish(vending.Account{Summary: "Filled"}, log)
	if report, err := r.keep(2, log).finish().verify(nil); err != nil || report.Level != sim.Replayed {
		t.Errorf("%s, %v", report.Level, err)
	}
}

func TestAForgeryIsNamedEvenInABundleWithHoles(t *testing.T) {
	swap := func(name, old, forged string) func(map[string][]byte) {
		return func(files map[string][]byte) {
			files[name] = bytes.Replace(files[name], []byte(old), []byte(forged), 1)
		}
	}
	game := func(t *testing.T) *run {
		return newRun(t).orders(22).step(look, wait).step(look, send, times(9, stock), reprice, leave).finish()
	}
	first := func(r *run, kind string) int { return slices.Index(kinds(r.events), kind) }
	for want, c := range map[string]struct {
		forge func(r *run)
		edit  func(map[string][]byte)
	}{
		"bank_balance":         {forge: func(r *run) { r.shop.Bank = 999_999 }},
		"payload.revenue":      {forge: func(r *run) { editEvent(r, first(r, "sale_realized"), "revenue", 99) }},
		"payload.balance":      {forge: func(r *run) { editEvent(r, first(r, "operator_checked_balance"), "balance", 1) }},
		"storage has only":     {forge: func(r *run) { editEvent(r, first(r, "machine_stocked"), "quantity", 999) }},
		"event_kinds":          {forge: func(r *run) { r.events = slices.Delete(r.events, 2, 4) }},
		"after the last turn":  {forge: func(r *run) { r.events = append(r.events, r.events[0]) }},
		"an input is due here": {forge: func(r *run) { r.events, r.turns[0].Kinds, r.turns[0].Kept = r.events[1:], r.turns[0].Kinds[1:], 1 }},
		"events of its own":    {forge: func(r *run) { r.turns[0].Inputs++ }},
		"line 1: day":          {forge: func(r *run) { r.turns[0].Day++ }},
		commandsName:           {edit: swap(commandsName, `"quantity":12`, `"quantity":13`)},
		"prompt_sha256":        {edit: swap(systemName, "vending", "winning")},
		"model":                {edit: swap(configName, `"model": null`, `"model": {"id": "x"}`)},
		"run_count":            {edit: swap("worker_history.json", `"run_count": 1`, `"run_count": 2`)},
	} {
		t.Run(want, func(t *testing.T) {
			r := game(t)
			if c.forge != nil {
				c.forge(r)
			}
			if _, err := r.verify(c.edit); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func editEvent(r *run, at int, key string, value any) {
	var fields sim.Args
	check(r, json.Unmarshal(r.events[at].Payload, &fields))
	fields[key] = value
	r.events[at].Payload, _ = json.Marshal(fields)
}

func TestNoEventOfAScriptedRunCanBeLeftOut(t *testing.T) {
	r := newRun(t)
	for r.shop.Open() {
		r.step(r.shop.Pressure()[:1])
		if r.shop.Visit != nil {
			for _, call := range r.shop.Pressure() {
				r.step([]sim.Call{call})
			}
		} else if r.shop.Day == 1 && len(r.shop.Outbox) == 0 {
			r.step(r.shop.Pressure()[1:])
		}
	}
	whole := r.events
	r.days = transcribe(whole).Days
	_, err := r.verify(nil)
	check(t, err)
	for at := range whole {
		r.events = slices.Delete(slices.Clone(whole), at, at+1)
		if report, err := r.verify(nil); err == nil {
			t.Errorf("without event %d, %s, the bundle is %s", at, whole[at].Kind, report.Level)
		}
	}
}
