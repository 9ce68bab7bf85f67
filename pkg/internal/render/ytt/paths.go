package ytt

import (
	"strconv"
	"strings"

	"github.com/k14s/starlark-go/starlark"
)

// pathsModule has the two functions on plain maps and lists in which the features would spend most of their time as Starlark.
const pathsModule = "@lcm:paths"

var pathsExports = starlark.StringDict{"get": starlark.NewBuiltin("get", valueAt), "copy": starlark.NewBuiltin("copy", deepCopy)}

// valueAt returns what is at a path with dots, in which a number is also a list's index, or else a default.
func valueAt(_ *starlark.Thread, f *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var path string
	var value, fallback starlark.Value = nil, starlark.None
	if err := starlark.UnpackArgs(f.Name(), args, named, "value", &value, "path", &path, "default?", &fallback); err != nil {
		return nil, err
	}
	for key := range strings.SplitSeq(path, ".") {
		var child starlark.Value
		switch holder := value.(type) {
		case *starlark.Dict:
			child, _, _ = holder.Get(starlark.String(key)) // a text is always a valid key
		case *starlark.List:
			if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < holder.Len() {
				child = holder.Index(i)
			}
		}
		if child == nil || child == starlark.None {
			return fallback, nil
		}
		value = child
	}
	return value, nil
}

func deepCopy(_ *starlark.Thread, f *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var value starlark.Value
	if err := starlark.UnpackPositionalArgs(f.Name(), args, named, 1, &value); err != nil {
		return nil, err
	}
	return copyOf(value), nil
}

func copyOf(value starlark.Value) starlark.Value {
	switch value := value.(type) {
	case *starlark.Dict:
		copied := starlark.NewDict(value.Len())
		for _, item := range value.Items() {
			_ = copied.SetKey(item[0], copyOf(item[1])) // the key was one already
		}
		return copied
	case *starlark.List:
		items := make([]starlark.Value, value.Len())
		for i := range items {
			items[i] = copyOf(value.Index(i))
		}
		return starlark.NewList(items)
	}
	return value
}
