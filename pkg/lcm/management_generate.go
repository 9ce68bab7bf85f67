package lcm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// ManagementOptions select providers for a management cluster, each by NAME or NAME:VERSION.
// cert-manager, core and kubeadm are always selected where the BOM has them; "-" among Bootstrap
// or ControlPlane leaves that kubeadm provider out.
type ManagementOptions struct {
	Infrastructure, Bootstrap, ControlPlane, IPAM, Addon, RuntimeExtension []string

	Values Values
	// Overlays are files or folders of ytt overlays, applied last and in this order.
	Overlays []string
	// Validation checks what values and overlays put into the components.
	Validation Validation
}

func (options ManagementOptions) load() (*loadedInputs, error) {
	return options.Values.loadWith(options.Overlays)
}

// GenerateManagementCluster returns the CRDs and controllers of the selected providers, with
// clusterctl's labels and inventory, in an order in which they can be applied.
func (c *Client) GenerateManagementCluster(ctx context.Context, options ManagementOptions) ([]byte, error) {
	return c.generateManagement(ctx, options, render.Merge)
}

// GenerateOperatorResources returns the same selection, without cert-manager, as resources of the
// Cluster API operator.
func (c *Client) GenerateOperatorResources(ctx context.Context, options ManagementOptions) ([]byte, error) {
	return c.generateManagement(ctx, options, func(components []*render.Component) ([]*manifest.Object, error) {
		return component.Resources(ctx, components)
	})
}

func (c *Client) generateManagement(ctx context.Context, options ManagementOptions, format func([]*render.Component) ([]*manifest.Object, error)) ([]byte, error) {
	return withInputs(ctx, c, options.load, func(op *operation, renderer *render.Renderer) ([]byte, error) {
		selection, err := op.selection(renderer.Catalog, options)
		if err != nil {
			return nil, err
		}
		components, err := op.components(ctx, renderer, selection, options.Validation)
		if err != nil {
			return nil, err
		}
		objects, err := format(components)
		if err != nil {
			return nil, err
		}
		return manifest.Encode(objects)
	})
}

// ManagementVariables lists the variables of the selected providers and their overlays, without their values.
func (c *Client) ManagementVariables(ctx context.Context, options ManagementOptions) ([]Variable, error) {
	return withInputs(ctx, c, options.load, func(op *operation, renderer *render.Renderer) ([]Variable, error) {
		selection, err := op.selection(renderer.Catalog, options)
		if err != nil {
			return nil, err
		}
		variables, err := renderer.ComponentVariables(ctx, selection)
		return publicVariables(variables), err
	})
}

func (op *operation) components(ctx context.Context, renderer *render.Renderer, selection render.Selection, mode Validation) ([]*render.Component, error) {
	components, err := renderer.Components(ctx, selection)
	if err != nil {
		return nil, err
	}
	if selection.Set.Given(values.Infrastructure); !op.sharedValues {
		selection.Set.WarnUnused(selection.Set.Unused())
	}
	return components, op.acceptComponents(ctx, renderer, selection, components, mode)
}

// acceptComponents checks what the user put into components. The rest is the vendors', and may use
// fields of a newer Kubernetes than lcm knows. A value that does not fit is a warning, since
// pipelines generate with placeholders for credentials.
func (op *operation) acceptComponents(ctx context.Context, renderer *render.Renderer, selection render.Selection, components []*render.Component, mode Validation) error {
	var touched []*manifest.Object
	for _, component := range components {
		for _, object := range component.Objects {
			if mode != ValidateOff && (object.Overlay != "" || len(object.Slots) > 0) {
				touched = append(touched, object)
			}
		}
	}
	findings, err := op.validator.Manifest(ctx, touched, renderer.CRDs(ctx, render.CRDOptions{Selected: components[len(components)-1].Bundle.Provider, FetchPolicy: resolve.Cached, Set: selection.Set, Lenient: true}))
	if err = cmp.Or(err, mode.check()); err != nil {
		return err
	}
	findings = slices.DeleteFunc(findings, func(finding validate.Finding) bool { return finding.Cause == "" || finding.Level != validate.Error })
	for i, finding := range findings {
		if strings.HasPrefix(finding.Cause, "variable ") {
			findings[i].Level = validate.Warning
		}
	}
	return op.enforce(op.report(findings, mode == ValidateStrict))
}

func (op *operation) selection(bom *resolve.BOM, options ManagementOptions) (render.Selection, error) {
	providers, err := op.selectProviders(bom, options)
	return render.Selection{Providers: providers, Set: op.values(), Overlays: op.inputs.overlays}, err
}

func (op *operation) selectProviders(bom *resolve.BOM, options ManagementOptions) ([]*resolve.Provider, error) {
	providers := render.Defaults(bom)
	if name, isSet := op.values().Given(values.Infrastructure); isSet && len(options.Infrastructure) == 0 {
		options.Infrastructure = []string{name.Text}
	}
	selectors := map[label.Type][]string{
		label.Infrastructure: options.Infrastructure, label.Bootstrap: options.Bootstrap, label.ControlPlane: options.ControlPlane,
		label.IPAM: options.IPAM, label.Addon: options.Addon, label.RuntimeExtension: options.RuntimeExtension,
	}
	for _, kind := range label.Types {
		for _, selector := range selectors[kind] {
			if selector == "-" {
				providers = slices.DeleteFunc(providers, func(p *resolve.Provider) bool { return p.Name == string(kind)+"-kubeadm" })
				continue
			}
			provider, err := bom.Find(kind, selector)
			if err != nil {
				return nil, err
			}
			providers = append(providers, provider)
		}
	}
	if len(providers) == 0 {
		return nil, fmt.Errorf("nothing is selected: the BOM %s has no %s; choose providers with -i", bom.Source, label.CoreName)
	}
	if absent := slices.DeleteFunc([]string{label.CertManagerName, label.CoreName}, func(name string) bool { return bom.Get(name) != nil }); len(absent) > 0 {
		op.notify.Warnf("the BOM has no %s, so the management cluster must have that already", strings.Join(absent, " and no "))
	}
	return providers, nil
}
