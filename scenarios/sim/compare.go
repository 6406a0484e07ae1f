package sim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Difference is the first place at which two values differ.
type Difference struct {
	// Path is like "machine.slots.A1" or "sales[3]", and "" for the whole.
	Path string `json:"path"`
	// A and B are JSON, cut if long, or "nothing".
	A string `json:"a"`
	B string `json:"b"`
}

// Compare returns nil if a and b are equal as JSON, whatever their order of keys
// and spelling of numbers. It passes over object keys that are among ignored.
func Compare(a, b any, ignored ...string) *Difference {
	first, second := encoded(a), encoded(b)
	if bytes.Equal(first, second) {
		return nil
	}
	return compare("", parsed(first), parsed(second), ignored)
}

// Mismatch is the error of a bundle that records A where the rules give B.
func (d *Difference) Mismatch(where string) error {
	if d.Path != "" {
		where += ": " + d.Path
	}
	return mismatchf("%s is recorded as %s, but the replay gives %s", where, d.A, d.B)
}

func encoded(value any) []byte {
	if raw, isJSON := value.(json.RawMessage); isJSON {
		return raw
	}
	data, err := json.Marshal(value)
	if err != nil {
		return []byte(err.Error())
	}
	return data
}

// special stands for what is missing or is not JSON. It equals no JSON value.
type special string

const nothing special = "nothing"

func parsed(data []byte) (value any) {
	if data == nil {
		return nothing
	}
	if json.Unmarshal(data, &value) != nil {
		return special(fmt.Sprintf("invalid JSON %.80q", data))
	}
	return value
}

func compare(path string, a, b any, ignored []string) *Difference {
	switch a := a.(type) {
	case map[string]any:
		if b, alike := b.(map[string]any); alike {
			return compareObjects(path, a, b, ignored)
		}
	case []any:
		if b, alike := b.([]any); alike {
			for i := range max(len(a), len(b)) {
				if d := compare("", item(a, i), item(b, i), ignored); d != nil {
					return d.under(fmt.Sprintf("%s[%d]", path, i))
				}
			}
			return nil
		}
	case special:
	default:
		if a == b {
			return nil
		}
	}
	return &Difference{Path: path, A: shown(a), B: shown(b)}
}

func compareObjects(path string, a, b map[string]any, ignored []string) *Difference {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	// An event of another kind differs in everything, and its kind says it best.
	if at := slices.Index(keys, "kind"); at > 0 {
		keys = slices.Insert(keys, 0, "kind")
	}
	for _, key := range slices.Compact(keys) {
		if !slices.Contains(ignored, key) {
			if d := compare("", field(a, key), field(b, key), ignored); d != nil {
				return d.under(fmt.Sprintf("%.100s", key)).under(path)
			}
		}
	}
	return nil
}

func (d *Difference) under(parent string) *Difference {
	if parent != "" && d.Path != "" && !strings.HasPrefix(d.Path, "[") {
		parent += "."
	}
	d.Path = parent + d.Path
	return d
}

func item(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nothing
}

func field(object map[string]any, key string) any {
	if value, found := object[key]; found {
		return value
	}
	return nothing
}

func shown(value any) string {
	text := cmp.Or(string(as[special](value)), string(encoded(value)))
	if len(text) > 200 {
		return strings.ToValidUTF8(text[:200], "") + "…"
	}
	return text
}

// compareFiles compares .json files, or .jsonl files line by line. It returns
// where they differ, in words.
func compareFiles(name string, a, b file) (where string, d *Difference, err error) {
	if a.sum == b.sum {
		return "", nil, nil
	}
	if strings.HasSuffix(name, ".jsonl") {
		return compareLines(name, a.lines, b.lines)
	}
	first, errFirst := a.whole()
	second, errSecond := b.whole()
	return name, Compare(json.RawMessage(first), json.RawMessage(second)), cmp.Or(errFirst, errSecond)
}

func compareLines(name string, a, b lineSeq) (where string, d *Difference, err error) {
	first, stopFirst := iter.Pull2(a)
	defer stopFirst()
	second, stopSecond := iter.Pull2(b)
	defer stopSecond()
	for i := 0; ; i++ {
		x, errFirst, _ := first()
		y, errSecond, _ := second()
		if err := cmp.Or(errFirst, errSecond); err != nil || x == nil && y == nil {
			return "", nil, err
		}
		if d := Compare(x, y); d != nil {
			return lineName(name, i), d, nil
		}
	}
}

// lineName counts events from 0, as they are numbered, and other lines from 1.
func lineName(name string, index int) string {
	if strings.HasSuffix(name, eventsName) {
		return fmt.Sprintf("%s, event %d", name, index)
	}
	return fmt.Sprintf("%s, line %d", name, index+1)
}

// asMismatch returns the error, if any, in what a comparison with a replay found.
func asMismatch(where string, d *Difference, err error) error {
	if err == nil && d != nil {
		return d.Mismatch(where)
	}
	return err
}

// Divergence is where a file of two bundles first differs.
type Divergence struct {
	Where string `json:"where"`
	Difference
}

// Diff compares what two bundles record. It verifies neither. A file that can no
// longer be read is a divergence, whose Where says why.
func Diff(a, b *Bundle) []Divergence {
	all := []Divergence{}
	for _, name := range []string{configName, actionsName, eventsName, "arena_" + eventsName, worldName, scorecardName, usageName} {
		if where, d, err := compareFiles(name, a.files[name], b.files[name]); err != nil {
			all = append(all, Divergence{Where: err.Error()})
		} else if d != nil {
			all = append(all, Divergence{where, *d})
		}
	}
	return all
}
