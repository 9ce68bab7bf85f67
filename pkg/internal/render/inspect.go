package render

import (
	"context"
	"path"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// An Inspector reads whole bundles, for checks and listings.
type Inspector struct {
	output
	bom        *resolve.BOM
	sources    *sources
	clusters   *ClusterRenderer
	components *ComponentRenderer
}

// An Inspection is all that a bundle holds, read without demanding any value: a required variable that
// has none stays as ${NAME}.
type Inspection struct {
	Bundle *resolve.Bundle
	Files  fileset.Set
	Plans  []layout.Plan
	// Components are the objects as the file has them, before clusterctl's processing.
	ComponentsFile     string
	Components         []*manifest.Object
	ComponentVariables []values.Variable
	// OverlayVariables are those of the bundle's overlays.
	OverlayVariables []values.Variable
	// Resources are the objects of its add-on, if that renders with the values at hand.
	Resources []*manifest.Object
	// Refused names the overlays' variables whose values the schema refuses.
	Refused   []string
	Templates []Template
	// Faults lists the files that cannot be read.
	Faults []Fault
}

// Variables returns the variables of all the bundle's parts, each as often as it is declared.
func (i *Inspection) Variables() []values.Variable {
	variables := slices.Concat(i.ComponentVariables, i.OverlayVariables)
	for _, template := range i.Templates {
		variables = append(variables, template.Variables...)
	}
	return variables
}

// A Template is a plan or, where Plan is "", a class file.
type Template struct {
	File, Plan string
	IsYtt      bool
	Variables  []values.Variable
	// Objects is nil for a ytt plan that does not render with the values at hand; Err says why.
	Objects []*manifest.Object
	Err     error
}

// A Fault is an error in one file.
type Fault struct {
	File string
	Err  error
}

// Inspect reads a whole bundle with its base. given holds any values that the user has.
func (r *Inspector) Inspect(ctx context.Context, provider *resolve.Provider, given values.Layer) (*Inspection, error) {
	bundle, err := provider.Open(ctx)
	if err != nil {
		return nil, err
	}
	inspection := &Inspection{Bundle: bundle}
	inspection.Files, err = bundle.WholeFiles(ctx)
	if err != nil {
		return nil, err
	}
	set := values.New(given, nil, nil, r.notify)
	read := func(file string) ([]*manifest.Object, []values.Variable) {
		var objects []*manifest.Object
		local := r.newScope(set)
		template, err := r.sources.template(ctx, bundle, inspection.Files, file)
		if err == nil {
			objects, err = template.RenderWithPlaceholders(local.declare(template).lookup)
		}
		// Every template would repeat a fault of the schema.
		if err != nil && !slices.ContainsFunc(inspection.Faults, func(fault Fault) bool { return fault.Err.Error() == err.Error() }) {
			inspection.Faults = append(inspection.Faults, Fault{File: file, Err: err})
		}
		return objects, local.variables
	}
	_, inspection.ComponentsFile, err = bundle.FindComponents(ctx, resolve.Remote)
	if err != nil {
		return nil, err
	}
	if inspection.ComponentsFile != "" {
		inspection.Components, inspection.ComponentVariables = read(inspection.ComponentsFile)
	}
	inspection.Plans = layout.Plans(inspection.Files, bundle.Name)
	for _, plan := range inspection.Plans {
		template := Template{File: plan.Template, Plan: plan.Name}
		if plan.Template != "" {
			template.Objects, template.Variables = read(plan.Template)
		} else {
			template = r.inspectYtt(ctx, inspection, plan, given)
		}
		inspection.Templates = append(inspection.Templates, template)
	}
	for _, file := range inspection.Files.Names() {
		if isClass, _ := path.Match(layout.ClassFile("*"), file); isClass && bundle.Type() == label.Infrastructure {
			template := Template{File: file}
			template.Objects, template.Variables = read(file)
			inspection.Templates = append(inspection.Templates, template)
		}
	}
	r.inspectOverlays(ctx, inspection, set)
	return inspection, ctx.Err()
}

func (r *Inspector) inspectYtt(ctx context.Context, inspection *Inspection, plan layout.Plan, given values.Layer) Template {
	template := Template{File: plan.Path(), Plan: plan.Name, IsYtt: true}
	request, err := r.ExampleRequest(ctx, inspection, plan.Name, given)
	if err == nil && plan.IsDir() {
		_, err = r.linted(ctx, inspection.Bundle, plan.Dir())
	}
	if err == nil {
		template.Variables, err = r.clusters.Variables(ctx, request)
		template.Variables = slices.DeleteFunc(template.Variables, func(variable values.Variable) bool {
			return variable.Owner != inspection.Bundle.Name
		})
	}
	if err != nil {
		inspection.Faults = append(inspection.Faults, Fault{File: template.File, Err: err})
		return template
	}
	var cluster *Cluster
	cluster, template.Err = r.clusters.Render(ctx, request)
	if template.Err == nil {
		template.Objects = cluster.Objects
	}
	return template
}

func (r *Inspector) inspectOverlays(ctx context.Context, inspection *Inspection, set *values.Set) {
	for _, dir := range []string{layout.ClusterOverlays, layout.ComponentsOverlays, layout.ResourcesDir} {
		local := r.newScope(set)
		if dir == layout.ResourcesDir {
			local.Fixed = exampleFixed(inspection.Bundle.Name)
		}
		source, err := r.linted(ctx, inspection.Bundle, dir)
		if source != nil && err == nil {
			var bound *yttplan.Pass
			bound, err = local.bind(ctx, source)
			if err == nil {
				inspection.Refused = append(inspection.Refused, bound.Refused...)
			}
			// Without the values that it needs, only an add-on's text tells its images.
			if err == nil && dir == layout.ResourcesDir && local.check() == nil {
				inspection.Resources, _, _ = bound.RunBeside(ctx, nil)
			}
		}
		if err != nil {
			inspection.Faults = append(inspection.Faults, Fault{File: dir, Err: err})
		}
		inspection.OverlayVariables = values.Merge(append(inspection.OverlayVariables, local.variables...))
	}
}

// exampleFixed returns what lcm gives to every pass of a cluster, for a pass that runs without one.
func exampleFixed(provider string) map[string]values.Value {
	fixed := map[string]values.Value{}
	texts := map[string]string{
		values.ClusterName: "example", values.Namespace: "default", providerName: provider, providerVersion: "v0.0.0",
	}
	for name, text := range texts {
		fixed[name] = values.Value{Text: text, Source: values.Default}
	}
	return fixed
}

// linted returns the pass of a bundle's folder, or nil, with any fault that Lint finds in it.
func (r *Inspector) linted(ctx context.Context, bundle *resolve.Bundle, dir string) (*yttplan.Source, error) {
	source, err := r.sources.bundleSource(ctx, bundle, dir, resolve.Remote)
	if source == nil {
		return nil, err
	}
	return source, source.Lint(ctx, r.runner, values.ClusterName, values.Namespace, providerName, providerVersion)
}
