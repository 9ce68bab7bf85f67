package generate

import (
	"context"
	"errors"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A ClusterChange is what another BOM does to one cluster's manifest.
type ClusterChange struct {
	Name, Namespace string
	Objects, Addons []diff.Object
	Machines        []contract.MachineChange
}

// DiffFleet renders each member with g's BOM and with that of next, and returns the differences. The new manifests must pass validation.
func (g *Generator) DiffFleet(ctx context.Context, next *Generator, fleet *Fleet, mode validate.Mode) ([]ClusterChange, error) {
	changes, errs := syncx.Each(syncx.Cores(), fleet.Members, func(member values.Member) (ClusterChange, error) {
		in, err := fleet.Inputs(member)
		if err != nil {
			return ClusterChange{}, fmt.Errorf("%s: %w", member.Place, err)
		}
		old, err := g.Render(ctx, in.Set(g.Notify), in.Overlays)
		if err != nil {
			return ClusterChange{}, fmt.Errorf("%s: with %s: %w", member.Place, g.BOM.Source, err)
		}
		current, err := next.Cluster(ctx, in, mode)
		if err != nil {
			return ClusterChange{}, fmt.Errorf("%s: with %s: %w", member.Place, next.BOM.Source, err)
		}
		change := ClusterChange{Name: current.Name, Namespace: current.Namespace}
		change.Objects = diff.Objects(old.Objects, current.Objects, g.Notify)
		change.Addons = diff.Addons(old.Objects, current.Objects, g.Notify)
		if len(change.Objects) > 0 {
			request := next.checkRequest(ctx, current, validate.On)
			request.Old, request.Templates = old.Objects, contract.Rename
			var result validate.Result
			result, err = next.validator.Manifest(ctx, request)
			change.Machines = result.Machines
		}
		return change, err
	})
	return changes, errors.Join(errs...)
}
