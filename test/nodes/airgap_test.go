//go:build nodes

package nodes

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestCreateFromACopy takes kind's node, the providers and every pod's container image from an air gap's copy.
func TestCreateFromACopy(t *testing.T) {
	r := newRig(t)
	registry := r.startFront("")
	// The sandbox has an /etc of its own.
	r.Run("install", "-D", registry.CA, "/etc/docker/certs.d/"+registry.Host+"/ca.crt")
	published := registry.Host + strings.TrimPrefix(r.BareNodeImage, "lcm.test")
	r.Run("docker", "tag", r.BareNodeImage, published)
	r.Run("docker", "push", published)
	r.Run("docker", "rmi", published)

	trust := fmt.Sprintf("registries: [{host: '%s', caFile: '%s'}]\n", registry.Host, registry.CA)
	mirrors := "mirrors:\n"
	for _, origin := range []string{"registry.k8s.io", "quay.io", "gcr.io", "lcm.test"} {
		mirrors += fmt.Sprintf("- {from: %s/, to: '%s/'}\n", origin, registry.Host)
	}
	r.Write("config/config.yaml", trust+mirrors)
	bom := r.Write("bom.yaml", fmt.Sprintf("{apiVersion: lcm/v1, kind: BOM, spec: {include: ['%s'], images: ['%s', 'lcm.test/net:1']}}",
		os.Getenv("LCM_BOM"), r.BareNodeImage))
	_, version, _ := strings.Cut(r.BareNodeImage, ":")
	inside := registry.Host + "/inside/bom"
	t.Log(r.LCM("bom", "copy", "oci://"+inside+":v1", "--bom", bom, "--images", "--kubernetes-version", version).Stderr)

	r.Write("config/config.yaml", trust)
	r.User = r.Cold().With("LCM_BOM=oci://" + inside + ":v1")
	t.Log(r.LCM(r.createArgs("-y", "--bootstrap-image", r.BareNodeImage, "--set", "DOCKER_NODE_IMAGE="+r.BareNodeImage,
		"--set-file", "REGISTRY_CA="+registry.CA)...).Stderr)
	// The engine has this name only if kind has asked for it.
	r.Run("docker", "image", "inspect", inside+"/"+r.BareNodeImage)
	images := r.Run("kubectl", "get", "pods", "-A", "-o", "jsonpath={.items[*].spec.containers[*].image}").Stdout
	harness.Contains(t, images, "kube-apiserver", "cert-manager-webhook", "capd-manager")
	for image := range strings.FieldsSeq(images) {
		if !strings.HasPrefix(image, inside+"/") {
			t.Errorf("a pod runs %s", image)
		}
	}
	r.LCM(append(r.destroyArgs(), "--bootstrap-image", r.BareNodeImage)...)
	r.wantNothingLeft()
}
