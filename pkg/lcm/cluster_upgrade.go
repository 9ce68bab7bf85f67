package lcm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/kube"
	"github.com/capi-lcm/lcm/pkg/internal/label"
	"github.com/capi-lcm/lcm/pkg/internal/record"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/values"
	"github.com/capi-lcm/lcm/pkg/internal/workload"
)

// UpgradeOptions give a cluster's new version, and what changes with it, such as the machines' image.
type UpgradeOptions struct {
	ClusterRef
	// KubernetesVersion defaults to the one in Inputs' files or flags, else to the cluster's own.
	KubernetesVersion string
	// Inputs go over those with which lcm created the cluster. For another cluster, overlays see its
	// live objects, and values need Infrastructure and Plan.
	Inputs
	Infrastructure, Plan string
	// Wait returns only when all machines are replaced. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// UpgradeCluster moves a cluster by at most one minor version. It moves the workers only when the
// control plane runs the new version, and a repeated call finishes an interrupted one.
func (c *Client) UpgradeCluster(ctx context.Context, options UpgradeOptions) error {
	given := ClusterOptions{Name: options.Name, KubernetesVersion: options.KubernetesVersion, Infrastructure: options.Infrastructure, Plan: options.Plan, Inputs: options.Inputs}
	_, err := withInputs(ctx, c, given.load, func(op *operation, renderer *render.Renderer) (struct{}, error) {
		return struct{}{}, op.upgrade(ctx, renderer, options)
	})
	return err
}

func (op *operation) upgrade(ctx context.Context, renderer *render.Renderer, options UpgradeOptions) error {
	inputs := op.inputs
	client, cluster, err := op.open(ctx, options.ClusterRef)
	if err != nil {
		return err
	}
	version := cluster.Version()
	if given, isGiven := op.values(inputs).Given(values.KubernetesVersion); isGiven {
		version = "v" + strings.TrimPrefix(given.Text, "v")
		if _, err := label.ParseVersion(given.Text); err != nil {
			return err
		}
	}
	if err := cluster.CheckUpgrade(version); err != nil {
		return err
	}
	inputs.flags.Put(values.KubernetesVersion, version, "--kubernetes-version")
	inputs.flags.Put(values.Namespace, cluster.GetNamespace(), "--namespace")
	revision, kept, err := op.revise(ctx, renderer, client, cluster, inputs, len(options.Files)+len(options.Set)+len(options.SetFile) > 0)
	if err != nil {
		return err
	}
	end := deadline(options.Timeout, clusterTimeout)
	if err = cluster.Upgrade(ctx, version, revision, kept, end); err == nil && kept != nil {
		err = cluster.Keep(ctx, kept.Pending)
	}
	if err != nil {
		return err
	}
	if op.notify.Stepf("Cluster %s is being upgraded to %s.", cluster.GetName(), version); !options.Wait {
		return nil
	}
	return cluster.AwaitUpgrade(ctx, version, end)
}

// revise renders a cluster as it was made and as it is to be, and returns its record, if it has one,
// with the new one pending.
func (op *operation) revise(ctx context.Context, renderer *render.Renderer, client *kube.Client, cluster *workload.Cluster, inputs *loadedInputs, hasValues bool,
) (revision workload.Revision, _ *record.Record, err error) {
	kept, found, err := record.Load(ctx, client, cluster.GetNamespace(), workload.RecordName(cluster.GetName()))
	if err != nil {
		return revision, nil, err
	}
	if !found {
		revision, err = op.reviseForeign(ctx, renderer, cluster, inputs, hasValues)
		return revision, nil, err
	}
	open := func(stored []record.Overlay) (overlays []*render.Overlay) {
		for _, overlay := range stored {
			overlays = append(overlays, overlay.Open())
		}
		return overlays
	}
	earlier := kept.Layer(slices.Collect(maps.Keys(kept.Values)))
	request, err := newRequest(renderer.Catalog, values.New(nil, nil, earlier, op.notify), open(kept.Overlays))
	if err != nil {
		return revision, nil, err
	}
	before, err := renderCluster(ctx, renderer, request)
	if err != nil {
		return revision, nil, fmt.Errorf("the cluster's plan does not render with the values that it was made from; use the BOM of that time, or delete the Secret %s: %w", workload.RecordName(cluster.GetName()), err)
	}
	// An upgrade that was cut short has given its new image to the control plane, and owes it to the workers.
	latest := cmp.Or(kept.Pending, kept)
	overlays, err := latest.Merge(inputs.overlays)
	if err != nil {
		return revision, nil, err
	}
	// A variable that happens to be in today's environment must not change a running cluster.
	inputs.files, inputs.overlays, inputs.env = inputs.files.Over(latest.Layer(slices.Collect(maps.Keys(latest.Values)))), open(overlays), nil
	after, request, err := op.generate(ctx, renderer, inputs, ValidateOn)
	if err != nil {
		return revision, nil, err
	}
	for _, value := range request.Set.Unused() {
		if strings.HasPrefix(value.Source, "--set") {
			return revision, nil, fmt.Errorf("nothing reads %s, so nothing was changed; a misspelt image would leave the machines on the old one", value.Key)
		}
	}
	kept.Pending, err = newRecord(request, after)
	return workload.Revision{Before: before.Objects, After: after.Objects}, kept, err
}

// reviseForeign is revise for a cluster that lcm did not create.
func (op *operation) reviseForeign(ctx context.Context, renderer *render.Renderer, cluster *workload.Cluster, inputs *loadedInputs, hasValues bool) (revision workload.Revision, err error) {
	set := op.values(inputs)
	if _, hasPlan := set.Given(values.Infrastructure); hasPlan {
		after, _, err := op.generate(ctx, renderer, inputs, ValidateOn)
		if err != nil {
			return revision, err
		}
		return workload.Images(after.Objects), nil
	}
	if hasValues && len(inputs.overlays) == 0 {
		return revision, errors.New("lcm did not create this cluster, so values need its provider and plan (-i, -p) and all their other values; an --overlay needs neither")
	}
	if revision.Before, err = cluster.Snapshot(ctx); err == nil {
		revision.After, err = renderer.Overlay(ctx, revision.Before, set, inputs.overlays)
	}
	return revision, err
}
