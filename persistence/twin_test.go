package persistence

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type (
	plain struct {
		Name    string
		Count   int               `json:"count,omitempty"`
		Cost    *float64          `json:"cost"`
		Kept    []string          `json:"kept"`
		Dropped []string          `json:"dropped,omitempty"`
		Bytes   []byte            `json:"bytes,omitzero"`
		Table   map[string][]leaf `json:"table,omitempty"`
		Leaf    leaf              `json:"leaf,omitzero"`
		Next    *plain            `json:"next,omitempty"`
		leaf
	}
	leaf struct {
		Text string
		List []int `json:"list,omitempty"`
	}
	shouted string
)

func (s shouted) MarshalText() ([]byte, error) { return []byte(strings.ToUpper(string(s))), nil }

func drawLeaf(t *rapid.T) leaf {
	return leaf{rapid.String().Draw(t, "text"), drawSlice(t, rapid.Int())}
}

// drawSlice gives nil and empty slices alike.
func drawSlice[E any](t *rapid.T, elem *rapid.Generator[E]) []E {
	if rapid.Bool().Draw(t, "nil") {
		return nil
	}
	return append([]E{}, rapid.SliceOfN(elem, 0, 2).Draw(t, "slice")...)
}

func drawPlain(t *rapid.T, depth int) *plain {
	p := &plain{
		Name: rapid.String().Draw(t, "name"), Count: rapid.Int().Draw(t, "count"), Cost: rapid.Ptr(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), true).Draw(t, "cost"),
		Kept: drawSlice(t, rapid.String()), Dropped: drawSlice(t, rapid.String()), Bytes: drawSlice(t, rapid.Byte()), Leaf: drawLeaf(t), leaf: drawLeaf(t),
		Table: rapid.MapOfN(rapid.String(), rapid.Custom(func(t *rapid.T) []leaf { return drawSlice(t, rapid.Custom(drawLeaf)) }), 0, 2).Draw(t, "table"),
	}
	if depth > 0 && rapid.Bool().Draw(t, "deeper") {
		p.Next = drawPlain(t, depth-1)
	}
	return p
}

// scribble changes all that can be changed through a value.
func scribble(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		scribble(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			scribble(field)
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			scribble(item)
		}
	}
	if v.Kind() == reflect.Map {
		v.Clear()
	} else if v.CanSet() {
		v.SetZero()
	}
}

// readsAsJSON stores a value, spoils it and each reading of it, and reports whether it had a twin.
func readsAsJSON[T any](t rapid.TB, value T) bool {
	t.Helper()
	stored, err := encode(new(value))
	var want T
	if err == nil {
		err = json.Unmarshal(stored.bytes, &want)
	}
	if err != nil {
		t.Fatal(err)
	}
	scribble(reflect.ValueOf(&value))
	for range 2 {
		var got T
		if err := stored.decode(&got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s is read as %#v (%v), and decodes to %#v", stored.bytes, got, err, want)
		}
		scribble(reflect.ValueOf(&got))
	}
	return stored.twin.IsValid()
}

func TestATwinIsWhatTheJSONDecodesToAndSharesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if !readsAsJSON(t, *drawPlain(t, 2)) {
			t.Fatal("a plain value has no twin")
		}
	})
}

func TestWhatJSONWouldChangeIsDecoded(t *testing.T) {
	type hidden struct {
		Memo   string `json:"-"`
		secret int
	}
	type shadowed struct {
		Text string
		leaf
	}
	type Leaf leaf
	for name, twinned := range map[string]bool{
		"bytes that are no text":   readsAsJSON(t, leaf{Text: "caf\xe9"}),
		"a key that is no text":    readsAsJSON(t, map[string]int{"\xff": 1}),
		"a field that is left out": readsAsJSON(t, hidden{Memo: "m"}),
		"an unexported field":      readsAsJSON(t, hidden{secret: 1}),
		"a hidden field":           readsAsJSON(t, shadowed{"outer", leaf{Text: "inner"}}),
		"an embedded pointer":      readsAsJSON(t, struct{ *Leaf }{&Leaf{}}),
		"a time":                   readsAsJSON(t, struct{ At time.Time }{time.Now()}),
		"its own encoding":         readsAsJSON(t, struct{ Word []shouted }{[]shouted{"quiet"}}),
		"raw JSON":                 readsAsJSON(t, struct{ Raw json.RawMessage }{[]byte(`{ "a": "<" }`)}),
		"no raw JSON":              readsAsJSON(t, struct{ Raw json.RawMessage }{}),
		"a number in an interface": readsAsJSON(t, map[string]any{"n": 1}),
		"a pointer to nothing":     readsAsJSON(t, struct{ List *[]int }{new([]int)}),
	} {
		if twinned {
			t.Errorf("a value with %s has a twin", name)
		}
	}
	if !readsAsJSON(t, hidden{}) {
		t.Error("fields that lose nothing cost a value its twin")
	}
}

func TestAValueThatCameBackEmptyIsNoJSON(t *testing.T) {
	for _, pointer := range []any{new(json.RawMessage), new(string), new(plain)} {
		if (&row{}).decode(pointer) == nil {
			t.Errorf("it was taken for a %T", pointer)
		}
	}
}
