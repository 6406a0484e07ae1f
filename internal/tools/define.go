package tools

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/mitchellh/mapstructure"

	"lemon/internal/suggest"
)

// Define makes a tool whose parameters are the fields of the struct P. A field
// is named by its json tag, described by its doc tag, limited by its enum tag,
// and required unless it is omitempty.
func Define[P any](name string, effect Effect, description string, plan func(Env, P) (Plan, error)) Tool {
	return &typed[P]{plan: plan, spec: sync.OnceValue(func() Spec {
		// A schema holds only strings, slices and maps, which always encode.
		encoded, _ := json.Marshal(schemaOf(reflect.TypeFor[P]()))
		return Spec{Name: name, Description: description, Schema: encoded, Effect: effect}
	})}
}

type typed[P any] struct {
	spec func() Spec
	plan func(Env, P) (Plan, error)
}

func (t *typed[P]) Spec() Spec { return t.spec() }

// Plan forgives what models often get wrong, such as a number in quotes, but
// not an unknown parameter: ignoring one would do something else than was meant.
func (t *typed[P]) Plan(env Env, arguments json.RawMessage) (Plan, error) {
	var given map[string]any
	if err := json.Unmarshal(arguments, &given); err != nil {
		return Plan{}, fmt.Errorf("the arguments are not a JSON object: %w", err)
	}
	if err := schemaOf(reflect.TypeFor[P]()).check("", given); err != nil {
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

// check finds the missing, unknown and out-of-range parameters of value.
func (s schema) check(name string, value any) error {
	switch value := value.(type) {
	case string:
		if s.Enum != nil && !slices.Contains(s.Enum, value) {
			return fmt.Errorf("%s cannot be %q; %s", name, value, suggest.Hint(value, s.Enum))
		}
	case []any:
		for i := 0; s.Items != nil && i < len(value); i++ {
			if err := s.Items.check(name, value[i]); err != nil {
				return err
			}
		}
	case map[string]any:
		if s.Properties != nil {
			return s.checkObject(value)
		}
	}
	return nil
}

func (s schema) checkObject(object map[string]any) error {
	for name, value := range object {
		property, known := s.Properties[name]
		if !known {
			return fmt.Errorf("unknown parameter %q; %s", name, suggest.Hint(name, s.names))
		}
		if err := property.check(name, value); err != nil {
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
