package main

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	bootstraphooks "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/setup"
	planehooks "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	ctrl "sigs.k8s.io/controller-runtime"
)

// addKubeadm adds the controllers and webhooks of kubeadm's two providers.
func addKubeadm(ctx context.Context, manager ctrl.Manager, workloads clustercache.ClusterCache) error {
	c, reader := manager.GetClient(), manager.GetAPIReader()
	// The control plane reads pods from its cache, which core's does not hold.
	planes, err := clustercache.SetupWithManager(ctx, manager, clustercache.Options{
		SecretClient: c, Cache: setup.ClusterCacheCacheOptions(), Client: setup.ClusterCacheClientOptions(name, 100, 200),
	}, sideBySide())
	if err != nil {
		return err
	}
	conversion.SetAPIVersionGetter(contractVersion(c))
	return errors.Join(
		(&kubeadmconfig.Reconciler{Client: c, SecretCachingClient: c, APIReader: reader, ClusterCache: workloads, TokenTTL: time.Hour}).
			SetupWithManager(ctx, manager, sideBySide()),
		(&kubeadmcontrolplane.Reconciler{
			Client: c, SecretCachingClient: c, APIReader: reader, ClusterCache: planes, RemoteConditionsGracePeriod: grace,
			EtcdDialTimeout: 10 * time.Second, EtcdCallTimeout: 10 * time.Second, EtcdLogger: zap.NewNop(),
		}).SetupWithManager(ctx, manager, sideBySide()),

		new(bootstraphooks.KubeadmConfig).SetupWebhookWithManager(manager),
		new(bootstraphooks.KubeadmConfigTemplate).SetupWebhookWithManager(manager),
		new(planehooks.KubeadmControlPlane).SetupWebhookWithManager(manager),
		new(planehooks.KubeadmControlPlaneTemplate).SetupWebhookWithManager(manager),
		(&planehooks.ScaleValidator{Client: c}).SetupWebhookWithManager(manager),
	)
}
