package sim_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"lemon/messages"
	"lemon/scenarios/sim"
)

var probe = sim.Tool{
	Name: "probe",
	Params: []sim.Param{
		{Name: "count", Type: sim.Integer, Doc: "How many.", Min: 1, Max: 9},
		{Name: "price", Type: sim.Number, Optional: true},
		{Name: "size", Type: sim.String, Choices: []string{"small", "large"}, Default: "small"},
		{Name: "note", Type: sim.String, Max: 3, Optional: true},
		{Name: "rush", Type: sim.Boolean, Optional: true},
	},
	Do: func(a sim.Args, _ *sim.Log) (string, error) {
		return fmt.Sprintf("%d %v %s %q %v of %d", a.Int("count"), a.Float("price"), a.String("size"), a.String("note"), a.Bool("rush"), len(a)), nil
	},
}

// The words of these rejections are in bundles, and so may never change.
func TestArgumentsAreChecked(t *testing.T) {
	const (
		count     = "count must be a whole number from 1 to 9"
		price     = "price must be a number from -1000000000 to 1000000000"
		malformed = "the arguments are not a JSON object of a usable size"
	)
	s := newRace(func(r *sim.Rules[race]) {
		r.Tools = func(w *race, turn sim.Turn) []sim.Tool { return append(w.tools(turn), probe) }
	})
	cases := map[string]string{
		`{"count":2}`: `2 0 small "" false of 2`,
		`{"count":9.0,"price":-1.5,"size":"large","note":"äöü","rush":true}`: `9 -1.5 large "äöü" true of 5`,
		`{"count":" 3 ","price":"2.5","rush":"true"}`:                        `3 2.5 small "" true of 4`,
		`{"count":1,"size":null,"note":null,"unknown":{"a":1}}`:              `1 0 small "" false of 2`,
		"{\"count\":1,\"note\":\"\xff\"}":                                    "1 0 small \"\ufffd\" false of 3",

		``: "count is missing", `null`: "count is missing", `{"count":null}`: "count is missing",
		`{"count":0}`: count, `{"count":10}`: count, `{"count":1.5}`: count, `{"count":"two"}`: count, `{"count":true}`: count,
		`{"count":1,"price":"NaN"}`: price, `{"count":1,"price":"Inf"}`: price, `{"count":1,"price":1e10}`: price,
		`{"count":1,"size":"huge"}`: "size must be one of: small, large",
		`{"count":1,"note":"four"}`: "note must have at most 3 characters",
		`{"count":1,"note":4}`:      "note must be text",
		`{"count":1,"rush":1}`:      "rush must be true or false",

		`{"count":`: malformed, `[1]`: malformed, `"count"`: malformed, `{"count":1e999}`: malformed,
		`{"count":1,"x":"` + strings.Repeat("x", 128<<10) + `"}`:                  malformed,
		`{"count":` + strings.Repeat("[", 9999) + strings.Repeat("]", 9999) + `}`: count,
	}
	play(t, s, match(newOut(t), opening(func(d *sim.Decision) error {
		for arguments, want := range cases {
			got := d.Call("probe", json.RawMessage(arguments))
			if got != (sim.Result{Text: want, Rejected: !strings.Contains(want, " small ") && !strings.Contains(want, " large ")}) {
				t.Errorf("%.80s gives %+v, want %q", arguments, got, want)
			}
		}
		return stepper(d)
	})))
}

func TestSchemaTellsWhatIsChecked(t *testing.T) {
	want := json.RawMessage(`{"type":"object","required":["count"],"properties":{
		"count":{"type":"integer","description":"How many.","minimum":1,"maximum":9},"price":{"type":"number"},
		"size":{"type":"string","enum":["small","large"]},"note":{"type":"string"},"rush":{"type":"boolean"}}}`)
	if d := sim.Compare(probe.Schema(), want); d != nil {
		t.Errorf("%+v", d)
	}
}

func TestSettingsLieOverAPresetAndTheDefaults(t *testing.T) {
	s := newRace()
	for _, c := range []struct {
		preset   string
		settings sim.Args
		goal     int
	}{{"", nil, 4}, {"long", nil, 40}, {"long", sim.Args{"goal": "9"}, 9}} {
		setup, err := s.NewSetup(-3, c.preset, c.settings)
		if err != nil || setup.Settings.Int("goal") != c.goal || setup.ID != "race_-3" {
			t.Errorf("%+v gives %+v, %v", c, setup, err)
		}
	}
	_, err := s.NewSetup(1, "short", nil)
	fails(t, err, messages.CodeUsage, `no preset "short"; use long`)
	_, err = s.NewSetup(1, "", sim.Args{"gaol": 3})
	fails(t, err, messages.CodeUsage, `no setting "gaol"; use goal`)
	_, err = s.NewSetup(1, "", sim.Args{"goal": 0})
	fails(t, err, messages.CodeUsage, "goal must be a whole number from 1 to 100000")
}
