package tkg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
)

// Render returns the cluster's objects, after those of the ClusterClass that it names.
func (c *Cluster) Render(ctx context.Context, runner *ytt.Runner) ([]*manifest.Object, error) {
	objects, err := c.run(ctx, runner, c.definition)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		name, _ := kinds.ClassOf(object)
		file := c.classFile(name)
		if file == "" || defines(objects, name) {
			continue
		}
		d, err := c.class(file)
		if err != nil {
			return nil, err
		}
		class, err := c.run(ctx, runner, d)
		if err != nil {
			return nil, err
		}
		// A class of another name may be on the management cluster; validation warns of it.
		if defines(class, name) {
			return append(class, objects...), nil
		}
	}
	return objects, nil
}

func defines(objects []*manifest.Object, class string) bool {
	return slices.ContainsFunc(objects, func(object *manifest.Object) bool {
		return object.GroupKind() == kinds.ClusterClass && object.GetName() == class
	})
}

// classFile returns the definition of a class, whose own name may add a version to the file's.
func (p *Plan) classFile(class string) (found string) {
	for _, file := range p.bundle.Under(classesDir) {
		if name := strings.TrimSuffix(file[len(classesDir):], ".yaml"); strings.HasPrefix(class+"-", name+"-") && len(file) > len(found) {
			found = file
		}
	}
	return found
}

func (p *Plan) class(file string) (*definition, error) {
	return p.classes.Get(file, func() (*definition, error) { return loadDefinition(p.bundle, file, p.notify) })
}

// classReads reports whether the plan takes a class that reads a value.
func (c *Cluster) classReads(key string) bool {
	file := c.classFile(c.text("CLUSTER_CLASS"))
	if file == "" || !c.reads("CLUSTER_CLASS") {
		return false
	}
	d, err := c.class(file)
	return err == nil && d.reads(key)
}

func (c *Cluster) run(ctx context.Context, runner *ytt.Runner, d *definition) ([]*manifest.Object, error) {
	given, err := c.dataValues(d)
	if err != nil {
		return nil, err
	}
	output, err := runner.Run(ctx, ytt.Job{Files: slices.Concat(d.files, c.pulled), Values: given})
	if err != nil {
		return nil, fmt.Errorf("plan %s: %w", c.name, err)
	}
	objects, _, err := yttplan.Decode(output.Documents)
	return objects, err
}
