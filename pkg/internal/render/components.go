package render

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Selection asks for the components of some providers.
type Selection struct {
	Providers []*resolve.Provider
	Set       *values.Set
	Overlays  []*Overlay
	// Namespaces replaces the namespaces of the providers that it names.
	Namespaces map[string]string
	// Sketch leaves variables without a value as ${NAME}, for callers that only inspect the result.
	Sketch bool
}

// A Component is one provider's CRDs and controllers.
type Component struct {
	Bundle    *resolve.Bundle
	Namespace string
	Objects   []*manifest.Object
	// Variables names what its file and the overlays for it read.
	Variables []string
	// ChangedBy lists the user's overlays that changed it.
	ChangedBy []*Overlay

	name     string
	file     fileset.File
	template *envsubst.Template
	lookup   envsubst.Lookup
}

// Defaults returns those of cert-manager, core and the kubeadm providers that a BOM has.
func Defaults(bom *resolve.BOM) []*resolve.Provider {
	var providers []*resolve.Provider
	for _, name := range []string{label.CertManagerName, label.CoreName, label.KubeadmBootstrap, label.KubeadmControlPlane} {
		if provider := bom.Get(name); provider != nil {
			providers = append(providers, provider)
		}
	}
	return providers
}

// An assembly is a selection on its way.
type assembly struct {
	scope
	selection  Selection
	components []*Component
	overlays   []componentOverlay
}

// Components renders the selected providers in the order of installation, with their overlays.
func (r *Renderer) Components(ctx context.Context, selection Selection) ([]*Component, error) {
	a, err := r.assemble(ctx, selection, resolve.Remote, nil)
	if err != nil {
		return nil, err
	}
	return a.run(ctx)
}

// ComponentVariables lists what the selected providers and their overlays read.
func (r *Renderer) ComponentVariables(ctx context.Context, selection Selection) ([]values.Variable, error) {
	a, err := r.assemble(ctx, selection, resolve.Remote, nil)
	if err != nil {
		return nil, err
	}
	return values.Merge(a.variables), nil
}

// assemble reads the components, and gives them and the overlays their values. With words, it
// keeps only the overlays that hold one, and leaves out the providers that are beyond the reach.
func (r *Renderer) assemble(ctx context.Context, selection Selection, reach resolve.FetchPolicy, words []string) (*assembly, error) {
	providers := slices.Clone(selection.Providers)
	slices.SortStableFunc(providers, func(a, b *resolve.Provider) int { return label.Compare(a.Name, b.Name) })
	components, errs := syncx.Each(syncx.Network, slices.Compact(providers), func(provider *resolve.Provider) (*Component, error) {
		return r.openComponent(ctx, provider, reach)
	})
	a := &assembly{scope: scope{Renderer: r, Inputs: yttplan.Inputs{Set: selection.Set}}, selection: selection}
	var bundles []*resolve.Bundle
	for i, component := range components {
		if errs[i] != nil && (words == nil || reach == resolve.Remote) {
			return nil, errs[i]
		}
		if errs[i] == nil {
			component.lookup = a.declareFrom(a.componentLookup(component.Bundle), component.Bundle.Name, component.template)
			for _, variable := range component.template.Variables() {
				component.Variables = append(component.Variables, variable.Name)
			}
			a.components, bundles = append(a.components, component), append(bundles, component.Bundle)
		}
	}
	if selection.Sketch {
		a.variables = nil
	}
	return a, a.bindOverlays(ctx, bundles, reach, words)
}

func (r *Renderer) openComponent(ctx context.Context, provider *resolve.Provider, reach resolve.FetchPolicy) (*Component, error) {
	bundle, err := provider.Open(ctx)
	if err != nil {
		return nil, err
	}
	files, name, err := bundle.FindComponents(ctx, reach)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, bundle.Wrap(fmt.Errorf("the bundle has no components file, such as %s-components.yaml; name one with `components` in the BOM's entry", provider.Type()))
	}
	r.warnUnmet(bundle)
	template, err := r.template(bundle, files, name)
	return &Component{Bundle: bundle, name: name, file: files[name], template: template}, err
}

func (a *assembly) run(ctx context.Context) ([]*Component, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	_, err := syncx.Map(syncx.Cores(), a.components, func(component *Component) (struct{}, error) {
		return struct{}{}, component.Bundle.Wrap(a.render(component))
	})
	if err != nil {
		return nil, err
	}
	if err := checkOwners(a.components); err != nil {
		return nil, err
	}
	for _, overlay := range a.overlays {
		if err := a.apply(ctx, overlay); err != nil {
			return nil, err
		}
	}
	for _, component := range a.components {
		if component.label(); !a.selection.Sketch {
			a.renameImages(component.Objects)
		}
	}
	return a.components, checkOwners(a.components)
}

func (a *assembly) render(component *Component) (err error) {
	if a.selection.Sketch {
		component.Objects, err = Sketch(component.template, component.lookup)
	} else {
		component.Objects, err = component.template.Render(envsubst.Inputs{Lookup: component.lookup, Find: a.ownCRDs(component), Notify: a.Notify})
	}
	if err != nil {
		return err
	}
	return component.settle(a.selection.Namespaces[component.Bundle.Name])
}

// ownCRDs returns a Finder over the selected components, which starts at one of them.
func (a *assembly) ownCRDs(component *Component) kinds.Finder {
	return func(kind schema.GroupKind) (*kinds.Definition, error) {
		for _, other := range append([]*Component{component}, a.components...) {
			definitions, err := a.fileDefinitions(other.file, other.name)
			if definition := kinds.Lookup(definitions, kind); definition != nil || err != nil {
				return definition, err
			}
		}
		return nil, nil
	}
}

// fingerprint identifies all on which the CRDs of a provider depend.
func (a *assembly) fingerprint(provider *resolve.Provider) (digest.Digest, error) {
	inputs := []byte(provider.Name)
	for _, component := range a.components {
		sum, err := component.file.Sum()
		if err != nil {
			return "", err
		}
		inputs = fmt.Appendf(inputs, " %s %s", component.Bundle.Name, sum)
	}
	for _, overlay := range a.overlays {
		inputs = append(fmt.Appendf(inputs, " %q", overlay.targets), overlay.bound.Fingerprint()...)
	}
	return digest.FromBytes(inputs), nil
}

// checkOwners refuses CRDs that two providers define: each would overwrite the other's.
func checkOwners(components []*Component) error {
	owners := map[string]string{}
	shared := map[[2]string][]string{}
	var pairs [][2]string
	for _, component := range components {
		for _, object := range component.Objects {
			if object.GroupKind() != kinds.CRD {
				continue
			}
			if first, taken := owners[object.GetName()]; taken && first != component.Bundle.Name {
				pair := [2]string{first, component.Bundle.Name}
				if shared[pair] = append(shared[pair], object.GetName()); len(shared[pair]) == 1 {
					pairs = append(pairs, pair)
				}
				continue
			}
			owners[object.GetName()] = component.Bundle.Name
		}
	}
	var problems []error
	for _, pair := range pairs {
		problems = append(problems, fmt.Errorf("%s and %s both define the CRD %s; select one of them", pair[0], pair[1], message.List(shared[pair])))
	}
	return errors.Join(problems...)
}
