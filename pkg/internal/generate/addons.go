package generate

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// checkAddons judges the objects of add-ons as the cluster's API server would. A kind that none of them defines may be
// in the cluster already.
func (g *Generator) checkAddons(ctx context.Context, addons []addon.Addon) ([]validate.Finding, error) {
	var all []*manifest.Object
	for _, a := range addons {
		all = append(all, a.Objects...)
	}
	definitions := sync.OnceValues(func() ([]*kinds.Definition, error) { return kinds.Define(all) })
	crds := func(kind schema.GroupKind) (kinds.Search, error) {
		defined, err := definitions()
		return kinds.Search{Definition: kinds.Lookup(defined, kind)}, err
	}
	lists, err := syncx.Map(syncx.Cores(), addons, func(a addon.Addon) ([]validate.Finding, error) {
		findings, err := g.validator.Objects(ctx, a.Objects, crds)
		for i := range findings {
			findings[i].Cause = "the add-on " + a.Name
		}
		return findings, err
	})
	return append(slices.Concat(lists...), g.validator.Keep(contested(addons))...), err
}

// contested finds the objects that two add-ons give in different forms. Each would undo the other's.
func contested(addons []addon.Addon) (findings []validate.Finding) {
	first := manifest.Index{}
	withoutOwner := func(object *manifest.Object) map[string]any {
		copied := object.Copy()
		copied.Put("", "metadata", "annotations", addon.NameKey)
		return copied.Object
	}
	for _, a := range addons {
		for _, object := range a.Objects {
			other := first[object.Key()]
			if other == nil {
				first[object.Key()] = object
				continue
			}
			if owner := other.GetAnnotations()[addon.NameKey]; !reflect.DeepEqual(withoutOwner(other), withoutOwner(object)) {
				findings = append(findings, validate.Finding{
					Level: validate.Error, Rule: validate.RuleDuplicate, Object: object.String(), Place: object.File,
					Message: fmt.Sprintf("the add-on %s has it too, in another form", owner), Cause: "the add-on " + a.Name,
					Fix: "keep it in one place",
				})
			}
		}
	}
	return findings
}
