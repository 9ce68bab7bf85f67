package resolve

import (
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A Distribution is what a BOM says beside its providers, over what its includes say.
type Distribution struct {
	Values bom.Values
	Images []string
	// Releases are in the order of their versions, each with a leading v.
	Releases Releases
	// Foreign, if not nil, lists the releases of another tool's BOM, which that tool's plans choose by their own rules.
	Foreign func() []bom.KubernetesRelease
}

// Layer returns a BOM's values in the form of the user's.
func Layer(given bom.Values) values.Layer {
	layer, _ := values.ParseFile(values.FromBOM.String(), []byte(given)) // they were checked when the BOM was read
	for _, value := range layer {
		if value != nil {
			value.Source = values.FromBOM
		}
	}
	return layer
}

// over returns some values on top of others.
func over(top, base bom.Values) bom.Values {
	if top == "" || base == "" {
		return top + base
	}
	var pairs []string
	for _, given := range []bom.Values{top, base} {
		root, _ := yamldoc.One(values.FromBOM.String(), []byte(given)) // they were checked when the BOM was read
		for i := 0; i < len(root.Content); i += 2 {
			key := yamldoc.Quote(root.Content[i].Value) + ": "
			hasKey := func(pair string) bool { return len(pair) >= len(key) && strings.EqualFold(pair[:len(key)], key) }
			if !slices.ContainsFunc(pairs, hasKey) {
				pairs = append(pairs, key+values.Flow(root.Content[i+1]))
			}
		}
	}
	return bom.Values("{" + strings.Join(pairs, ", ") + "}")
}

// add puts another distribution on top.
func (d *Distribution) add(top Distribution) {
	if top.Foreign != nil {
		d.Foreign = top.Foreign
	}
	d.Values = over(top.Values, d.Values)
	d.Images = slices.Compact(slices.Sorted(slices.Values(append(d.Images, top.Images...))))
	for _, release := range top.Releases {
		d.Releases.add(release)
	}
}

// ValuesFor returns the BOM's values for some providers: its own, the entries' over those, and a release's on top.
func (b *BOM) ValuesFor(release *bom.KubernetesRelease, providers ...*Provider) values.Layer {
	layer := Layer(b.Values)
	for _, provider := range providers {
		layer = Layer(provider.Values).Over(layer)
	}
	if release != nil {
		for _, provider := range providers {
			layer = Layer(release.Values[provider.Name]).Over(layer)
		}
	}
	return layer
}
