package addon

import (
	"net/url"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// The kinds of the Helm provider, and core's note of what it has applied.
var (
	ChartProxy   = schema.GroupKind{Group: kinds.AddonsGroup, Kind: "HelmChartProxy"}
	ReleaseProxy = schema.GroupKind{Group: kinds.AddonsGroup, Kind: "HelmReleaseProxy"}
	Binding      = schema.GroupKind{Group: kinds.AddonsGroup, Kind: "ClusterResourceSetBinding"}
)

// ReinstallPaths are the fields of a HelmChartProxy whose change makes its controller uninstall the release first.
var ReinstallPaths = []string{"spec.repoURL", "spec.chartName", "spec.releaseName", "spec.namespace"}

// A Chart is one version of a Helm chart.
type Chart struct{ Repository, Name, Version string }

// ChartOf returns the chart that a HelmChartProxy names.
func ChartOf(proxy *manifest.Object) Chart {
	return Chart{Repository: proxy.Text("spec", "repoURL"), Name: proxy.Text("spec", "chartName"), Version: proxy.Text("spec", "version")}
}

// Reference returns a name for the chart in the form of a container image's, or "" unless it names one version.
func (c Chart) Reference() string {
	address, err := url.Parse(c.Repository)
	if err != nil || address.Host == "" || c.Version == "" || strings.ContainsAny(c.Version, "*^~<>=| $") {
		return ""
	}
	// A tag cannot have a plus, so Helm writes an underscore.
	return strings.ToLower(path.Join(address.Host, address.Path, c.Name)) + ":" + strings.ReplaceAll(c.Version, "+", "_")
}

// String returns the chart without any login of its repository.
func (c Chart) String() string {
	repository := c.Repository
	if address, err := url.Parse(repository); err == nil {
		address.User, address.RawQuery = nil, ""
		repository = address.String()
	}
	return strings.TrimSpace(c.Name+" "+c.Version) + " from " + repository
}
