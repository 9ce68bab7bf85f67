package lcm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Change is one difference between two BOMs.
type Change struct {
	Provider string `json:"provider"`
	// Subject is provider, version, source, content, contract, plan, variable, image, crd or crd-version.
	Subject string `json:"subject"`
	// Change is added, dropped or changed.
	Change string `json:"change"`
	Name   string `json:"name,omitempty"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
}

// facts maps a subject and a name to a description.
type facts map[[2]string]string

var subjects = []string{"provider", "version", "source", "content", "contract", "plan", "variable", "image", "crd", "crd-version"}

// DiffBOMs says what changes from one BOM to another. It does not fetch a provider whose entry is the
// same in both, unless that names a folder. With a BOMKey, one of the two may be an unsigned file.
func (c *Client) DiffBOMs(ctx context.Context, from, to string) ([]Change, error) {
	return run(c, func(op *operation) ([]Change, error) {
		boms, err := syncx.Map(2, []string{from, to}, func(bom string) (*resolve.BOM, error) {
			if !resolve.CanBeSigned(bom) && (resolve.CanBeSigned(from) || resolve.CanBeSigned(to)) {
				return resolve.Load(ctx, op.fetcher, bom, "")
			}
			return resolve.Load(ctx, op.fetcher, bom, c.options.BOMKey)
		})
		if err != nil {
			return nil, err
		}
		renderers := []*render.Renderer{op.renderer(boms[0]), op.renderer(boms[1])}
		names := slices.Concat(resolve.Names(boms[0].Providers), resolve.Names(boms[1].Providers))
		slices.Sort(names)
		changes, err := syncx.Map(syncx.Cores(), slices.Compact(names), func(name string) ([]Change, error) {
			if old, current := boms[0].Get(name), boms[1].Get(name); old != nil && current != nil && reflect.DeepEqual(old.Entry, current.Entry) {
				return nil, nil
			}
			sides, err := syncx.Map(2, renderers, func(renderer *render.Renderer) (facts, error) { return gather(ctx, renderer, name) })
			if err != nil {
				return nil, err
			}
			return compare(name, sides[0], sides[1]), nil
		})
		return append([]Change{}, slices.Concat(changes...)...), err
	})
}

func gather(ctx context.Context, renderer *render.Renderer, name string) (facts, error) {
	provider := renderer.Catalog.Get(name)
	if provider == nil {
		return nil, nil
	}
	survey, err := renderer.Survey(ctx, provider, nil)
	if err != nil {
		return nil, err
	}
	if len(survey.Faults) > 0 {
		return nil, survey.Faults[0].Err
	}
	hash, err := survey.Files.Hash()
	if err != nil {
		return nil, err
	}
	contract, _ := layout.Contract(survey.Files, provider.Version) // not every bundle has one
	found := facts{{"provider"}: "", {"version"}: provider.Version, {"source"}: provider.Source, {"content"}: hash.String(), {"contract"}: contract}
	variables, objects := slices.Concat(survey.ComponentVariables, survey.OverlayVariables), survey.Components
	for _, template := range survey.Templates {
		variables, objects = append(variables, template.Variables...), slices.Concat(objects, template.Objects)
		if template.Plan != "" {
			found[[2]string{"plan", template.Plan}] = ""
		}
	}
	for _, variable := range values.Merge(variables) {
		found[[2]string{"variable", variable.Name}] = "default " + cmp.Or(variable.Default, `""`)
		if variable.Required {
			found[[2]string{"variable", variable.Name}] = "required"
		}
	}
	for _, object := range objects {
		for _, image := range images.Find(object) {
			found[[2]string{"image", image}] = ""
		}
		if object.GroupKind() == kinds.CRD {
			found[[2]string{"crd", object.GetName()}] = ""
			for _, version := range object.Maps("spec", "versions") {
				state := map[bool]string{true: "served", false: "not served"}[version["served"] == true]
				if version["storage"] == true {
					state += ", stored"
				}
				found[[2]string{"crd-version", fmt.Sprint(object.GetName(), "/", version["name"])}] = state
			}
		}
	}
	return found, nil
}

func compare(provider string, before, after facts) []Change {
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.SortFunc(keys, func(a, b [2]string) int {
		return cmp.Or(slices.Index(subjects, a[0])-slices.Index(subjects, b[0]), cmp.Compare(a[1], b[1]))
	})
	var changes []Change
	for _, key := range slices.Compact(keys) {
		old, had := before[key]
		current, has := after[key]
		change := Change{Provider: provider, Subject: key[0], Name: key[1], Change: "changed", From: old, To: current}
		switch {
		case !had:
			change.Change = "added"
		case !has:
			change.Change = "dropped"
		case old == current:
			continue
		}
		changes = append(changes, change)
	}
	return changes
}
