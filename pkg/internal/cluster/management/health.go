package management

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// Health returns, by provider, what keeps its controllers from being ready. A provider without any is absent.
func (c *Cluster) Health(ctx context.Context) (map[string]string, error) {
	deployments, err := c.List(ctx, kube.Any(kinds.Deployment), "", "")
	health := map[string]string{}
	for _, deployment := range deployments {
		owner := ownerOf(deployment)
		if deployment.GetLabels()["app.kubernetes.io/instance"] == label.CertManagerName ||
			strings.HasPrefix(deployment.GetName(), label.CertManagerName) {
			owner = cmp.Or(owner, label.CertManagerName)
		}
		if health[owner] == "" {
			health[owner] = unready(deployment)
		}
	}
	return health, err
}

// unready says why a Deployment does not yet run its latest spec, or returns "".
func unready(deployment *manifest.Object) string {
	name := fmt.Sprintf("Deployment %s/%s", deployment.GetNamespace(), deployment.GetName())
	available, progress := deployment.Condition("Available"), deployment.Condition("Progressing")
	switch {
	case available.Status != "True":
		return name + " to become available" + available.Why()
	// During an update, the old pods keep it available.
	case deployment.IsStale(),
		progress.Reason != "" && progress.Reason != "NewReplicaSetAvailable" && progress.Reason != "DeploymentPaused":
		return name + " to roll out" + progress.Why()
	}
	return ""
}
