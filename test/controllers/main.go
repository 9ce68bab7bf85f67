// Controllers runs Cluster API's real controllers and webhooks for the end-to-end tests, where no pod can run.
// With -in-memory it adds the provider that plays machines, nodes and etcd, so that clusters become Available and roll.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"slices"
	"strconv"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	addonsv1beta1 "sigs.k8s.io/cluster-api/api/addons/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	planev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	planev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	corev1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	corev1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/feature"
	devv1beta1 "sigs.k8s.io/cluster-api/test/infrastructure/docker/api/v1beta1"
	devv1 "sigs.k8s.io/cluster-api/test/infrastructure/docker/api/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const name = "test-controllers"

func main() {
	address := flag.String("webhook-address", "", "the `HOST:PORT` at which to serve the webhooks")
	certificates := flag.String("cert-dir", "", "the `FOLDER` with their tls.crt and tls.key")
	inMemory := flag.Bool("in-memory", false, "also run the in-memory provider")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), *address, *certificates, *inMemory); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address, certificates string, inMemory bool) error {
	if err := feature.MutableGates.Set("ClusterTopology=true,KubeadmBootstrapFormatIgnition=true"); err != nil {
		return err
	}
	manager, err := newManager(address, certificates)
	if err != nil {
		return err
	}
	workloads, err := addCore(ctx, manager)
	if err != nil {
		return err
	}
	if err := addKubeadm(ctx, manager, workloads); err != nil {
		return err
	}
	if inMemory {
		if err := requireIsolation(); err != nil {
			return err
		}
		if err := addInMemory(ctx, manager, workloads); err != nil {
			return err
		}
	}
	return manager.Start(ctx)
}

func newManager(address, certificates string) (ctrl.Manager, error) {
	types := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(scheme.AddToScheme, apiextensionsv1.AddToScheme, runtimev1.AddToScheme,
		corev1.AddToScheme, corev1beta1.AddToScheme, addonsv1.AddToScheme, addonsv1beta1.AddToScheme,
		bootstrapv1.AddToScheme, bootstrapv1beta1.AddToScheme, planev1.AddToScheme, planev1beta1.AddToScheme,
		devv1.AddToScheme, devv1beta1.AddToScheme)
	if err := builder.AddToScheme(types); err != nil {
		return nil, err
	}
	host, portText, _ := net.SplitHostPort(address) // a bad address has no port
	port, err := strconv.Atoi(portText)
	if err != nil {
		return nil, fmt.Errorf("-webhook-address: %w", err)
	}
	connection, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	connection.QPS = -1
	cache := setup.ManagerCacheOptions(types, name, "", 10*time.Minute)
	// Core strips the CA from cached Secrets, which kubeadm's controllers need.
	cache.ByObject = nil
	return ctrl.NewManager(connection, ctrl.Options{
		Scheme: types, Cache: cache, Client: setup.ManagerClientOptions(), Metrics: server.Options{BindAddress: "0"},
		Controller:    config.Controller{SkipNameValidation: new(true)},
		WebhookServer: webhook.NewServer(webhook.Options{Host: host, Port: port, CertDir: certificates}),
	})
}

// requireIsolation refuses a machine with a network, since the in-memory servers listen on every address.
func requireIsolation() error {
	interfaces, err := net.Interfaces()
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		return errors.New("-in-memory needs a network with loopback alone; use scripts/loopback-only.sh")
	}
	return err
}
