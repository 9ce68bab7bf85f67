package generate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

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
