package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// RecordName returns the name of the Secret that holds what a cluster was made from.
func RecordName(cluster string) string { return cluster + "-lcm" }

// DryRunApply has the server judge every object, and returns all its refusals.
func DryRunApply(ctx context.Context, client *kube.Client, objects []*manifest.Object) error {
	_, errs := syncx.Each(kube.Requests, objects, func(object *manifest.Object) (*manifest.Object, error) {
		return client.Apply(ctx, object, kube.DryRun)
	})
	return errors.Join(errs...)
}

// Create applies a rendered cluster. After a failure it removes what it had added.
func Create(ctx context.Context, client *kube.Client, objects []*manifest.Object, kept *state.Record, overwrite bool) (created *Cluster, err error) {
	objects = slices.Clone(objects)
	index := slices.IndexFunc(objects, func(object *manifest.Object) bool { return object.GroupKind() == kinds.Cluster })
	if index < 0 {
		return nil, errors.New("the plan holds no Cluster; choose another plan, or apply the output of `lcm cluster generate`")
	}
	cluster := objects[index]
	if existing, err := client.Live(ctx, cluster); existing != nil || err != nil || checkCore(client) != nil {
		return nil, cmp.Or(checkCore(client), err, fmt.Errorf("cluster %s already exists in namespace %s", cluster.GetName(), cluster.GetNamespace()))
	}
	// The Cluster goes last. Nothing is provisioned before it, and an interrupted run can be repeated.
	secret := kept.Secret(cluster.GetNamespace(), RecordName(cluster.GetName()))
	objects = append(slices.Delete(objects, index, index+1), secret, cluster)

	var added []*manifest.Object
	defer func() {
		for _, object := range slices.Backward(added) {
			if err != nil {
				err = errors.Join(err, client.Delete(context.WithoutCancel(ctx), object, kube.Real))
			}
		}
	}()
	// No object can be tried in a namespace that is not there. A user who may not look has one already.
	namespace := manifest.New(map[string]any{"apiVersion": "v1", "kind": kinds.Namespace.Kind, "metadata": map[string]any{"name": cluster.GetNamespace()}})
	if live, err := client.Live(ctx, namespace); live == nil && err == nil {
		if _, err := client.Create(ctx, namespace, kube.Real); err != nil {
			return nil, err
		}
		added = append(added, namespace)
	}
	if err := DryRunApply(ctx, client, objects); err != nil {
		return nil, fmt.Errorf("the server refuses the cluster, so nothing was created:\n%w", err)
	}
	live, err := syncx.Map(kube.Requests, objects, func(object *manifest.Object) (*manifest.Object, error) { return client.Live(ctx, object) })
	if err == nil && !overwrite {
		err = checkShared(ctx, client, objects[:len(objects)-2], live)
	}
	if err != nil {
		return nil, err
	}
	var applied *manifest.Object
	for i, object := range objects {
		if applied, err = client.Apply(ctx, object, kube.Real); err != nil {
			return nil, err
		}
		if live[i] == nil {
			added = append(added, object)
		}
	}
	added = nil
	created = &Cluster{Object: applied, client: client}
	if err := created.Keep(ctx, kept); err != nil {
		return created, err
	}
	client.Notify.Stepf("Created cluster %s in namespace %s.", created.GetName(), created.GetNamespace())
	return created, nil
}

// checkShared refuses to change objects that other clusters may use, such as a ClusterClass.
func checkShared(ctx context.Context, client *kube.Client, objects, live []*manifest.Object) error {
	var changed []*manifest.Object
	for i, object := range objects {
		if live[i] == nil {
			continue
		}
		result, err := client.Apply(ctx, object, kube.DryRun)
		if err != nil {
			return err
		}
		if kube.Same(live[i], result) {
			continue
		}
		others, err := client.List(ctx, kube.Any(kinds.Cluster), object.GetNamespace(), "")
		if err != nil {
			return err
		}
		if len(others) > 0 {
			changed = append(changed, object)
		}
	}
	if len(changed) > 0 {
		return fmt.Errorf("this would change %s, which other clusters may use; choose another namespace, or pass --overwrite", names(changed))
	}
	return nil
}

// Keep stores the cluster's record. The Cluster owns it, so it is deleted and moved with the Cluster.
func (c *Cluster) Keep(ctx context.Context, kept *state.Record) error {
	secret := kept.Secret(c.GetNamespace(), RecordName(c.GetName()))
	secret.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: c.GetAPIVersion(), Kind: c.GetKind(), Name: c.GetName(), UID: c.GetUID()}})
	_, err := c.client.Apply(ctx, secret, kube.Real)
	return err
}

// The states that a new cluster goes through.
const (
	Provisioned = "provisioned"
	Initialized = "initialized"
	Available   = "available"
)

// Await waits until the cluster has reached a state.
func (c *Cluster) Await(ctx context.Context, state string, deadline time.Time) error {
	return c.client.Wait(ctx, deadline, func() (string, error) {
		now, err := c.reopen(ctx)
		if err != nil {
			return "", err
		}
		phase, available, plane := now.Text("status", "phase"), kube.Find(now.Object, "Available", "Ready"), kube.Find(now.Object, "ControlPlaneInitialized")
		switch {
		case phase == "Failed":
			return "", fmt.Errorf("cluster %s has failed%s", c.GetName(), available.Why())
		case available.Status == "True":
			return "", nil
		case phase != "Provisioned":
			return "the infrastructure of cluster " + c.GetName() + kube.Find(now.Object, "InfrastructureReady").Why(), now.checkAlive()
		case state != Provisioned && plane.Status != "True":
			return "the control plane of cluster " + c.GetName() + plane.Why(), nil
		case state == Available:
			return "cluster " + c.GetName() + " to become available" + available.Why(), nil
		}
		return "", nil
	})
}

// Delete asks for the cluster's deletion. Core then removes its parts in the right order.
func (c *Cluster) Delete(ctx context.Context) error { return c.client.Delete(ctx, c.Object, kube.Real) }

// AwaitGone waits until the deletion has ended.
func (c *Cluster) AwaitGone(ctx context.Context, deadline time.Time) error {
	return c.client.Wait(ctx, deadline, func() (string, error) {
		live, err := c.client.Live(ctx, c.Object)
		if live == nil {
			return "", err
		}
		return "the deletion of cluster " + c.GetName() + kube.Find(live, "Deleting").Why(), nil
	})
}
