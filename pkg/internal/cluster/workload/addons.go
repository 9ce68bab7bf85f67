package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// Addons returns the state of each ClusterResourceSet and HelmChartProxy that selects the cluster. A user who may not see
// them gets none.
func (c *Cluster) Addons(ctx context.Context) (addons []addon.Status, err error) {
	listed := map[schema.GroupKind][]*manifest.Object{}
	for _, kind := range []schema.GroupKind{kinds.ClusterResourceSet, addon.ChartProxy} {
		if !c.Client.Serves(kube.Any(kind)) {
			continue
		}
		listed[kind], err = c.Client.ListPermitted(ctx, kind, c.GetNamespace(), "")
		if err != nil {
			return nil, err
		}
		listed[kind] = slices.DeleteFunc(listed[kind], func(o *manifest.Object) bool {
			return !addon.Selects(o, c.Object) || o.IsDeleting()
		})
	}
	addons, err = c.setStatuses(ctx, listed[kinds.ClusterResourceSet])
	if err != nil || len(listed[addon.ChartProxy]) == 0 {
		return addons, err
	}
	releases, err := c.Client.List(ctx, kube.Any(addon.ReleaseProxy), c.GetNamespace(), contract.ClusterNameLabel+"="+c.GetName())
	if apierrors.IsForbidden(err) {
		return addons, nil
	}
	for _, proxy := range listed[addon.ChartProxy] {
		addons = append(addons, addon.ChartStatus(c.Object, proxy, releases))
	}
	return addons, err
}

func (c *Cluster) setStatuses(ctx context.Context, sets []*manifest.Object) (statuses []addon.Status, _ error) {
	if len(sets) == 0 {
		return nil, nil
	}
	binding, err := c.Client.Get(ctx, kube.Any(addon.Binding), c.GetNamespace(), c.GetName())
	switch {
	case apierrors.IsForbidden(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	for _, set := range sets {
		payloads := manifest.Index{}
		for _, key := range contract.Payloads(set) {
			payload, err := c.Client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name)
			switch {
			case err == nil:
				payloads[key] = payload
			case !apierrors.IsForbidden(err):
				return nil, err
			}
		}
		status := addon.SetStatus(c.Object, set, binding, payloads)
		if status.State == addon.Failed {
			// The server's refusal may quote what it was sent.
			for _, secret := range addon.SecretsIn(set, payloads) {
				c.Client.Notify.Hide(secret)
			}
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// AddonsPending says which add-on a wait is still for, or "". Only those of lcm's manifest count, so that what someone else has
// set up for a namespace cannot hold up every change in it.
func AddonsPending(addons []addon.Status) string {
	addons = slices.DeleteFunc(slices.Clone(addons), func(a addon.Status) bool {
		return !kube.Owned(a.Object) && !addon.IsFromLCM(a.Object)
	})
	unapplied := slices.DeleteFunc(slices.Clone(addons), func(a addon.Status) bool { return a.State == addon.Applied })
	if len(unapplied) == 0 {
		return ""
	}
	first := unapplied[max(0, slices.IndexFunc(unapplied, func(a addon.Status) bool { return a.State == addon.Failed }))]
	return fmt.Sprintf("the add-on %s, with %d of %d applied: %s", first.Name, len(addons)-len(unapplied), len(addons), first.Reason)
}

// AwaitAddons waits until those of the cluster's add-ons are applied whose names matter.
func (c *Cluster) AwaitAddons(ctx context.Context, deadline time.Time, matters func(name string) bool) error {
	return c.await(ctx, deadline, func(ctx context.Context, now *Cluster) (string, error) {
		addons, err := now.Addons(ctx)
		if err != nil {
			return "the state of the add-ons", err
		}
		return AddonsPending(slices.DeleteFunc(addons, func(a addon.Status) bool { return !matters(a.Name) })), nil
	})
}

// Connect returns a client of the cluster itself.
func (c *Cluster) Connect(ctx context.Context) (*kube.Client, error) {
	kubeconfig, err := c.Kubeconfig(ctx)
	if err != nil {
		return nil, err
	}
	return c.Client.ConnectWorkload(ctx, kubeconfig)
}
