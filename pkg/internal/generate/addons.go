package generate

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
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

// redirectCharts points each HelmChartProxy at the copy that holds its chart.
func (g *Generator) redirectCharts(cluster Cluster) {
	copies := slices.DeleteFunc(slices.Clone(g.BOM.Copies), (*fetch.Copy).IsArchive)
	for _, object := range cluster.Objects {
		if object.GroupKind() != addon.ChartProxy || len(copies) == 0 {
			continue
		}
		chart := addon.ChartOf(object)
		at := slices.IndexFunc(copies, func(held *fetch.Copy) bool { return held.ChartRepository(chart) != "" })
		switch {
		case at >= 0:
			object.Put(copies[at].ChartRepository(chart), "spec", "repoURL")
		case !strings.HasPrefix(chart.Reference(), copies[0].Registry()+"/"):
			cluster.Warnings = append(cluster.Warnings, fmt.Sprintf("the copy %s does not hold the chart %s", copies[0], chart))
		}
	}
}

// Charts returns the Helm charts that the BOM's plans and overlays name, for some versions of Kubernetes or else for its releases.
func (g *Generator) Charts(ctx context.Context, given values.Sources, versions []string) (charts []addon.Chart, _ error) {
	releases, err := g.chooseReleases(versions)
	if err != nil {
		return nil, err
	}
	for _, release := range releases {
		for _, provider := range g.BOM.OfType(label.Infrastructure) {
			for _, plan := range g.BOM.PlanPatterns() {
				set := g.setFor(given, plan, release, append(g.BOM.OfType(label.Overlay), provider)...)
				found, err := g.Inspector.Charts(ctx, provider, set)
				if err != nil {
					return nil, err
				}
				charts = append(charts, slices.DeleteFunc(found, func(chart addon.Chart) bool { return slices.Contains(charts, chart) })...)
			}
		}
	}
	return charts, nil
}
