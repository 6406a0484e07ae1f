package persistence

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A twin of a value is what decoding its JSON would give, made without decoding,
// which costs ten times as much. Where that is in any doubt there is no twin.

// makeTwin turns the shallow copy of a value, whose JSON has so many bytes, into its twin,
// and reports whether it could. Not even strings stay shared: one may be part of a long one.
func makeTwin(copied reflect.Value, bytes int) bool {
	var p pass
	p.texts.Grow(bytes / 2)
	return shapeOf(copied.Type())().mirror(copied, &p)
}

// copyTwin sets to a copy of twin that has its own slices, maps and pointers.
func copyTwin(to, twin reflect.Value) {
	to.Set(twin)
	shapeOf(to.Type())().mirror(to, &pass{ofTwin: true})
}

// pass is one walk over a shallow copy.
type pass struct {
	// ofTwin marks the copy of a twin, which needs no checks and can share its strings.
	ofTwin bool
	texts  strings.Builder // holds the strings of any other
}

// shape is what JSON makes of a type.
type shape struct {
	// opaque marks a type that has its own encoding, or whose encoding loses something.
	opaque bool
	elem   func() *shape
	// fields are those that may need work, and shared those of them that hold references.
	fields, shared []field
}

type field struct {
	index               []int
	shape               func() *shape
	omitEmpty, omitZero bool
	unstored            bool
}

var shapes sync.Map // reflect.Type to func() *shape

// shapeOf is lazy, since a type may hold itself.
func shapeOf(t reflect.Type) func() *shape {
	known, found := shapes.Load(t)
	if !found {
		known, _ = shapes.LoadOrStore(t, sync.OnceValue(func() *shape { return newShape(t) }))
	}
	return known.(func() *shape)
}

func newShape(t reflect.Type) *shape {
	s := &shape{opaque: encodesItself(t)}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		s.elem = shapeOf(t.Elem())
	case reflect.Map:
		s.elem, s.opaque = shapeOf(t.Elem()), s.opaque || t.Key() != reflect.TypeFor[string]()
	case reflect.Struct:
		s.addFields(t, nil, map[string]bool{})
	case reflect.Interface, reflect.Array:
		s.opaque = true
	}
	return s
}

func encodesItself(t reflect.Type) bool {
	return t == reflect.TypeFor[json.Number]() || slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.Unmarshaler](), reflect.TypeFor[interface{ IsZero() bool }](),
		reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler](),
	}, reflect.PointerTo(t).Implements)
}

// addFields takes in those of embedded structs too. Of two with one name, JSON drops one or both.
func (s *shape) addFields(t reflect.Type, path []int, names map[string]bool) {
	for f := range t.Fields() {
		index, tag := slices.Concat(path, f.Index), f.Tag.Get("json")
		name, rest, _ := strings.Cut(tag, ",")
		if f.Anonymous && tag == "" && f.Type.Kind() == reflect.Struct {
			s.addFields(f.Type, index, names)
			continue
		}
		options := strings.Split(rest, ",")
		own := field{index, shapeOf(f.Type), slices.Contains(options, "omitempty"), slices.Contains(options, "omitzero"), tag == "-" || !f.IsExported()}
		if name == "" {
			name = f.Name
		}
		s.opaque = s.opaque || f.Anonymous || !own.unstored && names[name]
		names[name] = names[name] || !own.unstored
		if own.unstored || !isScalar(f.Type) || encodesItself(f.Type) {
			s.fields = append(s.fields, own)
			if !own.unstored && !isScalar(f.Type) && f.Type.Kind() != reflect.String {
				s.shared = append(s.shared, own)
			}
		}
	}
}

// mirror turns a shallow copy into a twin, and reports whether it could.
func (s *shape) mirror(v reflect.Value, p *pass) bool {
	switch kind := v.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return true
	case s.opaque:
		return p.ofTwin
	case kind == reflect.String && !p.ofTwin:
		from := p.texts.Len()
		p.texts.WriteString(v.String())
		v.SetString(p.texts.String()[from:])
		return utf8.ValidString(v.String())
	case kind == reflect.Struct:
		return s.mirrorFields(v, p)
	case isNull(v):
		return true
	case kind == reflect.Pointer:
		own := reflect.New(v.Type().Elem())
		own.Elem().Set(v.Elem())
		v.Set(own)
		return !isNull(own.Elem()) && s.elem().mirror(own.Elem(), p)
	case kind == reflect.Slice:
		return s.mirrorSlice(v, p)
	case kind == reflect.Map:
		return s.mirrorMap(v, p)
	}
	return true
}

// isScalar is true of booleans and numbers.
func isScalar(t reflect.Type) bool { return t.Kind() <= reflect.Float64 }

func isNull(v reflect.Value) bool {
	kind := v.Kind()
	return (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface) && v.IsNil()
}

func (s *shape) mirrorFields(v reflect.Value, p *pass) bool {
	fields := s.fields
	if p.ofTwin {
		fields = s.shared
	}
	for i := range fields {
		f := &fields[i]
		value := v.FieldByIndex(f.index)
		switch kind := value.Kind(); {
		case f.unstored:
			if !value.IsZero() {
				return false
			}
		case f.omitEmpty && (kind == reflect.Slice || kind == reflect.Map) && value.Len() == 0:
			value.SetZero()
		case f.omitZero && value.IsZero():
		case !f.shape().mirror(value, p):
			return false
		}
	}
	return true
}

func (s *shape) mirrorSlice(v reflect.Value, p *pass) bool {
	own := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	reflect.Copy(own, v)
	v.Set(own)
	elem := s.elem()
	if isScalar(v.Type().Elem()) && !elem.opaque {
		return true
	}
	for i := range v.Len() {
		if !elem.mirror(v.Index(i), p) {
			return false
		}
	}
	return true
}

func (s *shape) mirrorMap(v reflect.Value, p *pass) bool {
	own, value := reflect.MakeMapWithSize(v.Type(), v.Len()), reflect.New(v.Type().Elem()).Elem()
	for key, stored := range v.Seq2() {
		if value.Set(stored); !utf8.ValidString(key.String()) || !s.elem().mirror(value, p) {
			return false
		}
		own.SetMapIndex(reflect.ValueOf(strings.Clone(key.String())), value)
	}
	v.Set(own)
	return true
}
