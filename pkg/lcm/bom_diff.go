package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/generate/review"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A Change is one difference between two BOMs, or two versions of a bundle.
type Change struct {
	Provider string `json:"provider"`
	// Subject is provider, version, source, signer, pin, content, contract, requires, right, privilege, webhook, policy, overlay,
	// plan, variable, variable-rule, image, crd, crd-version, crd-field, kubernetes-release or value. Provider is "" for what the BOM says
	// beside its entries.
	Subject string `json:"subject"`
	// Change is added, dropped or changed.
	Change string `json:"change"`
	Name   string `json:"name,omitempty"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	// Risk is security for what gives a bundle more power or takes a guard away, breaking for what can fail or change what the users
	// of the old version have, and else "".
	Risk string `json:"risk,omitempty"`
}

func publicChanges(changes []review.Change, err error) ([]Change, error) {
	return convertAll(changes, func(change review.Change) Change { return Change(change) }), err
}

// DiffBOMs says what changes from one BOM to another, with the riskiest change first. It does not fetch a provider whose
// entry is the same in both. With a BOMKey, one of the two may be an unsigned file.
func (c *Client) DiffBOMs(ctx context.Context, from, to string) ([]Change, error) {
	return run(c, noInputs, func(call *call) ([]Change, error) {
		boms, err := call.loadBoth(ctx, from, to)
		if err != nil {
			return nil, err
		}
		return publicChanges(review.BOMs(ctx, call.generator(boms[0]), call.generator(boms[1])))
	})
}

// loadBoth loads two BOMs. If only one of them can be signed, the other is not held to the BOMKey.
func (c *call) loadBoth(ctx context.Context, from, to string) ([]*resolve.BOM, error) {
	return syncx.Map(2, []string{from, to}, func(bom string) (*resolve.BOM, error) {
		signers := c.client.signersOf(bom)
		if !resolve.CanBeSigned(bom) && (resolve.CanBeSigned(from) || resolve.CanBeSigned(to)) {
			signers = ""
		}
		return c.bomLoader().Load(ctx, bom, signers)
	})
}

// BOMFleetOptions name two BOMs, and the clusters to render with each.
type BOMFleetOptions struct {
	From, To string
	// ClusterOptions, Fleet, FleetData and Only are as in FleetOptions.
	ClusterOptions
	Fleet     string
	FleetData []byte
	Only      []string
}

// DiffBOMsForFleet says what going from one BOM to another changes in each cluster's manifest, and which machines that
// replaces. It contacts no cluster.
func (c *Client) DiffBOMsForFleet(ctx context.Context, options BOMFleetOptions) ([]*ClusterDiff, error) {
	return run(c, options.load, func(call *call) ([]*ClusterDiff, error) {
		fleet, err := call.readFleet(ctx, options.Fleet, options.FleetData)
		if err != nil {
			return nil, err
		}
		boms, err := call.loadBoth(ctx, options.From, options.To)
		if err != nil {
			return nil, err
		}
		next := call.generator(boms[1])
		if err := next.SelectClusters(fleet, options.Only, ""); err != nil {
			return nil, err
		}
		changes, err := call.generator(boms[0]).DiffFleet(ctx, next, fleet, validate.Mode(options.Validation))
		if err != nil {
			return nil, err
		}
		return convertAll(changes, publicChange), nil
	})
}

func publicChange(change generate.ClusterChange) *ClusterDiff {
	public := newDiff(change.Namespace, change.Name, change.Machines)
	public.Objects, public.Addons = convertAll(change.Objects, publicObject), convertAll(change.Addons, publicObject)
	return public
}
