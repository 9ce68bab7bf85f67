package lcm

import (
	"context"
	"errors"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/generate/folder"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// ClusterOptions describe a cluster. An empty field leaves its variable to Values and the plan.
type ClusterOptions struct {
	// Name sets CLUSTER_NAME, and Namespace sets NAMESPACE.
	Name, Namespace string
	// Infrastructure is NAME or NAME:VERSION, and sets INFRASTRUCTURE_PROVIDER. It may be left out
	// where the BOM has one infrastructure provider. For generating, it may be a bundle's folder, such as ./acme.
	Infrastructure string
	// Plan sets CLUSTER_PLAN.
	Plan string
	// From is the file of a template, to generate in the place of a plan.
	From              string
	KubernetesVersion string
	// TKr chooses the Tanzu Kubernetes release for a plan of Tanzu's, and sets KUBERNETES_RELEASE.
	TKr string

	ControlPlaneMachineCount, WorkerMachineCount *int

	Values Values
	// Overlays are files or folders of ytt overlays, applied last and in this order.
	Overlays []string
	// MemoryOverlays follow those.
	MemoryOverlays []Overlay
	Validation     Validation
}

// GenerateCluster returns a cluster's manifest. It never contacts a cluster, and the same inputs
// give the same bytes.
func (c *Client) GenerateCluster(ctx context.Context, options ClusterOptions) ([]byte, error) {
	return c.GenerateManifest(ctx, ManifestOptions{ClusterOptions: options})
}

// GenerateClusterObjects is GenerateCluster for a caller that wants objects.
func (c *Client) GenerateClusterObjects(ctx context.Context, options ClusterOptions) ([]*unstructured.Unstructured, error) {
	return withPlan(ctx, c, options, func(call *call, g *generate.Generator) ([]*unstructured.Unstructured, error) {
		cluster, err := g.Cluster(ctx, call.inputs, validate.Mode(options.Validation))
		if err != nil {
			return nil, err
		}
		return publicObjects(cluster.Objects)
	})
}

// ManifestOptions describe a cluster, and the form of its manifest.
type ManifestOptions struct {
	ClusterOptions
	// Expand gives the objects that Cluster API would make from the cluster's ClusterClass, in the place of the class and
	// its templates. They are for reading: the random end of each name is xxxxx.
	Expand bool
	// HashTemplates is as in FleetOptions.
	HashTemplates, OmitSecrets bool
}

// GenerateManifest is GenerateCluster with a choice of form.
func (c *Client) GenerateManifest(ctx context.Context, options ManifestOptions) ([]byte, error) {
	if validate.Mode(options.Validation) != validate.Off {
		go validate.Prepare() // while the BOM is read and its signature checked
	}
	return withPlan(ctx, c, options.ClusterOptions, func(call *call, g *generate.Generator) ([]byte, error) {
		cluster, err := g.Cluster(ctx, call.inputs, validate.Mode(options.Validation))
		if err == nil && options.Expand {
			cluster.Objects, err = g.Expand(ctx, cluster)
		}
		if err != nil {
			return nil, err
		}
		shape := folder.Shape{HashTemplates: options.HashTemplates}
		if options.OmitSecrets {
			shape.Secrets = folder.Omit
		}
		objects, err := g.Shape(cluster, shape)
		if err != nil {
			return nil, err
		}
		return manifest.Encode(objects)
	})
}

// publicObjects returns copies of objects that share no map with each other.
func publicObjects(objects []*manifest.Object) ([]*unstructured.Unstructured, error) {
	return convertAll(objects, func(object *manifest.Object) *unstructured.Unstructured { return object.DeepCopy() }), nil
}

// ClusterVariables lists the variables of a cluster's plan and overlays, without their values.
func (c *Client) ClusterVariables(ctx context.Context, options ClusterOptions) ([]Variable, error) {
	return withPlan(ctx, c, options, func(call *call, g *generate.Generator) ([]Variable, error) {
		variables, err := g.ClusterVariables(ctx, call.inputs)
		return convertAll(variables, publicVariable), err
	})
}

func (options ClusterOptions) load() (generate.Inputs, error) {
	if options.From != "" {
		return generate.Inputs{}, message.WithHint(
			errors.New("a lone template is only for generating, since a running cluster follows a plan of its BOM"),
			message.Hint{CommandLine: "leave --from out", API: "leave From empty"})
	}
	inputs, err := options.Values.loadWith(options.Overlays, options.MemoryOverlays)
	if err != nil {
		return inputs, err
	}
	count := func(n *int) string {
		if n == nil {
			return ""
		}
		return strconv.Itoa(*n)
	}
	for _, flag := range []struct {
		variable, value string
		source          values.Source
	}{
		{values.ClusterName, options.Name, values.Argument},
		{values.Namespace, options.Namespace, values.Flag("--namespace")},
		{values.Infrastructure, options.Infrastructure, values.Flag("--infrastructure")},
		{values.Plan, options.Plan, values.Flag("--plan")},
		{values.KubernetesVersion, options.KubernetesVersion, values.Flag("--kubernetes-version")},
		{values.KubernetesRelease, options.TKr, values.Flag("--tkr")},
		{values.ControlPlaneCount, count(options.ControlPlaneMachineCount), values.Flag("--control-plane-machine-count")},
		{values.WorkerCount, count(options.WorkerMachineCount), values.Flag("--worker-machine-count")},
	} {
		if flag.value != "" {
			err = errors.Join(err, inputs.Flags.PutFlag(flag.variable, flag.value, flag.source))
		}
	}
	return inputs, errors.Join(err, validate.Mode(options.Validation).Check())
}
