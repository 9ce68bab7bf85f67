//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"

	"go.uber.org/zap"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	addonsv1beta1 "sigs.k8s.io/cluster-api/api/addons/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	planev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	planev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	corev1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	corev1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	bootstraphooks "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	planehooks "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	planeconversion "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	topology "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	topologydeployment "sigs.k8s.io/cluster-api/core/reconcilers/topology/machinedeployment"
	topologyset "sigs.k8s.io/cluster-api/core/reconcilers/topology/machineset"
	corehooks "sigs.k8s.io/cluster-api/core/webhooks/admission"
	coreconversion "sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// startControllers runs Cluster API's real core and kubeadm controllers and webhooks in this process,
// since no pod can run. Their own main packages would listen on every address.
func (m *management) startControllers(t testing.TB) {
	harness.Check(t, feature.MutableGates.Set("ClusterTopology=true,KubeadmBootstrapFormatIgnition=true,RuntimeSDK=false"))
	types := runtime.NewScheme()
	harness.Check(t, new(runtime.NewSchemeBuilder(scheme.AddToScheme, apiextensionsv1.AddToScheme, corev1.AddToScheme, corev1beta1.AddToScheme,
		runtimev1.AddToScheme, addonsv1.AddToScheme, addonsv1beta1.AddToScheme, bootstrapv1.AddToScheme, bootstrapv1beta1.AddToScheme, planev1.AddToScheme, planev1beta1.AddToScheme)).AddToScheme(types))
	host, port, _ := net.SplitHostPort(m.webhooks)
	manager := harness.Must(ctrl.NewManager(m.config, ctrl.Options{
		Scheme: types, Metrics: server.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
		WebhookServer: webhook.NewServer(webhook.Options{Host: host, Port: harness.Must(strconv.Atoi(port))(t), CertDir: m.user.Path("tls")}),
	}))(t)
	ctx, stop := context.WithCancel(context.Background())
	c, reader, options := manager.GetClient(), manager.GetAPIReader(), controller.Options{MaxConcurrentReconciles: 2}
	harness.Check(t, index.AddDefaultIndexes(ctx, manager))
	workloads := harness.Must(clustercache.SetupWithManager(ctx, manager, clustercache.Options{SecretClient: c, Client: clustercache.ClientOptions{UserAgent: "test"},
		Cache: clustercache.CacheOptions{Indexes: []clustercache.CacheOptionsIndex{clustercache.NodeProviderIDIndex}}}, options))(t)

	const grace = 5 * time.Minute
	for _, setup := range []func(context.Context, ctrl.Manager, controller.Options) error{
		(&clusterclass.Reconciler{Client: c}).SetupWithManager,
		(&topology.Reconciler{Client: c, APIReader: reader, ClusterCache: workloads}).SetupWithManager,
		(&topologydeployment.Reconciler{Client: c, APIReader: reader}).SetupWithManager,
		(&topologyset.Reconciler{Client: c, APIReader: reader}).SetupWithManager,
		(&cluster.Reconciler{Client: c, APIReader: reader, ClusterCache: workloads, RemoteConnectionGracePeriod: time.Minute}).SetupWithManager,
		(&machine.Reconciler{Client: c, APIReader: reader, ClusterCache: workloads, RemoteConditionsGracePeriod: grace}).SetupWithManager,
		(&machineset.Reconciler{Client: c, APIReader: reader, ClusterCache: workloads}).SetupWithManager,
		(&machinedeployment.Reconciler{Client: c, APIReader: reader}).SetupWithManager,
		(&kubeadmconfig.Reconciler{Client: c, SecretCachingClient: c, APIReader: reader, ClusterCache: workloads, TokenTTL: time.Hour}).SetupWithManager,
		(&kubeadmcontrolplane.Reconciler{Client: c, SecretCachingClient: c, APIReader: reader, ClusterCache: workloads,
			EtcdDialTimeout: time.Second, EtcdCallTimeout: time.Second, EtcdLogger: zap.NewNop(), RemoteConditionsGracePeriod: grace}).SetupWithManager,
	} {
		harness.Check(t, setup(ctx, manager, options))
	}

	coreconversion.SetAPIVersionGetter(m.contractVersion)
	planeconversion.SetAPIVersionGetter(m.contractVersion)
	for _, setup := range []func(ctrl.Manager) error{
		(&corehooks.Cluster{Client: c, ClusterCacheReader: workloads}).SetupWebhookWithManager, (&corehooks.ClusterClass{Client: c}).SetupWebhookWithManager,
		new(corehooks.Machine).SetupWebhookWithManager, new(corehooks.MachineSet).SetupWebhookWithManager, new(corehooks.MachineDeployment).SetupWebhookWithManager,
		new(corehooks.MachinePool).SetupWebhookWithManager, new(corehooks.MachineHealthCheck).SetupWebhookWithManager, new(corehooks.ClusterResourceSet).SetupWebhookWithManager,
		new(bootstraphooks.KubeadmConfig).SetupWebhookWithManager, new(bootstraphooks.KubeadmConfigTemplate).SetupWebhookWithManager,
		new(planehooks.KubeadmControlPlane).SetupWebhookWithManager, new(planehooks.KubeadmControlPlaneTemplate).SetupWebhookWithManager,
	} {
		harness.Check(t, setup(manager))
	}
	ended := make(chan error)
	go func() { ended <- manager.Start(ctx) }()
	t.Cleanup(func() {
		stop()
		harness.Check(t, <-ended)
	})
	eventually(t, func() error { return manager.GetWebhookServer().StartedChecker()(nil) })
}

// contractVersion returns the API version in which a kind fulfils the contract, by its CRD's labels.
func (m *management) contractVersion(ctx context.Context, kind schema.GroupKind) (string, error) {
	crd := object("apiextensions.k8s.io/v1", "CustomResourceDefinition")
	if err := m.Get(ctx, client.ObjectKey{Name: strings.TrimSuffix(strings.ToLower(kind.Kind), "s") + "s." + kind.Group}, crd); err != nil {
		return "", err
	}
	for _, contract := range []string{"v1beta2", "v1beta1"} {
		if versions := crd.GetLabels()["cluster.x-k8s.io/"+contract]; versions != "" {
			return kind.Group + "/" + versions[strings.LastIndex(versions, "_")+1:], nil
		}
	}
	return "", fmt.Errorf("%s has no contract label", kind)
}
