package render

import (
	"cmp"
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
)

// A class is the template of a ClusterClass that a plan names and does not hold.
type class struct {
	template  *template
	namespace string
}

// classes returns the templates of the ClusterClasses that objects name and do not hold.
func (b *build) classes(ctx context.Context, objects []*manifest.Object) ([]class, error) {
	held := map[string]bool{}
	for _, object := range objects {
		if object.GroupKind() == kinds.ClusterClass {
			held[object.GetName()] = true
		}
	}
	var classes []class
	for _, object := range objects {
		name, namespace := kinds.ClassOf(object)
		if name == "" || held[name] {
			continue
		}
		held[name] = true
		files, file := b.plan.files, layout.ClassFile(name)
		if !files.Has(file) {
			var err error
			files, err = b.plan.bundle.Seek(ctx, file)
			if err != nil {
				return nil, err
			}
		}
		// A class that the bundle lacks may be on the management cluster; validation warns of it.
		if files.Has(file) {
			template, err := b.sources.template(ctx, b.plan.bundle, files, file)
			if err != nil {
				return nil, err
			}
			classes = append(classes, class{template: template, namespace: cmp.Or(namespace, b.result.Namespace)})
		}
	}
	return classes, nil
}

// declareClasses adds the variables of the classes to a report. Only a rendered plan names its
// class, and this one may lack values, so a failure just leaves the report shorter.
func (b *build) declareClasses(ctx context.Context) {
	if b.plan.Definition != "" {
		return
	}
	objects, _ := b.renderPlan(kinds.NoCRDs, new(message.Notifier))
	classes, _ := b.classes(ctx, objects)
	for _, found := range classes {
		b.declareClass(found.template)
	}
}

// withClasses puts the classes that objects need before them.
func (b *build) withClasses(ctx context.Context, objects []*manifest.Object) ([]*manifest.Object, error) {
	classes, err := b.classes(ctx, objects)
	if err != nil {
		return nil, err
	}
	var added []*manifest.Object
	for _, found := range classes {
		bound := b.declareClass(found.template)
		if err := b.judge(ctx, bound); err != nil {
			return nil, err
		}
		if b.check() != nil {
			return nil, b.reportAll(ctx)
		}
		rendered, err := bound.render(b.find, b.notify)
		if err != nil {
			return nil, b.plan.bundle.Wrap(err)
		}
		if found.namespace != b.result.Namespace {
			for _, object := range rendered {
				object.Put(found.namespace, "metadata", "namespace")
				b.elsewhere[object.Key()] = true
			}
		}
		added = append(added, rendered...)
	}
	objects = slices.Concat(added, objects)
	typeTopologyVariables(objects)
	return objects, nil
}

// typeTopologyVariables restores values such as 123 to text where the ClusterClass wants a string.
// The Cluster's CRD leaves these fields open, so the slot was read without a type.
func typeTopologyVariables(objects []*manifest.Object) {
	type classVariable struct{ class, name string }
	schemas := map[classVariable]any{}
	for _, object := range objects {
		if object.GroupKind() == kinds.ClusterClass {
			for _, variable := range object.Maps("spec", "variables") {
				key := classVariable{object.GetName(), manifest.New(variable).Text("name")}
				schemas[key] = manifest.Path{"schema", "openAPIV3Schema"}.In(variable)
			}
		}
	}
	for _, object := range objects {
		name, _ := kinds.ClassOf(object)
		for _, slot := range object.Slots {
			at := slices.Index(slot.Path, "value")
			if name == "" || slot.Untyped == "" || at < 0 {
				continue
			}
			want := schemas[classVariable{name, object.Text(slot.Path[:at].With("name")...)}]
			for _, step := range slot.Path[at+1:] {
				want = childSchema(want, step)
			}
			if (manifest.Path{"type"}).In(want) == "string" {
				slot.Path.Set(object.Object, slot.Untyped)
			}
		}
	}
}

func childSchema(parent any, step string) any {
	for _, path := range []manifest.Path{{"properties", step}, {"items"}, {"additionalProperties"}} {
		if child := path.In(parent); child != nil {
			return child
		}
	}
	return nil
}
