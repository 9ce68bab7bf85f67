package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// newAPIServer returns an etcd and a kube-apiserver for loopback, not yet started, with a release's CRDs and the shared ones.
func (b *builder) newAPIServer(r release) (*envtest.Environment, error) {
	program, err := exec.LookPath("kube-apiserver")
	if err != nil {
		return nil, err
	}
	log.SetLogger(logr.Discard())
	server := &envtest.Environment{
		UseExistingCluster:       new(false),
		BinaryAssetsDirectory:    filepath.Dir(program),
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: 2 * time.Minute},
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  2 * time.Minute,
	}
	// Without these the server wants an address that other hosts can reach.
	server.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	for _, other := range b.releases {
		if other.SharedCRDs || other.String() == r.String() {
			crds, err := readCRDs(b.providerDir(other))
			if err != nil {
				return nil, fmt.Errorf("the CRDs of %s: %w", other, err)
			}
			server.CRDs = append(server.CRDs, crds...)
		}
	}
	return server, nil
}

// readCRDs returns the CRDs of a provider's components, without their conversion webhooks, which nothing serves here.
func readCRDs(dir string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	names, err := matching(dir, componentsPattern)
	if err != nil {
		return nil, err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, name := range names {
		manifest, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		objects, err := objectsOfKind(manifest, "CustomResourceDefinition")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, object := range objects {
			crd := &apiextensionsv1.CustomResourceDefinition{}
			err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", name, object.GetName(), err)
			}
			crd.Spec.Conversion = nil
			crds = append(crds, crd)
		}
	}
	return crds, nil
}
