package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A ComponentRenderer renders the CRDs and controllers of providers.
type ComponentRenderer struct {
	output
	sources *sources
	crds    *crdCache
	adapter Adapter
}

// A part is a component with what it is rendered from.
type part struct {
	*component.Component
	file     fileset.File
	template boundTemplate
}

// An assembly holds the state of rendering one selection.
type assembly struct {
	scope
	sources *sources
	crds    *crdCache
	adapter Adapter

	selection component.Selection
	parts     []*part
	overlays  []componentOverlay
}

// Render renders the selected providers in the order of installation, with their overlays.
func (r *ComponentRenderer) Render(ctx context.Context, selection component.Selection) ([]*component.Component, error) {
	a, err := r.assemble(ctx, selection, resolve.Remote, nil)
	if err != nil {
		return nil, err
	}
	return a.run(ctx)
}

// Variables lists what the selected providers and their overlays read.
func (r *ComponentRenderer) Variables(ctx context.Context, selection component.Selection) ([]values.Variable, error) {
	a, err := r.assemble(ctx, selection, resolve.Remote, nil)
	if err != nil {
		return nil, err
	}
	return values.Merge(a.variables), nil
}

// assemble reads the components, and gives them and the overlays their values. If words is not nil, it
// keeps only the overlays that mention one of them, and leaves out the providers that are beyond the fetch policy.
func (r *ComponentRenderer) assemble(
	ctx context.Context, selection component.Selection, policy resolve.FetchPolicy, words []string,
) (*assembly, error) {
	providers := slices.Clone(selection.Providers)
	slices.SortStableFunc(providers, func(a, b *resolve.Provider) int { return label.Compare(a.Name, b.Name) })
	components, errs := syncx.Each(syncx.Network, slices.Compact(providers), func(provider *resolve.Provider) (*part, error) {
		return r.openComponent(ctx, provider, policy)
	})
	a := &assembly{scope: r.newScope(selection.Set), sources: r.sources, crds: r.crds, adapter: r.adapter, selection: selection}
	skipsUnreadable := words != nil && policy != resolve.Remote
	var bundles []*resolve.Bundle
	for i, p := range components {
		if errs[i] != nil {
			if skipsUnreadable {
				continue
			}
			return nil, errs[i]
		}
		p.template = a.declareFrom(a.componentLookup(p.Bundle), p.template.template)
		for _, variable := range p.template.Variables() {
			p.Variables = append(p.Variables, variable.Name)
		}
		a.parts = append(a.parts, p)
		bundles = append(bundles, p.Bundle)
	}
	a.parts = prerequisitesFirst(a.parts)
	if selection.Placeholders {
		a.variables = nil
	}
	return a, a.bindOverlays(ctx, bundles, policy, words)
}

// prerequisitesFirst moves each part before the first that needs it.
func prerequisitesFirst(parts []*part) (ordered []*part) {
	seen := map[*part]bool{}
	var add func(p *part)
	add = func(p *part) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, other := range parts {
			if slices.Contains(p.Bundle.Spec.Prerequisites, other.Bundle.Name) {
				add(other)
			}
		}
		ordered = append(ordered, p)
	}
	for _, p := range parts {
		add(p)
	}
	return ordered
}

func (r *ComponentRenderer) openComponent(ctx context.Context, provider *resolve.Provider, policy resolve.FetchPolicy) (*part, error) {
	bundle, err := provider.Open(ctx)
	if err != nil {
		return nil, err
	}
	files, name, err := bundle.FindComponents(ctx, policy)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, bundle.Wrap(fmt.Errorf("the bundle has no components file, such as %s-components.yaml; "+
			"name one with `components` in the BOM's entry", provider.Type()))
	}
	r.sources.warnUnmet(bundle)
	template, err := r.sources.template(ctx, bundle, files, name)
	return &part{
		Component: &component.Component{Bundle: bundle, File: name},
		file:      files[name],
		template:  boundTemplate{template: template},
	}, err
}

func (a *assembly) run(ctx context.Context) ([]*component.Component, error) {
	if !a.selection.Placeholders {
		for _, p := range a.parts {
			if err := a.judge(ctx, p.template); err != nil {
				return nil, err
			}
		}
	}
	if err := a.check(); err != nil {
		return nil, err
	}
	a.warnOfDefaults()
	_, err := syncx.Map(syncx.Cores(), a.parts, func(p *part) (struct{}, error) {
		return struct{}{}, p.Bundle.Wrap(a.render(p))
	})
	if err != nil {
		return nil, err
	}
	components := make([]*component.Component, len(a.parts))
	for i, p := range a.parts {
		components[i] = p.Component
	}
	if err := component.CheckOwners(components); err != nil {
		return nil, err
	}
	for _, overlay := range a.overlays {
		if err := a.apply(ctx, overlay); err != nil {
			return nil, err
		}
	}
	for _, p := range a.parts {
		p.SetLabels()
		if !a.selection.Placeholders {
			a.renameImages(p.Objects)
			a.warnOfExposed(p.Bundle.Name, p.Objects)
		}
	}
	return components, component.CheckOwners(components)
}

func (a *assembly) render(p *part) (err error) {
	if a.selection.Placeholders {
		p.Objects, err = p.template.RenderWithPlaceholders(p.template.lookup)
	} else {
		p.Objects, err = p.template.render(a.ownCRDs(p), a.notify)
	}
	if err != nil {
		return err
	}
	// The labels come second, since SetNamespace may add a Namespace.
	err = p.SetNamespace(a.selection.Namespaces[p.Bundle.Name])
	p.SetLabels()
	return err
}

// ownCRDs returns a Finder over the selected components, which starts at one of them.
func (a *assembly) ownCRDs(p *part) kinds.Finder {
	return func(kind schema.GroupKind) (*kinds.Definition, error) {
		for _, other := range append([]*part{p}, a.parts...) {
			definitions, err := a.crds.fileDefinitions(other.file, other.File)
			if definition := kinds.Lookup(definitions, kind); definition != nil || err != nil {
				return definition, err
			}
		}
		return nil, nil
	}
}

// fingerprint returns a digest of everything that a provider's CRDs depend on.
func (a *assembly) fingerprint(provider *resolve.Provider) (string, error) {
	inputs := []byte(provider.Name)
	for _, p := range a.parts {
		sum, err := p.file.Fingerprint()
		if err != nil {
			return "", err
		}
		inputs = fmt.Appendf(inputs, " %s %s", p.Bundle.Name, sum)
	}
	for _, overlay := range a.overlays {
		inputs = append(fmt.Appendf(inputs, " %q", overlay.targets), overlay.bound.Fingerprint()...)
	}
	return digest.FromBytes(inputs).String(), nil
}
