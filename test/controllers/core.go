package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterresourceset"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterresourcesetbinding"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	topology "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	topologydeployment "sigs.k8s.io/cluster-api/core/reconcilers/topology/machinedeployment"
	topologyset "sigs.k8s.io/cluster-api/core/reconcilers/topology/machineset"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/util/contract"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
)

// grace is how long a cluster may be out of reach before its conditions say so.
const grace = 5 * time.Minute

func sideBySide() controller.Options { return controller.Options{MaxConcurrentReconciles: 10} }

// addCore adds core's controllers and webhooks, and returns its clients of workload clusters.
func addCore(ctx context.Context, manager ctrl.Manager) (clustercache.ClusterCache, error) {
	c, reader := manager.GetClient(), manager.GetAPIReader()
	if err := index.AddDefaultIndexes(ctx, manager); err != nil {
		return nil, err
	}
	workloads, err := clustercache.SetupWithManager(ctx, manager, clustercache.Options{
		SecretClient: c, Cache: setup.ClusterCacheCacheOptions(), Client: setup.ClusterCacheClientOptions(name, 100, 200),
	}, sideBySide())
	if err != nil {
		return nil, err
	}
	conversion.SetAPIVersionGetter(contractVersion(c))
	o := sideBySide()
	return workloads, errors.Join(
		(&clusterclass.Reconciler{Client: c}).SetupWithManager(ctx, manager, o),
		(&topology.Reconciler{Client: c, APIReader: reader, ClusterCache: workloads}).SetupWithManager(ctx, manager, o),
		(&topologydeployment.Reconciler{Client: c, APIReader: reader}).SetupWithManager(ctx, manager, o),
		(&topologyset.Reconciler{Client: c, APIReader: reader}).SetupWithManager(ctx, manager, o),
		(&cluster.Reconciler{Client: c, APIReader: reader, ClusterCache: workloads, RemoteConnectionGracePeriod: time.Minute}).
			SetupWithManager(ctx, manager, o),
		(&machine.Reconciler{Client: c, APIReader: reader, ClusterCache: workloads, RemoteConditionsGracePeriod: grace}).
			SetupWithManager(ctx, manager, o),
		(&machineset.Reconciler{Client: c, APIReader: reader, ClusterCache: workloads}).SetupWithManager(ctx, manager, o),
		(&machinedeployment.Reconciler{Client: c, APIReader: reader}).SetupWithManager(ctx, manager, o),
		(&machinehealthcheck.Reconciler{Client: c, ClusterCache: workloads}).SetupWithManager(ctx, manager, o),
		(&clusterresourceset.Reconciler{Client: c, ClusterCache: workloads}).SetupWithManager(ctx, manager, o, manager.GetCache()),
		(&clusterresourcesetbinding.Reconciler{Client: c}).SetupWithManager(ctx, manager, o),

		(&admission.Cluster{Client: c, ClusterCacheReader: workloads}).SetupWebhookWithManager(manager),
		(&admission.ClusterClass{Client: c}).SetupWebhookWithManager(manager),
		new(admission.Machine).SetupWebhookWithManager(manager),
		new(admission.MachineSet).SetupWebhookWithManager(manager),
		new(admission.MachineDeployment).SetupWebhookWithManager(manager),
		new(admission.MachinePool).SetupWebhookWithManager(manager),
		new(admission.MachineHealthCheck).SetupWebhookWithManager(manager),
		new(admission.ClusterResourceSet).SetupWebhookWithManager(manager),
		new(admission.ClusterResourceSetBinding).SetupWebhookWithManager(manager),
	)
}

// contractVersion returns a function that gives the API version in which a kind fulfils the contract, by its CRD's labels.
func contractVersion(c client.Reader) func(context.Context, schema.GroupKind) (string, error) {
	return func(ctx context.Context, kind schema.GroupKind) (string, error) {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := c.Get(ctx, client.ObjectKey{Name: contract.CalculateCRDName(kind.Group, kind.Kind)}, &crd); err != nil {
			return "", err
		}
		for _, version := range []string{"v1beta2", "v1beta1"} {
			if versions := crd.Labels["cluster.x-k8s.io/"+version]; versions != "" {
				return kind.Group + "/" + versions[strings.LastIndex(versions, "_")+1:], nil
			}
		}
		return "", fmt.Errorf("%s has no contract label", kind)
	}
}
