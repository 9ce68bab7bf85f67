package addon

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A State says how far an add-on has come in one cluster.
type State string

// The states.
const (
	Applied State = "applied"
	Pending State = "pending"
	// Failed says that the last try failed. The controller goes on trying.
	Failed State = "failed"
)

// A Status is that of a ClusterResourceSet or a HelmChartProxy in one cluster.
type Status struct {
	Object        *manifest.Object
	Name, Version string
	State         State
	// Reason is "" for one that is applied.
	Reason string
}

// Selects reports whether a ClusterResourceSet or a HelmChartProxy is for a Cluster.
func Selects(object, cluster *manifest.Object) bool {
	selector := contract.ClusterSelector(object)
	return selector != nil && selector.Matches(labels.Set(cluster.GetLabels()))
}

// IsFromLCM reports whether lcm has rendered a set, whoever has applied it.
func IsFromLCM(set *manifest.Object) bool {
	return set.Text("spec", "clusterSelector", "matchLabels", clusterKey) != ""
}

func nameIn(cluster, object *manifest.Object) string {
	return cmp.Or(NameOf(object), strings.TrimPrefix(object.GetName(), cluster.GetName()+"-"))
}

// SetStatus judges a ClusterResourceSet by the cluster's binding, which may be nil. With the live payloads, it also tells one that
// is applied in an earlier form. A payload that the index lacks is taken to be unchanged, and one that is nil there is missing.
func SetStatus(cluster, set, binding *manifest.Object, payloads manifest.Index) Status {
	status := Status{Object: set, Name: nameIn(cluster, set), Version: set.GetAnnotations()[versionKey], State: Applied}
	var lacking []string
	for _, key := range contract.Payloads(set) {
		entry := boundResource(binding, set, key)
		payload, isRead := payloads[key]
		isCurrent := payload == nil || set.Text("spec", "strategy") != contract.ReconcileStrategy ||
			entry.Text("hash") == digest.FromBytes(bytes.Join(texts(payload), nil)).String()
		switch {
		case entry.Object["applied"] == true && isCurrent:
			continue
		case isRead && payload == nil:
			status.State, status.Reason = Failed, "its resource "+key.String()+" does not exist"
			return status
		case entry.Object["applied"] == false && isCurrent:
			status.State = Failed
		case status.State == Applied:
			status.State = Pending
		}
		lacking = append(lacking, key.String())
	}
	if len(lacking) > 0 {
		status.Reason = "it has not applied " + message.List(lacking)
	}
	if status.State != Applied {
		status.Reason += refusalIn(set)
	}
	return status
}

// boundResource returns what a binding says of one resource of a set. It is empty before the first try.
func boundResource(binding, set *manifest.Object, key manifest.Key) *manifest.Object {
	if binding != nil {
		for _, entry := range binding.Maps("spec", "bindings") {
			for _, fields := range manifest.New(entry).Maps("resources") {
				if entry["clusterResourceSetName"] == set.GetName() && fields["kind"] == key.Kind && fields["name"] == key.Name {
					return manifest.New(fields)
				}
			}
		}
	}
	return manifest.New(map[string]any{})
}

// refusalIn returns why a set has failed, in brackets, or "". Only the older contract's condition has the server's own words.
func refusalIn(set *manifest.Object) string {
	for _, fields := range slices.Concat(set.Maps("status", "deprecated", "v1beta1", "conditions"), set.Maps("status", "conditions")) {
		if condition := manifest.New(fields); condition.Text("type") == "ResourcesApplied" && condition.Text("status") == "False" {
			return " (" + cmp.Or(condition.Text("message"), condition.Text("reason")) + ")"
		}
	}
	return ""
}

// ChartStatus judges a HelmChartProxy by its release for the cluster, among some. The proxy's own conditions are of all the
// clusters that it selects, and are true while it has no release at all.
func ChartStatus(cluster, proxy *manifest.Object, releases []*manifest.Object) Status {
	status := Status{Object: proxy, Name: nameIn(cluster, proxy), Version: proxy.Text("spec", "version"), State: Pending}
	at := slices.IndexFunc(releases, func(release *manifest.Object) bool {
		return contract.ClusterName(release) == cluster.GetName() && release.GetLabels()[proxyLabel] == proxy.GetName()
	})
	specs := proxy.Condition("HelmReleaseProxySpecsUpToDate")
	hasFailed := func(c manifest.Condition) bool { return c.Status == "False" && strings.HasSuffix(c.Reason, "Failed") }
	switch {
	case hasFailed(specs):
		status.State, status.Reason = Failed, "it cannot make its release"+specs.Why()
	case at < 0 || proxy.IsStale():
		status.Reason = "the Helm provider has not taken it up"
	case releases[at].Condition("Ready").Status == "True" && !releases[at].IsStale() && !releases[at].IsDeleting():
		status.State, status.Version = Applied, cmp.Or(releases[at].Text("spec", "version"), status.Version)
	case hasFailed(releases[at].Condition("HelmReleaseReady", "Ready")):
		status.State, status.Reason = Failed, "its release has failed"+releases[at].Condition("HelmReleaseReady", "Ready").Why()
	default:
		status.Reason = "its release is not ready" + releases[at].Condition("Ready").Why()
	}
	return status
}

const proxyLabel = "helmreleaseproxy." + kinds.AddonsGroup + "/helmchartproxy-name"
