package render

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// ExampleRequest asks for a plan with the bundle's example.yaml under the given values, and with
// those that clusterctl's users pass as flags.
func (r *Inspector) ExampleRequest(ctx context.Context, inspection *Inspection, plan string, given values.Layer) (Request, error) {
	example, err := Example(inspection.Files)
	if err != nil {
		return Request{}, err
	}
	layer := given.Over(example.Over(values.One(values.ClusterName, "example", values.Default)))
	request := Request{Provider: inspection.Bundle.Provider, Plan: plan, Set: values.New(nil, nil, layer, r.notify), Trial: true}
	variables, err := r.clusters.Variables(ctx, request)
	if slices.ContainsFunc(variables, func(v values.Variable) bool {
		return v.Name == values.KubernetesVersion && v.Required && !v.Source.IsKnown()
	}) {
		layer.Put(values.KubernetesVersion, ExampleVersion, values.Default)
	}
	return request, err
}

// ExampleVersion is the version of Kubernetes for a trial whose values name none.
const ExampleVersion = "v1.34.0"

// Example returns the values of a bundle's example.yaml, which it need not have.
func Example(files fileset.Set) (values.Layer, error) {
	if !files.Has(layout.ExampleFile) {
		return nil, nil
	}
	data, err := files.Read(layout.ExampleFile)
	if err != nil {
		return nil, err
	}
	return values.ParseFile(layout.ExampleFile, data)
}
