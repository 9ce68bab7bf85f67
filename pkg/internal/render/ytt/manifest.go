package ytt

import (
	"encoding/json"

	"carvel.dev/ytt/pkg/template/core"
	"github.com/k14s/starlark-go/starlark"
	"github.com/k14s/starlark-go/starlarkstruct"
)

// manifestModule is the name under which a template loads the function that replaces all objects. That spares an overlay which
// works on plain lists and maps the two conversions to and from ytt's nodes.
const manifestModule = "@lcm:manifest"

func (p *pass) manifestExports() starlark.StringDict {
	replace := func(_ *starlark.Thread, f *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		var objects *starlark.List
		if err := starlark.UnpackPositionalArgs(f.Name(), args, named, 1, &objects); err != nil {
			return nil, err
		}
		items, err := core.NewStarlarkValue(objects).AsGoValue()
		if err == nil {
			p.replacement, err = json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": plain(items)})
		}
		return starlark.None, err
	}
	members := starlark.StringDict{"replace": starlark.NewBuiltin("manifest.replace", replace)}
	return starlark.StringDict{"manifest": &starlarkstruct.Module{Name: "manifest", Members: members}}
}
