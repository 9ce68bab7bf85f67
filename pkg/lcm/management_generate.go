package lcm

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// ManagementOptions select providers for a management cluster, each by NAME or NAME:VERSION.
// cert-manager, core and kubeadm are always selected where the BOM has them; "-" among Bootstrap
// or ControlPlane leaves that kubeadm provider out. For generating, an Infrastructure may be a bundle's folder.
type ManagementOptions struct {
	Infrastructure, Bootstrap, ControlPlane, IPAM, Addon, RuntimeExtension []string

	Values Values
	// Overlays are files or folders of ytt overlays, applied last and in this order.
	Overlays []string
	// MemoryOverlays follow those.
	MemoryOverlays []Overlay
	// Validation checks what values and overlays put into the components.
	Validation Validation
}

func (options ManagementOptions) load() (generate.Inputs, error) {
	return options.Values.loadWith(options.Overlays, options.MemoryOverlays)
}

// GenerateManagementCluster returns the CRDs and controllers of the selected providers, with
// clusterctl's labels and inventory, in an order in which they can be applied.
func (c *Client) GenerateManagementCluster(ctx context.Context, options ManagementOptions) ([]byte, error) {
	return generateManagement(ctx, c, options, component.Merge, manifest.Encode)
}

// GenerateManagementObjects is GenerateManagementCluster for a caller that wants objects.
func (c *Client) GenerateManagementObjects(ctx context.Context, options ManagementOptions) ([]*unstructured.Unstructured, error) {
	return generateManagement(ctx, c, options, component.Merge, publicObjects)
}

// GenerateOperatorResources returns the same selection, without cert-manager, as resources of the
// Cluster API operator.
func (c *Client) GenerateOperatorResources(ctx context.Context, options ManagementOptions) ([]byte, error) {
	return generateManagement(ctx, c, options, func(components []*component.Component) ([]*manifest.Object, error) {
		return component.OperatorResources(ctx, components)
	}, manifest.Encode)
}

// ManagementVariables lists the variables of the selected providers and their overlays, without their values.
func (c *Client) ManagementVariables(ctx context.Context, options ManagementOptions) ([]Variable, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) ([]Variable, error) {
		selection, g, err := options.selectionWithBundles(ctx, g, call.inputs)
		if err != nil {
			return nil, err
		}
		variables, err := g.Components.Variables(ctx, selection)
		return convertAll(variables, publicVariable), err
	})
}

func generateManagement[T any](ctx context.Context, c *Client, options ManagementOptions,
	format func([]*component.Component) ([]*manifest.Object, error), encode func([]*manifest.Object) (T, error),
) (T, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (result T, _ error) {
		selection, g, err := options.selectionWithBundles(ctx, g, call.inputs)
		if err != nil {
			return result, err
		}
		components, err := g.Providers(ctx, selection, validate.Mode(options.Validation))
		if err != nil {
			return result, err
		}
		objects, err := format(components)
		if err != nil {
			return result, err
		}
		return encode(objects)
	})
}

func (options ManagementOptions) selection(
	ctx context.Context, g *generate.Generator, inputs generate.Inputs,
) (component.Selection, error) {
	set := inputs.Set(g.Notify)
	providers, err := g.Select(ctx, map[label.Type][]string{
		label.Infrastructure: options.Infrastructure, label.Bootstrap: options.Bootstrap, label.ControlPlane: options.ControlPlane,
		label.IPAM: options.IPAM, label.Addon: options.Addon, label.RuntimeExtension: options.RuntimeExtension,
	}, set)
	return component.Selection{Providers: providers, Set: set, Overlays: inputs.Overlays}, err
}
