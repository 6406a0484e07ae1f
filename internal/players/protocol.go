package players

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"lemon/scenarios/sim"
)

// The messages here are upstream LemonSim's, with seat added.
const protocol = "lemon_sim.external.v0"

// hello has null for what the game lacks.
type hello struct {
	Type     string `json:"type"`
	Protocol string `json:"protocol"`
	SimID    string `json:"sim_id"`
	Scenario string `json:"scenario"`
	Seat     string `json:"seat"`
	Preset   any    `json:"preset"`
	Seed     int64  `json:"seed"`
	MaxDays  any    `json:"max_days"`
	MaxTurns any    `json:"max_turns"`
}

func newHello(scenario *sim.Scenario, setup sim.Setup, seat string) hello {
	h := hello{
		Type: "hello", Protocol: protocol, SimID: setup.ID, Scenario: scenario.Name, Seat: seat, Seed: setup.Seed,
		MaxDays: setup.Settings["max_days"], MaxTurns: setup.Settings["max_turns"],
	}
	for _, name := range slices.Sorted(maps.Keys(scenario.Presets)) {
		if preset, err := scenario.NewSetup(setup.Seed, name, nil); err == nil && maps.Equal(preset.Settings, setup.Settings) {
			h.Preset = name
			break
		}
	}
	return h
}

type object = map[string]any

func decisionRequest(d *sim.Decision, tools []toolSchema) object {
	sections := make([]object, len(d.Sections))
	for i, section := range d.Sections {
		sections[i] = object{"name": section.ID, "text": strings.TrimSpace(section.Text)}
	}
	return object{
		"type": "decision_request", "turn": d.Own, "seat": d.Seat, "tools": tools,
		"observation": object{"system_prompt": d.System, "sections": sections},
	}
}

func toolResult(d *sim.Decision, tool string, result sim.Result) object {
	return object{
		"type": "tool_result", "turn": d.Own, "name": tool,
		"result": object{"is_error": result.Rejected, "text": result.Text, "details": object{}},
	}
}

func gameOver(reason string) object {
	if reason == "completed" {
		reason = "run_complete" // as the protocol spells it
	}
	return object{"type": "game_over", "reason": reason}
}

// toolCall is the one message that a program sends.
type toolCall struct {
	Type      string          `json:"type"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Turn      *int            `json:"turn"`
}

func parseCall(line []byte) (call toolCall, valid bool) {
	err := json.Unmarshal(line, &call)
	call.Name = strings.ToLower(strings.TrimSpace(call.Name))
	return call, err == nil && call.Type == "tool_call" && call.Name != "" && bytes.HasPrefix(call.Arguments, []byte("{"))
}
