package lcm

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// ClusterOptions describe a cluster. An empty field leaves its variable to Values and the plan.
type ClusterOptions struct {
	// Name sets CLUSTER_NAME, and Namespace sets NAMESPACE.
	Name, Namespace string
	// Infrastructure is NAME or NAME:VERSION, and sets INFRASTRUCTURE_PROVIDER. It may be left out
	// where the BOM has one infrastructure provider.
	Infrastructure string
	// Plan sets CLUSTER_PLAN.
	Plan              string
	KubernetesVersion string
	// TKr chooses the Tanzu Kubernetes release for a plan of Tanzu's, and sets KUBERNETES_RELEASE.
	TKr string

	ControlPlaneMachineCount, WorkerMachineCount *int

	Values Values
	// Overlays are files or folders of ytt overlays, applied last and in this order.
	Overlays   []string
	Validation Validation
}

// GenerateCluster returns a cluster's manifest. It never contacts a cluster, and the same inputs
// give the same bytes.
func (c *Client) GenerateCluster(ctx context.Context, options ClusterOptions) ([]byte, error) {
	return withInputs(ctx, c, options.load, func(op *operation, renderer *render.Renderer) ([]byte, error) {
		cluster, _, err := op.generate(ctx, renderer, options.Validation)
		if err != nil {
			return nil, err
		}
		return manifest.Encode(cluster.Objects)
	})
}

// ClusterVariables lists the variables of a cluster's plan and overlays, without their values.
func (c *Client) ClusterVariables(ctx context.Context, options ClusterOptions) ([]Variable, error) {
	return withInputs(ctx, c, options.load, func(op *operation, renderer *render.Renderer) ([]Variable, error) {
		request, err := newRequest(renderer.Catalog, op.values(), op.inputs.overlays)
		if err != nil {
			return nil, err
		}
		variables, err := renderer.Variables(ctx, request)
		if err == nil {
			request.Set.WarnUnused(request.Set.Unused())
		}
		return publicVariables(variables), err
	})
}

// generate renders and validates one cluster.
func (op *operation) generate(ctx context.Context, renderer *render.Renderer, mode Validation) (*render.Cluster, render.Request, error) {
	request, err := newRequest(renderer.Catalog, op.values(), op.inputs.overlays)
	if err != nil {
		return nil, request, err
	}
	cluster, err := renderCluster(ctx, renderer, request)
	if err != nil {
		return nil, request, err
	}
	err = op.accept(ctx, renderer, request, cluster, mode)
	request.Set.WarnUnused(request.Set.Unused())
	return cluster, request, err
}

func (options ClusterOptions) load() (*loadedInputs, error) {
	inputs, err := options.Values.loadWith(options.Overlays)
	if err != nil {
		return nil, err
	}
	count := func(n *int) string {
		if n == nil {
			return ""
		}
		return strconv.Itoa(*n)
	}
	for _, flag := range [][3]string{
		{values.ClusterName, options.Name, "argument"},
		{values.Namespace, options.Namespace, "--namespace"},
		{values.Infrastructure, options.Infrastructure, "--infrastructure"},
		{values.Plan, options.Plan, "--plan"},
		{values.KubernetesVersion, options.KubernetesVersion, "--kubernetes-version"},
		{values.KubernetesRelease, options.TKr, "--tkr"},
		{values.ControlPlaneCount, count(options.ControlPlaneMachineCount), "--control-plane-machine-count"},
		{values.WorkerCount, count(options.WorkerMachineCount), "--worker-machine-count"},
	} {
		if flag[1] != "" {
			err = errors.Join(err, inputs.flag(flag[0], flag[1], flag[2]))
		}
	}
	return inputs, errors.Join(err, options.Validation.check())
}

// newRequest selects the provider and the plan that the values name.
func newRequest(bom *resolve.BOM, set *values.Set, overlays []*render.Overlay) (request render.Request, err error) {
	plan, _ := set.Given(values.Plan)
	request = render.Request{Plan: plan.Text, Set: set, Overlays: overlays}
	if name, isSet := set.Given(values.Infrastructure); isSet {
		request.Provider, err = bom.Find(label.Infrastructure, name.Text)
		return request, err
	}
	providers := bom.OfType(label.Infrastructure)
	if len(providers) != 1 {
		return request, fmt.Errorf("choose an infrastructure provider with -i or INFRASTRUCTURE_PROVIDER; the BOM has: %s", message.List(resolve.Names(providers)))
	}
	request.Provider = providers[0]
	return request, nil
}

func renderCluster(ctx context.Context, renderer *render.Renderer, request render.Request) (*render.Cluster, error) {
	name, _ := request.Set.Lookup(values.ClusterName)
	if name.Text == "" {
		return nil, ErrNoClusterName
	}
	if problems := validation.IsDNS1123Subdomain(name.Text); len(problems) > 0 {
		return nil, fmt.Errorf("cluster name %q is invalid: %s", name.Text, strings.Join(problems, "; "))
	}
	return renderer.Cluster(ctx, request)
}

// ErrNoClusterName says that neither the options nor the values name the cluster.
var ErrNoClusterName = errors.New("the cluster has no name; pass NAME, or set CLUSTER_NAME")
