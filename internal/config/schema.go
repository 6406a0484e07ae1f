package config

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// anyID stands in a path for a name that the user chooses.
const anyID = "<id>"

// key is a setting or a table that a file may hold.
type key struct {
	path     keyPath
	children []*key // in the order of its fields, and of the reference page; nil for a setting

	typ reflect.Type // nil for a table, and for a setting that Config lacks
	tag reflect.StructTag

	list        bool // a table that may be given many times, as [[path]]
	unsupported bool // upstream has it and we do not
	project     bool // a project may set it, or something in it
}

var schema = sync.OnceValue(func() *key {
	root := &key{}
	root.describe(reflect.TypeFor[Config](), "")
	root.find("model_roles.<id>").tag = roleTag
	for _, name := range policyAliases {
		root.find("profiles.<id>.tool_policy").add(name)
	}
	for _, group := range unsupportedKeys {
		root.addUnsupported(group.table, group.keys)
	}
	for _, path := range projectKeys {
		root.openToProjects(strings.Split(path, "."))
	}
	return root
})

func (k *key) describe(typ reflect.Type, tag reflect.StructTag) {
	if k.list = typ.Kind() == reflect.Slice && typ.Elem().Kind() == reflect.Struct; k.list {
		typ = typ.Elem()
	}
	switch typ.Kind() {
	case reflect.Struct:
		for field := range typ.Fields() {
			k.add(field.Tag.Get("toml")).describe(field.Type, field.Tag)
		}
	case reflect.Map:
		k.add(anyID).describe(typ.Elem(), tag)
	default:
		k.typ, k.tag = typ, tag
	}
}

func (k *key) add(name string) *key {
	child := &key{path: k.path.child(name)}
	k.children = append(k.children, child)
	return child
}

func (k *key) addUnsupported(tablePath, names string) {
	ensure := func(parent *key, name string) *key {
		child := parent.child(name)
		if child == nil {
			child = parent.add(name)
			child.unsupported = true
		}
		return child
	}
	for name := range strings.SplitSeq(tablePath, ".") {
		k = ensure(k, name)
	}
	for name := range strings.FieldsSeq(names) {
		ensure(k, name)
	}
}

// openToProjects marks the way to path, and everything beneath it.
func (k *key) openToProjects(path []string) {
	k.project = true
	if len(path) > 0 {
		k.child(path[0]).openToProjects(path[1:])
		return
	}
	for _, child := range k.children {
		child.openToProjects(nil)
	}
}

func (k *key) isTable() bool { return k.children != nil }

// child returns the key that governs name in k, or nil.
func (k *key) child(name string) *key {
	i := slices.IndexFunc(k.children, func(c *key) bool { return c.path.name() == name || c.path.name() == anyID })
	if i < 0 {
		return nil
	}
	return k.children[i]
}

// find follows a dotted path that is known to exist.
func (k *key) find(path string) *key {
	for name := range strings.SplitSeq(path, ".") {
		k = k.child(name)
	}
	return k
}

// descendants returns everything beneath k, each table before its keys.
func (k *key) descendants() []*key {
	var all []*key
	for _, child := range k.children {
		all = append(append(all, child), child.descendants()...)
	}
	return all
}
