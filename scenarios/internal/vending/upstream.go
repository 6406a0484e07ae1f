package vending

import (
	"encoding/json"
	"maps"
	"slices"

	"lemon/messages"
	"lemon/scenarios/sim"
)

// What upstream's bundles are like.
const (
	// Version is that of the rules there.
	Version = "2.0.0"
	// Window is how many events of one step its log keeps: the last ones.
	Window = 25
)

// Mismatchf returns the error of a bundle that disagrees with itself or the rules.
func Mismatchf(format string, args ...any) error {
	return messages.Errorf(sim.CodeMismatch, format, args...)
}

// wording has the keys whose text upstream's rules word differently from ours,
// by field of the world.
var wording = map[string][]string{
	"inbox":                  {"subject", "body", "detected_items"},
	"supplier_reply_history": {"subject", "detected_items"},
	"supplier_quote_history": {"subject"},
	"supplier_directory":     {"description"},
}

// Differences compares a world of upstream's with the shop. It returns the first
// difference in each field, passing over wording and any keys that are ignored.
func (s *Shop) Differences(recorded json.RawMessage, ignored ...string) (all []*sim.Difference) {
	var has, wants map[string]json.RawMessage
	replayed, err := json.Marshal(s)
	if err != nil || json.Unmarshal(replayed, &wants) != nil || json.Unmarshal(recorded, &has) != nil {
		return []*sim.Difference{sim.Compare(recorded, s)}
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(has)), maps.Keys(wants))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if d := sim.Compare(has[key], wants[key], slices.Concat(wording[key], ignored)...); d != nil {
			if d.Path != "" && d.Path[0] != '[' {
				key += "."
			}
			d.Path = key + d.Path
			all = append(all, d)
		}
	}
	return all
}
