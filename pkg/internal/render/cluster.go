package render

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A ClusterRenderer renders the plans of infrastructure providers.
type ClusterRenderer struct {
	output
	sources *sources
	crds    *CRDIndex
	adapter Adapter
	lone    *LoneTemplate
	// registries are those of Options.
	registries []nodes.Registry
}

// A Request asks for one cluster.
type Request struct {
	Provider *resolve.Provider
	// Plan is "" for the provider's default.
	Plan     string
	Set      *values.Set
	Overlays []*yttplan.Overlay
	// Trial says that the result is only inspected, so it may do without the CRDs of bases that are
	// not in the cache.
	Trial bool
}

// A Cluster is a rendered cluster.
type Cluster struct {
	Name, Namespace, Plan string
	Objects               []*manifest.Object
	// Bundles are the provider's and the overlay bundles that applied.
	Bundles []*resolve.Bundle
	// Addons are what those bundles render for the cluster itself. Objects has them packed.
	Addons []addon.Addon
	// Remarks are those of plans and overlays.
	yttplan.Remarks
	// FetchPolicy is the policy under which rendering fetched bases; validation may use it too.
	FetchPolicy resolve.FetchPolicy
	// Excuse, if not nil, returns why a validation error does not count in this plan, or "".
	Excuse func(field, problem string) string
}

// Traits returns what the cluster's bundles say of their kinds.
func (c *Cluster) Traits() contract.Traits {
	traits := contract.Traits{}
	for _, bundle := range c.Bundles {
		maps.Copy(traits, bundle.Spec.Kinds)
	}
	return traits
}

// A build holds the state of rendering one cluster.
type build struct {
	scope
	sources *sources
	crds    *CRDIndex
	adapter Adapter

	plan *plan
	// find gives the CRDs on which the output may depend.
	find kinds.Finder
	// renderPlan gives the plan's own objects. A ytt plan ignores the arguments.
	renderPlan func(kinds.Finder, *message.Notifier) ([]*manifest.Object, error)
	overlays   []*yttplan.Pass
	// resources holds the passes of the add-ons, each named after its bundle.
	resources []*yttplan.Pass
	// user holds the user's overlays, and everyOverlay says that bundles count even if no value activates them.
	user         []*yttplan.Overlay
	everyOverlay bool
	// finish, if not nil, checks the objects after all overlays have run.
	finish func([]*manifest.Object) error
	// matters, if not nil, picks the plan's variables that are worth listing.
	matters func(name string) bool
	result  Cluster
	// elsewhere holds the objects of a ClusterClass that the Cluster seeks in another namespace.
	elsewhere map[manifest.Key]bool
}

// Render renders a plan, its ClusterClass and the overlays.
func (r *ClusterRenderer) Render(ctx context.Context, request Request) (*Cluster, error) {
	b, err := r.prepare(ctx, request, false)
	if err != nil {
		return nil, err
	}
	if b.check() != nil {
		b.declareClasses(ctx)
		return nil, b.reportAll(ctx)
	}
	if problems := validation.IsDNS1123Label(b.result.Namespace); len(problems) > 0 {
		reason := fmt.Errorf("namespace %q is invalid: %s", b.result.Namespace, strings.Join(problems, "; "))
		return nil, &values.BadError{Variable: values.Namespace, Err: reason}
	}
	objects, err := b.renderPlan(b.find, r.notify)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, b.plan.bundle.Wrap(fmt.Errorf("plan %s gives no objects", b.plan.Name))
	}
	objects, err = b.withClasses(ctx, objects)
	if err != nil {
		return nil, err
	}
	if err := b.reportAll(ctx); err != nil {
		return nil, err
	}
	kinds.Retarget(objects, b.result.Namespace)
	if err := b.setNamespaces(ctx, objects); err != nil {
		return nil, err
	}
	objects, err = r.withPools(ctx, b, request, objects)
	if err != nil {
		return nil, err
	}
	if !request.Trial {
		objects, err = b.withRegistries(ctx, objects, r.registries)
		if err != nil {
			return nil, err
		}
	}
	for _, overlay := range b.overlays {
		var remarks yttplan.Remarks
		objects, remarks, err = r.sources.runOverlay(ctx, overlay, b.plan.bundle, objects)
		if err != nil {
			return nil, OverlayError{err}
		}
		b.result.Add(remarks)
	}
	if err := b.protect(objects); err != nil {
		return nil, err
	}
	b.result.Objects = objects
	if !request.Trial {
		r.renameImages(objects)
		b.warnOfDefaults()
		b.warnOfExposed(b.plan.bundle.Name, objects)
	}
	err = b.setNamespaces(ctx, objects)
	if err == nil && b.finish != nil {
		err = b.plan.bundle.Wrap(b.finish(objects))
	}
	if err == nil {
		err = b.addAddons(ctx, request.Trial)
	}
	return &b.result, err
}

// Variables lists what a cluster's plan, class and overlays read, also the overlays that no value activates.
func (r *ClusterRenderer) Variables(ctx context.Context, request Request) ([]values.Variable, error) {
	b, err := r.prepare(ctx, request, true)
	if err != nil {
		return nil, err
	}
	b.declareClasses(ctx)
	if b.matters != nil {
		b.variables = slices.DeleteFunc(b.variables, func(variable values.Variable) bool {
			_, isGiven := b.Set.Given(variable.Name)
			return !isGiven && !variable.Required && !b.matters(variable.Name)
		})
	}
	if err := b.bindOverlays(ctx); err != nil {
		return nil, err
	}
	if value, isOwn := b.nodePools(); isOwn {
		b.variables = append(b.variables, values.Variable{
			Name: values.NodePools, Type: "array", Default: "[]", Source: value.Source, Owner: values.OwnerLCM,
			Description: "More groups of workers, each with a name, a size, labels, taints and values of its own.",
		})
	}
	protected, _ := b.Set.Lookup(protection.Name)
	variable := protection
	variable.Source = protected.Source
	return values.Merge(append(b.variables, variable)), nil
}
