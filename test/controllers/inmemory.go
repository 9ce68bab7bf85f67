package main

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/test/infrastructure/container"
	"sigs.k8s.io/cluster-api/test/infrastructure/docker/controllers"
	"sigs.k8s.io/cluster-api/test/infrastructure/docker/webhooks"
	cloudv1 "sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/cloud/api/v1alpha1"
	inmemory "sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/runtime"
	"sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/server"
	ctrl "sigs.k8s.io/controller-runtime"
)

// addInMemory adds the controllers and webhooks of the Dev kinds, with their in-memory backend.
func addInMemory(ctx context.Context, manager ctrl.Manager, workloads clustercache.ClusterCache) error {
	types := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(cloudv1.AddToScheme, corev1.AddToScheme, appsv1.AddToScheme, rbacv1.AddToScheme,
		storagev1.AddToScheme, apiextensionsv1.AddToScheme, policyv1.AddToScheme)
	if err := builder.AddToScheme(types); err != nil {
		return err
	}
	backend := inmemory.NewManager(types)
	if err := backend.Start(ctx); err != nil {
		return err
	}
	mux, err := server.NewWorkloadClustersMux(backend, "127.0.0.1")
	if err != nil {
		return err
	}
	c, containers := manager.GetClient(), &container.FakeRuntime{}
	return errors.Join(
		(&controllers.DevClusterReconciler{Client: c, ContainerRuntime: containers, InMemoryManager: backend, APIServerMux: mux}).
			SetupWithManager(ctx, manager, sideBySide()),
		(&controllers.DevMachineReconciler{
			Client: c, ContainerRuntime: containers, ClusterCache: workloads, InMemoryManager: backend, APIServerMux: mux,
		}).SetupWithManager(ctx, manager, sideBySide()),

		new(webhooks.DevCluster).SetupWebhookWithManager(manager),
		new(webhooks.DevClusterTemplate).SetupWebhookWithManager(manager),
		new(webhooks.DevMachine).SetupWebhookWithManager(manager),
		new(webhooks.DevMachineTemplate).SetupWebhookWithManager(manager),
	)
}
