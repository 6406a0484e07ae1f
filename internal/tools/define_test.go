package tools

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

type sampleParams struct {
	Name  string `json:"name" doc:"Who"`
	Count int    `json:"count,omitempty"`
	Loud  bool   `json:"loud,omitempty"`
	Items []struct {
		Kind string `json:"kind" enum:"red,green"`
	} `json:"items,omitempty"`
}

var sampleTool = Define("sample", Edits, "A sample.", func(_ Env, p sampleParams) (Plan, error) {
	return Plan{Summary: fmt.Sprint(p)}, nil
})

func TestSchemaComesFromTheStruct(t *testing.T) {
	const want = `{"type":"object","properties":{"count":{"type":"integer"},` +
		`"items":{"type":"array","items":{"type":"object","properties":{"kind":{"type":"string","enum":["red","green"]}},"required":["kind"]}},` +
		`"loud":{"type":"boolean"},"name":{"type":"string","description":"Who"}},"required":["name"]}`
	if spec := sampleTool.Spec(); string(spec.Schema) != want || spec.Name != "sample" || spec.Effect != Edits {
		t.Errorf("got %s, %v, %s", spec.Name, spec.Effect, spec.Schema)
	}
}

func TestSlipsOfTypeAreForgiven(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"name":"a","count":2,"items":[{"kind":"red"}]}`: "{a 2 false [{red}]}",
		`{"name":7,"count":"2","loud":"true"}`:            "{7 2 true []}",
		`{"name":"","count":null}`:                        "{ 0 false []}",
		`{"name":true}`:                                   "{true 0 false []}",
		`{"name":12345678901234567890}`:                   "{12345678901234567890 0 false []}",
		`{"name":1.10,"count":2.0}`:                       "{1.10 2 false []}",
		`{"name":"a","items":{"kind":"red"}}`:             "{a 0 false [{red}]}",
	} {
		if plan, err := sampleTool.Plan(Env{}, json.RawMessage(arguments)); err != nil || plan.Summary != want {
			t.Errorf("%s gave %q, %v", arguments, plan.Summary, err)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for arguments, want := range map[string]string{
		`[1]`:                                    "not a JSON object",
		`{"name":"a`:                             "not a JSON object",
		`{"name":"a"}{"name":"b"}`:               "not a JSON object",
		`null`:                                   `"name" is required`,
		`{"name":null}`:                          `"name" is required`,
		`{"name":"a","cuont":1}`:                 `did you mean "count"?`,
		`{"name":"a","count":"many"}`:            "count",
		`{"name":"a","count":1.5}`:               "count",
		`{"name":"a","count":1e30}`:              "count",
		`{"name":{"a":1}}`:                       "name",
		`{"name":"a","items":[{}]}`:              `"kind" is required`,
		`{"name":"a","items":[null]}`:            "items",
		`{"name":"a","items":[{"kind":"gren"}]}`: `did you mean "green"?`,
		`{"name":"a","items":[{"kind":1}]}`:      `kind cannot be "1"`,
		`{"name":"a","items":{"kind":"blue"}}`:   `kind cannot be "blue"`,
	} {
		if _, err := sampleTool.Plan(Env{}, json.RawMessage(arguments)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", arguments, err, want)
		}
	}
}
