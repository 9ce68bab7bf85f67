package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/conformance"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// CheckOptions name a bundle to check.
type CheckOptions struct {
	BundleSource
	// Values go over the bundle's example.yaml. With either, every plan is rendered and validated.
	// Env is not asked, so that a verdict is the same on every machine.
	Values Values
	// Validation is ValidateStrict to fail on warnings, and ValidateOff to render no plan.
	Validation Validation
	// Update writes the results of the tests in the bundle's folder.
	Update bool
}

// CheckBundle judges a bundle by Cluster API's provider contract and clusterctl's release rules, and runs its tests.
// The CRDs of core and kubeadm come from the BOM. The error is for what kept it from checking.
func (c *Client) CheckBundle(ctx context.Context, options CheckOptions) (*Report, error) {
	return withBOM(ctx, c, options.Values.load, func(call *call, g *generate.Generator) (*Report, error) {
		bundle, err := options.find(ctx, g.BOM)
		if err != nil {
			return nil, err
		}
		return publicReport(conformance.CheckBundle(ctx, g, bundle, conformance.BundleOptions{
			Values: call.inputs.Set(call.notify).All(), HasValues: options.Values.given(),
			Mode: validate.Mode(options.Validation), Update: options.Update,
		}))
	})
}
