package lcm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/bootstrap"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// CreateManagementOptions describe a cluster that is to manage itself. Its default namespace is "default".
type CreateManagementOptions struct {
	// ClusterOptions' Values and Validation are for the providers too.
	ClusterOptions
	// Providers selects those beside the cluster's infrastructure provider, and has their overlays. Its Values must be empty.
	Providers ManagementOptions
	Bootstrap Bootstrap
	// Kubeconfig is the file that gets the context NAME-admin@NAME. The default is kubectl's.
	Kubeconfig string
	// DryRun only checks the inputs.
	DryRun bool
	// Confirm is asked before kind gets a path of this machine, and before a repeated call with other inputs replaces machines.
	Confirm Confirm
	// Timeout bounds each wait, and defaults to 30 minutes.
	Timeout time.Duration
}

// CreateManagementCluster makes a cluster with the selected providers, and moves it into itself. It checks the inputs before
// it starts anything, and a repeated call finishes an interrupted one. After a failure the temporary cluster is kept.
func (c *Client) CreateManagementCluster(ctx context.Context, options CreateManagementOptions) error {
	_, err := withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (struct{}, error) {
		creation, err := options.prepare(ctx, call, g)
		if err == nil {
			creation.Temporary, err = options.Bootstrap.temporary(ctx, call, g)
		}
		if err == nil {
			_, err = kube.HasContext(options.Kubeconfig, bootstrap.ContextName(creation.Name))
		}
		if err != nil {
			return struct{}{}, err
		}
		if options.DryRun {
			call.notify.Stepf("The inputs give a management cluster %s in namespace %s.", creation.Name, creation.Namespace)
			return struct{}{}, nil
		}
		return struct{}{}, creation.Run(ctx)
	})
	return err
}

// prepare renders and checks everything, and contacts no cluster.
func (options CreateManagementOptions) prepare(ctx context.Context, call *call, g *generate.Generator) (bootstrap.Creation, error) {
	creation := bootstrap.Creation{
		Kubeconfig: options.Kubeconfig, Confirm: asking(options.Confirm), Timeout: cmp.Or(options.Timeout, clusterTimeout),
	}
	if options.Providers.Values.given() {
		return creation, errors.New("the providers take the cluster's values, so Providers.Values must be empty")
	}
	mode := validate.Mode(options.Validation)
	inputs := call.inputs
	inputs.Sources = inputs.Over(apply.SelfHosted())
	trial, clusterErr := g.Render(ctx, inputs.Set(call.notify.Silenced()), inputs.Overlays)
	request, selection, err := options.providerRequest(ctx, call, g, trial.Request.Provider)
	var components []*component.Component
	if err == nil {
		components, err = request.Render(ctx, selection)
	}
	if err != nil || clusterErr != nil {
		return creation, errors.Join(clusterErr, err)
	}
	inputs.Sources = withoutValues(inputs.Sources, trial.Request.Set.Unused(), selection.Set.Used())
	cluster, err := g.Cluster(ctx, inputs, mode)
	if err != nil {
		return creation, err
	}
	object := contract.ClusterIn(cluster.Objects)
	if object == nil {
		return creation, errors.New("the plan holds no Cluster; choose another plan")
	}
	creation.Namespace, creation.Name = object.GetNamespace(), object.GetName()
	for _, provider := range components {
		creation.Components = append(creation.Components, provider.Objects...)
	}
	if mode != validate.Off {
		if err := bootstrap.Check(cluster.Objects, creation.Components); err != nil {
			return creation, err
		}
	}
	if creation.Node, err = call.kindNode(ctx, g, creation.Name, cluster.Request.Set.Used()); err != nil {
		return creation, err
	}
	creation.Install = func(ctx context.Context, client *kube.Client) error { return install(ctx, client, request) }
	plan := func(ctx context.Context, client *kube.Client) (*apply.Change, error) {
		in := inputsIn(inputs, metav1.NamespaceDefault)
		return apply.Apply(ctx, client, apply.Options{Inputs: in, Renderer: renderer(ctx, g, client, options.Validation)})
	}
	creation.Apply = func(ctx context.Context, client *kube.Client) error {
		change, err := plan(ctx, client)
		if err == nil {
			_, err = procedure{confirm: options.Confirm, timeout: options.Timeout}.carryOut(ctx, change)
		}
		return err
	}
	creation.Verify = func(ctx context.Context, client *kube.Client) error {
		change, err := plan(ctx, client)
		if err == nil && len(change.Steps) > 0 {
			err = fmt.Errorf("the management cluster %s exists, and is not what these inputs give", creation.Name)
		}
		return err
	}
	return creation, nil
}

// providerRequest returns the request that installs the providers, and its selection for a cluster that has none yet.
func (options CreateManagementOptions) providerRequest(
	ctx context.Context, call *call, g *generate.Generator, infrastructure *resolve.Provider,
) (management.Request, component.Selection, error) {
	providers := options.Providers
	providers.Validation = options.Validation
	if infrastructure != nil {
		providers.Infrastructure = append(slices.Clip(providers.Infrastructure), infrastructure.Name)
	}
	inputs, err := providers.load()
	if err != nil {
		return management.Request{}, component.Selection{}, err
	}
	inputs.Sources = call.inputs.Sources
	selection, err := providers.selection(ctx, g, inputs)
	request := installRequest(g, inputs, selection.Providers, options.Validation, options.Confirm, cmp.Or(options.Timeout, clusterTimeout))
	renderAlone := request.Render
	request.Render = func(ctx context.Context, selection component.Selection) ([]*component.Component, error) {
		selection.SharesValues = true
		return renderAlone(ctx, selection)
	}
	return request, selection, err
}

// withoutValues drops the values that only the providers read, which a cluster would take for misspelt ones.
func withoutValues(sources values.Sources, unused []values.Value, ofProviders values.Layer) values.Sources {
	sources.Flags, sources.Files = maps.Clone(sources.Flags), maps.Clone(sources.Files)
	for _, value := range unused {
		if key := strings.ToUpper(value.Key); ofProviders[key] != nil {
			delete(sources.Flags, key)
			delete(sources.Files, key)
		}
	}
	return sources
}

func install(ctx context.Context, client *kube.Client, request management.Request) error {
	cluster, err := management.Read(ctx, client)
	if err == nil {
		_, err = cluster.Install(ctx, request)
	}
	return err
}
