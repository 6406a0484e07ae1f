package sim_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"lemon/scenarios/sim"
)

func TestCompare(t *testing.T) {
	long := strings.Repeat("é", 200)
	for name, c := range map[string]struct{ a, b, want string }{
		"order and spelling": {`{"a":1.0e3,"b":"\u003c"}`, `{ "b":"<", "a":1000 }`, "<nil>"},
		"ignored, anywhere":  {`[{"ts":1}]`, `[{"ts":2}]`, "<nil>"},
		"nested":             {`{"a":{"b":[0,[{"c":1}]]}}`, `{"a":{"b":[0,[{"c":2}]]}}`, "&{a.b[1][0].c 1 2}"},
		"first key":          {`{"z":1,"a":1}`, `{"z":2,"a":2}`, "&{a 1 2}"},
		"kind before all":    {`{"a":1,"kind":"x"}`, `{"a":2,"kind":"y"}`, `&{kind "x" "y"}`},
		"null is something":  {`{"a":null}`, `{}`, "&{a null nothing}"},
		"shorter list":       {`[1]`, `[1,"nothing"]`, `&{[1] nothing "nothing"}`},
		"other type":         {`{"a":[]}`, `{"a":{}}`, "&{a [] {}}"},
		"number and text":    {`1`, `"1"`, `&{ 1 "1"}`},
		"long":               {`"` + long + `"`, `1`, `&{ "` + long[:198] + "… 1}"},
		"long key":           {`{"` + long + `":1}`, `{}`, "&{" + long[:200] + " 1 nothing}"},
		"not JSON":           {`{`, `{}`, `&{ invalid JSON "{" {}}`},
	} {
		if got := fmt.Sprint(sim.Compare(json.RawMessage(c.a), json.RawMessage(c.b), "ts")); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if sim.Compare(json.RawMessage(long+"a"), json.RawMessage(long+"b")) == nil {
		t.Error("texts that begin alike, and are not JSON, are equal")
	}
}

func TestDiffSaysWhereEachFileFirstDiffers(t *testing.T) {
	steady := played(t, stepper)
	diff := func(other files) string {
		return fmt.Sprint(sim.Diff(open(t, steady.write(t, t.TempDir())), open(t, other.write(t, t.TempDir()))))
	}
	if got := diff(steady.with("scorecard.json", "4", "4.0")); got != "[]" {
		t.Errorf("equal games differ in %s", got)
	}
	holds(t, diff(played(t, opening(stepper, calling("run", sim.Args{"steps": 3}, nil)))),
		"[{actions.jsonl, line 3 {calls[0].arguments.content", "{events.jsonl, event 3 {payload.steps 1 3}}",
		"{final_world.json {at[1] 3 1}} {usage.json {actors.Ann.cost_usd 1 0.5}}]")
	holds(t, diff(steady.without("scorecard.json")), `[{scorecard.json { {"ann":{"at":4},"slips":0} nothing}}]`)
}
