package render

import (
	"context"
	"regexp"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// contractKind matches the kinds that Cluster API's contract requires to be namespaced.
var contractKind = regexp.MustCompile(
	`(Cluster|ClusterClass|Machine|Pool|Deployment|HealthCheck|ResourceSet|Config|ControlPlane|Template)$`)

// setNamespaces puts each namespaced object in the cluster's namespace, and clears the namespace of the others.
func (b *build) setNamespaces(ctx context.Context, objects []*manifest.Object) error {
	local := b.crds.Searcher(ctx, CRDOptions{Selected: b.plan.bundle.Provider, FetchPolicy: resolve.Local, Set: b.Set})
	for _, object := range objects {
		if b.elsewhere[object.Key()] {
			continue
		}
		find := b.find
		// A ytt plan must render without its base, so the base is asked only where nothing else tells.
		if b.plan.policy == resolve.Local && (object.GetNamespace() != "" || contractKind.MatchString(object.GetKind())) {
			find = local.Find
		}
		if err := find.SetNamespace(object, b.result.Namespace); err != nil {
			return err
		}
	}
	return nil
}
