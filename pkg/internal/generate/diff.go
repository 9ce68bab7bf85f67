package generate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	lcmbom "github.com/capi-lcm/lcm/pkg/bom"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Change is one difference between two BOMs.
type Change struct {
	Provider, Subject, Change, Name, From, To string
}

// Diff says what changes from g's BOM to that of next. It does not fetch a provider whose entry is the same in both.
func (g *Generator) Diff(ctx context.Context, next *Generator) ([]Change, error) {
	names := slices.Concat(resolve.Names(g.BOM.Providers), resolve.Names(next.BOM.Providers))
	slices.Sort(names)
	changes, err := syncx.Map(syncx.Cores(), slices.Compact(names), func(name string) ([]Change, error) {
		old, current := g.BOM.Get(name), next.BOM.Get(name)
		if old != nil && current != nil && old.SameAs(current) {
			return nil, nil
		}
		sides, err := syncx.Map(2, []*Generator{g, next}, func(side *Generator) (facts, error) { return side.facts(ctx, name) })
		if err != nil {
			return nil, err
		}
		return compare(name, sides[0], sides[1]), nil
	})
	return slices.Concat(append(changes, compare("", distributionFacts(g.BOM), distributionFacts(next.BOM)))...), err
}

// distributionFacts describes what a BOM says beside its providers.
func distributionFacts(bom *resolve.BOM) facts {
	found := facts{}
	found.addValues("", bom.Values)
	for _, image := range bom.Images {
		found[[2]string{"image", image}] = ""
	}
	for _, release := range bom.Releases {
		found[[2]string{"kubernetes-release", release.Version}] = map[bool]string{true: "default", false: "offered"}[release.Default]
		for name, given := range release.Values {
			found.addValues(" of "+name+" at "+release.Version, given)
		}
	}
	return found
}

// addValues describes a long or secret value by its size and hash, or not at all.
func (f facts) addValues(suffix string, given lcmbom.Values) {
	for key, value := range resolve.Layer(given) {
		switch name := [2]string{"value", key + suffix}; {
		case value == nil:
		case value.HoldsSecret():
			f[name] = message.Hidden
		case len(value.Text) > 200 || strings.Contains(value.Text, "\n"):
			f[name] = fmt.Sprintf("%d bytes, %.19s", len(value.Text), digest.FromString(value.Text))
		default:
			f[name] = value.Text
		}
	}
}

// facts maps a subject and a name to a description.
type facts map[[2]string]string

var subjects = []string{
	"provider", "version", "source", "content", "contract", "plan", "variable", "image", "crd", "crd-version",
	"kubernetes-release", "value",
}

func (g *Generator) facts(ctx context.Context, name string) (facts, error) {
	provider := g.BOM.Get(name)
	if provider == nil {
		return nil, nil
	}
	inspection, err := g.Inspector.Inspect(ctx, provider, nil)
	if err != nil {
		return nil, err
	}
	if len(inspection.Faults) > 0 {
		return nil, inspection.Faults[0].Err
	}
	hash, err := inspection.Files.Hash()
	if err != nil {
		return nil, err
	}
	contract, _ := layout.Contract(inspection.Files, provider.Version) // not every bundle has one
	found := facts{
		{"provider"}: "", {"version"}: provider.Version, {"source"}: provider.Source,
		{"content"}: hash.String(), {"contract"}: contract,
	}
	found.addValues("", provider.Values)
	variables, objects := slices.Concat(inspection.ComponentVariables, inspection.OverlayVariables), inspection.Components
	for _, template := range inspection.Templates {
		variables, objects = append(variables, template.Variables...), slices.Concat(objects, template.Objects)
		if template.Plan != "" {
			found[[2]string{"plan", template.Plan}] = ""
		}
	}
	for _, variable := range values.Merge(variables) {
		found[[2]string{"variable", variable.Name}] = describeVariable(variable)
	}
	for _, template := range inspection.Templates {
		for _, variable := range values.Merge(template.Variables) {
			if own := describeVariable(variable); own != found[[2]string{"variable", variable.Name}] {
				found[[2]string{"variable", fmt.Sprintf("%s in %s", variable.Name, template.File)}] = own
			}
		}
	}
	for _, image := range g.Inspector.ImagesIn(ctx, inspection, nil) {
		found[[2]string{"image", image}] = ""
	}
	for _, object := range objects {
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

func describeVariable(variable values.Variable) string {
	if variable.Required {
		return "required"
	}
	return "default " + cmp.Or(variable.Default, `""`)
}

func compare(provider string, before, after facts) []Change {
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.SortFunc(keys, func(a, b [2]string) int {
		if a[0] != b[0] {
			return slices.Index(subjects, a[0]) - slices.Index(subjects, b[0])
		}
		return cmp.Compare(a[1], b[1])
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
