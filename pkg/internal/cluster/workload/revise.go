package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
)

// Rendered is a cluster's manifest with the record of what gave it.
type Rendered struct {
	Objects []*manifest.Object
	Record  *state.Record
	Set     *values.Set
}

// An Upgrade is what a user gives for one.
type Upgrade struct {
	Values   values.Sources
	Overlays []*yttplan.Overlay
	// HasValues says that there are values beyond the version.
	HasValues bool
	// Generate renders and validates a cluster, Replay only renders one, and Overlay runs overlays over objects.
	Generate, Replay func(values.Sources, []*yttplan.Overlay) (Rendered, error)
	Overlay          func([]*manifest.Object, *values.Set) ([]*manifest.Object, error)
}

// Revise renders a cluster as it was made and as it is to be, and returns its record, if it has one,
// with the new one pending.
func (c *Cluster) Revise(ctx context.Context, upgrade Upgrade) (revision Revision, _ *state.Record, err error) {
	name := RecordName(c.GetName())
	kept, found, err := state.Load(ctx, c.client, c.GetNamespace(), name)
	if err != nil {
		return revision, nil, err
	}
	if !found {
		revision, err = c.reviseForeign(ctx, upgrade)
		return revision, nil, err
	}
	replay := func(kept *state.Record) ([]*manifest.Object, error) {
		rendered, err := upgrade.Replay(values.Sources{Files: allValues(kept)}, openAll(kept.Overlays))
		return rendered.Objects, err
	}
	if revision.Before, err = replay(kept); err == nil && kept.Pending != nil {
		revision.Attempted, err = replay(kept.Pending)
	}
	if err != nil {
		return revision, nil, fmt.Errorf("the cluster's plan does not render with the values that it was made from; "+
			"use the BOM of that time, or delete the Secret %s: %w", name, err)
	}
	// An upgrade that was cut short has given its new image to the control plane, and owes it to the workers.
	latest := cmp.Or(kept.Pending, kept)
	overlays, err := latest.Merge(upgrade.Overlays)
	if err != nil {
		return revision, nil, err
	}
	// A variable that happens to be in today's environment must not change a running cluster.
	upgrade.Values.Env = nil
	after, err := upgrade.Generate(upgrade.Values.Over(allValues(latest)), openAll(overlays))
	if err != nil {
		return revision, nil, err
	}
	revision.After, kept.Pending = after.Objects, after.Record
	return revision, kept, checkRead(after.Set)
}

// reviseForeign is Revise for a cluster that lcm did not create.
func (c *Cluster) reviseForeign(ctx context.Context, upgrade Upgrade) (revision Revision, err error) {
	set := upgrade.Values.Set(c.client.Notify)
	if _, hasPlan := set.Given(values.Infrastructure); hasPlan {
		after, err := upgrade.Generate(upgrade.Values, upgrade.Overlays)
		if err != nil {
			return revision, err
		}
		return Images(after.Objects), checkRead(after.Set)
	}
	if upgrade.HasValues && len(upgrade.Overlays) == 0 {
		return revision, errors.New("lcm did not create this cluster, so values need its provider and plan (-i, -p) " +
			"and all their other values; an --overlay needs neither")
	}
	if revision.Before, err = c.Snapshot(ctx); err != nil {
		return revision, err
	}
	if revision.After, err = upgrade.Overlay(revision.Before, set); err != nil {
		return revision, err
	}
	return revision, checkRead(set)
}

func allValues(kept *state.Record) values.Layer {
	return kept.Layer(slices.Collect(maps.Keys(kept.Values)))
}

func openAll(stored []state.Overlay) (overlays []*yttplan.Overlay) {
	for _, overlay := range stored {
		overlays = append(overlays, overlay.Open())
	}
	return overlays
}

// checkRead refuses a --set that a rendering did not read.
func checkRead(set *values.Set) error {
	for _, value := range set.Unused() {
		if strings.HasPrefix(value.Source, "--set") {
			return fmt.Errorf("nothing reads %s, so nothing was changed; a misspelt image would leave the machines on the old one", value.Key)
		}
	}
	return nil
}
