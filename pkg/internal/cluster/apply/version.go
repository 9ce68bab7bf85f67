package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// versionHolder returns the object and the path at which a manifest has its control plane's version. The object may be nil.
func versionHolder(objects []*manifest.Object) (*manifest.Object, manifest.Path) {
	cluster := clusterIn(objects)
	if cluster == nil {
		return nil, nil
	}
	if class, _ := kinds.ClassOf(cluster); class != "" {
		return cluster, manifest.Path{"spec", "topology", "version"}
	}
	return find(objects, plan.Referent(cluster, "spec", "controlPlaneRef")), manifest.Path{"spec", "version"}
}

func versionIn(objects []*manifest.Object) string {
	if holder, path := versionHolder(objects); holder != nil {
		return holder.Text(path...)
	}
	return ""
}

var workersVersion = manifest.Path{"spec", "template", "spec", "version"}

// setVersion moves a manifest to a version that its plan does not read from the values. Workers that it holds
// at another version than the control plane stay. add allows giving a version to a control plane that has none.
func setVersion(objects []*manifest.Object, version string, add bool) {
	holder, path := versionHolder(objects)
	if holder == nil || version == "" {
		return
	}
	planned := holder.Text(path...)
	if label.SameVersion(planned, version) || planned == "" && (!add || holdsVersion(holder, version)) {
		return
	}
	holder.Put(version, path...)
	for _, object := range objects {
		if plan.IsWorkers(object.GroupKind()) && planned != "" && object.Text(workersVersion...) == planned {
			object.Put(version, workersVersion...)
		}
	}
}

// holdsVersion reports whether a managed control plane has a version in a field of its own.
func holdsVersion(plane *manifest.Object, version string) (found bool) {
	manifest.Walk(plane.Object["spec"], func(_ manifest.Path, content any) {
		text, _ := content.(string)
		found = found || strings.TrimPrefix(text, "v") == strings.TrimPrefix(version, "v")
	})
	return found
}

// checkVersion refuses a plan that takes the control plane to a version that it cannot go to.
func (c *Change) checkVersion(ctx context.Context) error {
	holder, path := versionHolder(c.request.Desired)
	moves := holder != nil && slices.ContainsFunc(c.Steps, func(step plan.Step) bool {
		return step.Object.Key() == holder.Key() && step.Touches(strings.Join(path, "."))
	})
	if c.Cluster == nil || !moves || holder.Text(path...) == "" {
		return nil
	}
	return c.Cluster.CheckUpgrade(holder.Text(path...), c.chainsUpgrades(ctx))
}

// chainsUpgrades reports whether the cluster's class tells core the versions to go through.
func (c *Change) chainsUpgrades(ctx context.Context) bool {
	for _, key := range plan.Templates(clusterIn(c.request.Desired)) {
		class := find(c.request.Desired, key)
		if class == nil {
			class, _ = c.client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name) // without it, one minor version is safe
		}
		if class != nil {
			versions, _ := manifest.Path{"spec", "kubernetesVersions"}.In(class.Object).([]any)
			return len(versions) > 0 || class.Text("spec", "upgrade", "external", "generateUpgradePlanExtension") != ""
		}
	}
	return false
}
