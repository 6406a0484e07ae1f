package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/mitchellh/mapstructure"

	"lemon/internal/suggest"
)

// Define makes a tool whose parameters are the fields of the struct P. A field
// is named by its json tag, described by its doc tag, limited by its enum tag,
// and required unless it is omitempty. A rare one is tagged shown:"no": the tool
// takes it, but its schema, which requests pay for, leaves it out.
func Define[P any](name string, effect Effect, description string, plan func(Env, P) (Plan, error)) Tool {
	return &typed[P]{Spec{Name: name, Description: description, Effect: effect}, sync.OnceValue(encodedSchema[P]), plan}
}

type typed[P any] struct {
	spec   Spec
	schema func() json.RawMessage
	plan   func(Env, P) (Plan, error)
}

func (t *typed[P]) outline() Spec { return t.spec }

func (t *typed[P]) Spec() Spec {
	spec := t.spec
	spec.Schema, spec.Plain = t.schema(), true
	return spec
}

func encodedSchema[P any]() json.RawMessage {
	shown := schemaOf(reflect.TypeFor[P]())
	for field := range reflect.TypeFor[P]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Tag.Get("shown") == "no" {
			delete(shown.Properties, key)
		}
	}
	encoded, _ := json.Marshal(shown) // strings, slices and maps
	return encoded
}

// Plan forgives what models often get wrong, such as a number in quotes, but
// not an unknown parameter: ignoring one would do something else than was meant.
func (t *typed[P]) Plan(env Env, arguments json.RawMessage) (Plan, error) {
	var given map[string]any
	reader := json.NewDecoder(bytes.NewReader(arguments))
	reader.UseNumber() // a number that is meant as text keeps its digits
	if err := reader.Decode(&given); err != nil {
		return Plan{}, fmt.Errorf("the arguments are not a JSON object: %w", err)
	}
	if _, err := reader.Token(); !errors.Is(err, io.EOF) {
		return Plan{}, errors.New("the arguments are not a JSON object: more follows the first")
	}
	if err := schemaOf(reflect.TypeFor[P]()).conformObject(given); err != nil {
		return Plan{}, err
	}
	var params P
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{Result: &params, TagName: "json", WeaklyTypedInput: true})
	if err == nil {
		err = decoder.Decode(given)
	}
	if err != nil {
		return Plan{}, fmt.Errorf("bad arguments: %w", err)
	}
	return t.plan(env, params)
}

type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`

	names []string // of the properties, as declared
}

func schemaOf(t reflect.Type) schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Bool:
		return schema{Type: "boolean"}
	case reflect.Int:
		return schema{Type: "integer"}
	case reflect.Slice:
		return schema{Type: "array", Items: new(schemaOf(t.Elem()))}
	case reflect.Map:
		return schema{Type: "object"}
	case reflect.Struct:
		return objectSchema(t)
	default:
		return schema{Type: "string"}
	}
}

func objectSchema(t reflect.Type) schema {
	object := schema{Type: "object", Properties: map[string]schema{}}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schemaOf(field.Type)
		property.Description = field.Tag.Get("doc")
		if enum := field.Tag.Get("enum"); enum != "" {
			property.Enum = strings.Split(enum, ",")
		}
		object.Properties[name] = property
		object.names = append(object.names, name)
		if options == "" {
			object.Required = append(object.Required, name)
		}
	}
	return object
}

// conform finds the missing, unknown and out-of-range parameters of value. It
// also makes the conversions that weak decoding would make wrongly or unchecked.
func (s schema) conform(name string, value any) (any, error) {
	if s.Items != nil {
		return s.conformList(name, value)
	}
	switch value := value.(type) {
	case bool, json.Number, string:
		if s.Type == "string" {
			text := fmt.Sprint(value)
			if s.Enum != nil && !slices.Contains(s.Enum, text) {
				return nil, fmt.Errorf("%s cannot be %q; %s", name, text, suggest.Hint(text, s.Enum))
			}
			return text, nil
		}
		if number, ok := value.(json.Number); ok && s.Type == "integer" {
			n, err := number.Float64()
			if err != nil || n != math.Trunc(n) || math.Abs(n) >= 1<<53 {
				return nil, fmt.Errorf("%s cannot be %s; give a whole number of at most 15 digits", name, number)
			}
			return int(n), nil
		}
	case map[string]any:
		if s.Properties != nil {
			return value, s.conformObject(value)
		}
	}
	return value, nil
}

// conformList takes a lone item as a list of one.
func (s schema) conformList(name string, value any) (_ []any, err error) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for i, item := range list {
		if item == nil {
			return nil, fmt.Errorf("%s cannot hold null", name)
		}
		if list[i], err = s.Items.conform(name, item); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (s schema) conformObject(object map[string]any) (err error) {
	for name, value := range object {
		property, known := s.Properties[name]
		if !known {
			return fmt.Errorf("unknown parameter %q; %s", name, suggest.Hint(name, s.names))
		}
		if value == nil {
			continue
		}
		if object[name], err = property.conform(name, value); err != nil {
			return err
		}
	}
	for _, name := range s.Required {
		if object[name] == nil {
			return fmt.Errorf("the parameter %q is required", name)
		}
	}
	return nil
}
