//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// An apiServer is a real etcd and kube-apiserver on loopback.
type apiServer struct {
	*envtest.Environment
	client.Client
	config *rest.Config
}

// startAPIServer takes more flags, each as NAME=VALUE.
func startAPIServer(t testing.TB, flags ...string) *apiServer {
	needTools(t, "kube-apiserver", "etcd", "kubectl")
	log.SetLogger(logr.Discard())
	environment := &envtest.Environment{
		UseExistingCluster:       new(false),
		BinaryAssetsDirectory:    filepath.Dir(harness.Must(exec.LookPath("kube-apiserver"))(t)),
		ControlPlaneStartTimeout: time.Minute,
		ControlPlaneStopTimeout:  time.Second,
	}
	// With these the server dials no service's address for a webhook.
	environment.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").Set("enable-aggregator-routing", "true")
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		environment.ControlPlane.GetAPIServer().Configure().Set(name, value)
	}
	config := rest.CopyConfig(harness.Must(environment.Start())(t))
	t.Cleanup(func() { _ = environment.Stop() }) // a server that is slow to stop is killed
	config.WarningHandler = rest.NoWarnings{}
	return &apiServer{Environment: environment, config: config, Client: harness.Must(client.New(config, client.Options{}))(t)}
}

// installCRDs installs the CRDs of a BOM's selection, without their conversion webhooks.
func (s *apiServer) installCRDs(user *harness.User, selection ...string) {
	t := user.T
	manifest := user.With(credentials...).LCM(append([]string{"management-cluster", "generate"}, selection...)...).Stdout
	crds := harness.OfKind(harness.Objects(t, manifest), "CustomResourceDefinition")
	for _, crd := range crds {
		unstructured.RemoveNestedField(crd.Object, "spec", "conversion")
		harness.Check(t, s.Create(t.Context(), crd))
	}
	for _, crd := range crds {
		eventually(t, func() error {
			kind := schema.GroupKind{
				Group: harness.At(crd.Object, "spec.group").(string), Kind: harness.At(crd.Object, "spec.names.kind").(string),
			}
			_, err := s.RESTMapper().RESTMapping(kind)
			if err != nil {
				// A client does not look for new versions of a group that it knows.
				s.Client = harness.Must(client.New(s.config, client.Options{}))(t)
			}
			return err
		})
	}
}

// dryRun returns the server's answer to a strict creation of an object.
func (s *apiServer) dryRun(ctx context.Context, object *unstructured.Unstructured) error {
	if err := s.Create(ctx, object.DeepCopy(), client.DryRunAll, client.FieldValidation("Strict")); err != nil {
		return fmt.Errorf("%s/%s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}
