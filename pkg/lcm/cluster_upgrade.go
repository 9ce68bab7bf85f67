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

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// UpgradeOptions give a cluster's new version, and what changes with it, such as the machines' image.
type UpgradeOptions struct {
	ClusterRef
	// KubernetesVersion defaults to the one in Values' files or flags, else to the cluster's own.
	KubernetesVersion string
	// Values and Overlays go over those with which lcm created the cluster. For another cluster, overlays
	// see its live objects, and values need Infrastructure and Plan.
	Values               Values
	Overlays             []string
	Infrastructure, Plan string
	Validation           Validation
	// Wait returns only when all machines are replaced. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// UpgradeCluster moves a cluster by at most one minor version. It moves the workers only when the
// control plane runs the new version, and a repeated call finishes an interrupted one.
func (c *Client) UpgradeCluster(ctx context.Context, options UpgradeOptions) error {
	given := ClusterOptions{Name: options.Name, KubernetesVersion: options.KubernetesVersion, Infrastructure: options.Infrastructure, Plan: options.Plan,
		Values: options.Values, Overlays: options.Overlays, Validation: options.Validation}
	_, err := withInputs(ctx, c, given.load, func(op *operation, renderer *render.Renderer) (struct{}, error) {
		return struct{}{}, op.upgrade(ctx, renderer, options)
	})
	return err
}

func (op *operation) upgrade(ctx context.Context, renderer *render.Renderer, options UpgradeOptions) error {
	client, cluster, err := op.open(ctx, options.ClusterRef)
	if err != nil {
		return err
	}
	version := cluster.Version()
	if given, isGiven := op.values().Given(values.KubernetesVersion); isGiven {
		version = "v" + strings.TrimPrefix(given.Text, "v")
		if _, err := label.ParseVersion(given.Text); err != nil {
			return err
		}
	}
	if err := cluster.CheckUpgrade(version); err != nil {
		return err
	}
	op.inputs.flags.Put(values.KubernetesVersion, version, "--kubernetes-version")
	op.inputs.flags.Put(values.Namespace, cluster.GetNamespace(), "--namespace")
	revision, kept, err := op.revise(ctx, renderer, client, cluster, options)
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
func (op *operation) revise(ctx context.Context, renderer *render.Renderer, client *kube.Client, cluster *workload.Cluster, options UpgradeOptions,
) (revision workload.Revision, _ *state.Record, err error) {
	name := workload.RecordName(cluster.GetName())
	kept, found, err := state.Load(ctx, client, cluster.GetNamespace(), name)
	if err != nil {
		return revision, nil, err
	}
	if !found {
		revision, err = op.reviseForeign(ctx, renderer, cluster, options)
		return revision, nil, err
	}
	if revision.Before, err = op.replay(ctx, renderer, kept); err == nil && kept.Pending != nil {
		revision.Attempted, err = op.replay(ctx, renderer, kept.Pending)
	}
	if err != nil {
		return revision, nil, fmt.Errorf("the cluster's plan does not render with the values that it was made from; use the BOM of that time, or delete the Secret %s: %w", name, err)
	}
	// An upgrade that was cut short has given its new image to the control plane, and owes it to the workers.
	latest := cmp.Or(kept.Pending, kept)
	overlays, err := latest.Merge(op.inputs.overlays)
	if err != nil {
		return revision, nil, err
	}
	// A variable that happens to be in today's environment must not change a running cluster.
	op.inputs.files, op.inputs.overlays, op.inputs.env = op.inputs.files.Over(allValues(latest)), openAll(overlays), nil
	after, request, err := op.generate(ctx, renderer, options.Validation)
	if err != nil {
		return revision, nil, err
	}
	revision.After = after.Objects
	kept.Pending, err = newRecord(request, after)
	return revision, kept, cmp.Or(err, checkRead(request.Set))
}

// replay renders the cluster of a record.
func (op *operation) replay(ctx context.Context, renderer *render.Renderer, kept *state.Record) ([]*manifest.Object, error) {
	request, err := newRequest(renderer.Catalog, values.New(nil, nil, allValues(kept), op.notify), openAll(kept.Overlays))
	if err != nil {
		return nil, err
	}
	cluster, err := renderCluster(ctx, renderer, request)
	if err != nil {
		return nil, err
	}
	return cluster.Objects, nil
}

func allValues(kept *state.Record) values.Layer {
	return kept.Layer(slices.Collect(maps.Keys(kept.Values)))
}

func openAll(stored []state.Overlay) (overlays []*render.Overlay) {
	for _, overlay := range stored {
		overlays = append(overlays, overlay.Open())
	}
	return overlays
}

// reviseForeign is revise for a cluster that lcm did not create.
func (op *operation) reviseForeign(ctx context.Context, renderer *render.Renderer, cluster *workload.Cluster, options UpgradeOptions) (revision workload.Revision, err error) {
	set := op.values()
	if _, hasPlan := set.Given(values.Infrastructure); hasPlan {
		after, request, err := op.generate(ctx, renderer, options.Validation)
		if err != nil {
			return revision, err
		}
		return workload.Images(after.Objects), checkRead(request.Set)
	}
	if given := options.Values; len(given.Files)+len(given.Set)+len(given.SetFile) > 0 && len(options.Overlays) == 0 {
		return revision, errors.New("lcm did not create this cluster, so values need its provider and plan (-i, -p) and all their other values; an --overlay needs neither")
	}
	if revision.Before, err = cluster.Snapshot(ctx); err == nil {
		revision.After, err = renderer.Overlay(ctx, revision.Before, set, op.inputs.overlays)
	}
	return revision, cmp.Or(err, checkRead(set))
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
