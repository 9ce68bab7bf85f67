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
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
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
	changes = append(changes, compare("", distributionFacts(g.BOM), distributionFacts(next.BOM)))
	return slices.Concat(changes...), err
}

// distributionFacts describes what a BOM says beside its providers.
func distributionFacts(bom *resolve.BOM) facts {
	found := facts{}
	found.addValues("", bom.Values)
	for _, image := range bom.Images {
		found[fact{"image", image}] = ""
	}
	for _, release := range bom.Releases {
		state := "offered"
		if release.Default {
			state = "default"
		}
		title := release.Version
		if len(release.AppliesTo) > 0 {
			title += " for " + strings.Join(release.ControlPlanes(), ",")
		}
		found[fact{"kubernetes-release", title}] = state
		for name, given := range release.Values {
			found.addValues(" of "+name+" at "+title, given)
		}
	}
	return found
}

// addValues describes each value by its text, a long one by its size and hash, and a secret one as hidden.
func (f facts) addValues(suffix string, given lcmbom.Values) {
	for key, value := range resolve.Layer(given) {
		name := fact{"value", key + suffix}
		switch {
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

// A fact is one thing that a BOM or a provider has. Its name is "" for a subject of which there is only one.
type fact struct{ subject, name string }

// facts holds the description of each fact.
type facts map[fact]string

// subjects are in the order of the output.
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
		{subject: "provider"}: "", {subject: "version"}: provider.Version, {subject: "source"}: provider.Source,
		{subject: "content"}: hash.String(), {subject: "contract"}: contract,
	}
	found.addValues("", provider.Values)
	for pattern, given := range provider.PlanValues.ByPattern() {
		found.addValues(" for the plans "+pattern, given)
	}
	variables, objects := slices.Concat(inspection.ComponentVariables, inspection.OverlayVariables), inspection.Components
	for _, template := range inspection.Templates {
		variables, objects = append(variables, template.Variables...), slices.Concat(objects, template.Objects)
		if template.Plan != "" {
			found[fact{"plan", template.Plan}] = ""
		}
	}
	for _, variable := range values.Merge(variables) {
		found[fact{"variable", variable.Name}] = describeVariable(variable)
	}
	for _, template := range inspection.Templates {
		for _, variable := range values.Merge(template.Variables) {
			if own := describeVariable(variable); own != found[fact{"variable", variable.Name}] {
				found[fact{"variable", fmt.Sprintf("%s in %s", variable.Name, template.File)}] = own
			}
		}
	}
	for _, image := range g.Inspector.ImagesIn(ctx, inspection, nil) {
		found[fact{"image", image}] = ""
	}
	for _, object := range objects {
		if object.GroupKind() == kinds.CRD {
			found.addCRD(object)
		}
	}
	return found, nil
}

func (f facts) addCRD(crd *manifest.Object) {
	f[fact{"crd", crd.GetName()}] = ""
	for _, version := range crd.Maps("spec", "versions") {
		state := "not served"
		if version["served"] == true {
			state = "served"
		}
		if version["storage"] == true {
			state += ", stored"
		}
		f[fact{"crd-version", fmt.Sprint(crd.GetName(), "/", version["name"])}] = state
	}
}

func describeVariable(variable values.Variable) string {
	if variable.Required {
		return "required"
	}
	return "default " + cmp.Or(variable.Default, `""`)
}

func compare(provider string, before, after facts) []Change {
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.SortFunc(keys, func(a, b fact) int {
		if a.subject != b.subject {
			return slices.Index(subjects, a.subject) - slices.Index(subjects, b.subject)
		}
		return cmp.Compare(a.name, b.name)
	})
	var changes []Change
	for _, key := range slices.Compact(keys) {
		old, had := before[key]
		current, has := after[key]
		change := Change{Provider: provider, Subject: key.subject, Name: key.name, Change: "changed", From: old, To: current}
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
