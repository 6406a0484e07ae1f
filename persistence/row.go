package persistence

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// row is the value of a key, or its lack of one. It never changes.
type row struct {
	bytes []byte        // nil if there is none
	twin  reflect.Value // what they decode to, if that is at hand
}

var absent = new(row)

// encode makes a row of what pointer points to, and may change that.
func encode(pointer any) (*row, error) {
	if raw, isRaw := pointer.(*Raw); isRaw {
		return &row{bytes: append([]byte{}, *raw...)}, nil
	}
	value := reflect.ValueOf(pointer).Elem()
	encoded, err := json.Marshal(value.Interface())
	r := &row{bytes: encoded}
	if err == nil && len(encoded) <= recentRowBytes && makeTwin(value, len(encoded)) {
		r.twin = value
	}
	return r, err
}

// decode sets what pointer points to, which then shares nothing that can be changed.
func (r *row) decode(pointer any) error {
	switch raw := pointer.(type) {
	case *Raw:
		*raw = bytes.Clone(r.bytes)
		return nil
	case *json.RawMessage:
		if len(r.bytes) > 0 { // or else Badger could not read it, which decoding will report
			*raw = bytes.Clone(r.bytes)
			return nil
		}
	}
	if value := reflect.ValueOf(pointer).Elem(); r.twin.IsValid() && r.twin.Type() == value.Type() {
		copyTwin(value, r.twin)
		return nil
	}
	return json.Unmarshal(r.bytes, pointer)
}
