package ytt

import (
	"github.com/k14s/starlark-go/starlark"
	"github.com/k14s/starlark-go/starlarkstruct"

	"github.com/capi-lcm/lcm/pkg/internal/secret"
)

// secretsModule is the name under which a template loads what lcm knows of secrets.
const secretsModule = "@lcm:secrets"

var secretsExports = starlark.StringDict{"secrets": &starlarkstruct.Module{Name: "secrets", Members: starlark.StringDict{
	"found_in": starlark.NewBuiltin("secrets.found_in", foundIn),
	"hash":     starlark.NewBuiltin("secrets.hash", slowHash),
}}}

func foundIn(_ *starlark.Thread, f *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var text string
	if err := starlark.UnpackPositionalArgs(f.Name(), args, named, 1, &text); err != nil {
		return nil, err
	}
	return starlark.Bool(len(secret.In(text)) > 0), nil
}

func slowHash(_ *starlark.Thread, f *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var text, salt string
	if err := starlark.UnpackPositionalArgs(f.Name(), args, named, 2, &text, &salt); err != nil {
		return nil, err
	}
	return starlark.String(secret.Hash([]byte(text), salt)), nil
}
