//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// generatedConfig returns a file with the ClusterConfiguration of a generated control plane, for the kubeadm that the tests have.
func generatedConfig(user *harness.User, version string, args ...string) string {
	args = append([]string{"cluster", "generate", "demo", "-i", "docker", "--kubernetes-version", version}, args...)
	plane := harness.OfKind(harness.Objects(user.T, user.LCM(args...).Stdout), "KubeadmControlPlane")[0]
	config := harness.At(plane.Object, "spec.kubeadmConfigSpec.clusterConfiguration").(map[string]any)
	config["apiVersion"], config["kind"], config["kubernetesVersion"] = "kubeadm.k8s.io/v1beta4", "ClusterConfiguration", version
	const init = "{apiVersion: kubeadm.k8s.io/v1beta4, kind: InitConfiguration, localAPIEndpoint: {advertiseAddress: 192.0.2.7}}\n"
	return user.Write("kubeadm.yaml", "---\n"+init+"---\n"+asJSON(user.T, config))
}

func kubeadmVersion(t *testing.T) string {
	needTools(t, "kubeadm")
	return strings.TrimSpace(harness.NewUser(t).Run("kubeadm", "version", "-o", "short").Stdout)
}

func TestKubeadmMountsTheFilesThatFlagsName(t *testing.T) {
	t.Parallel()
	version, n := kubeadmVersion(t), newNode(t, "NODE_FILES=[{path: /etc/motd, content: a}]")
	flags := n.Write("flags.yaml", `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "KubeadmControlPlane"})
#@overlay/match-child-defaults missing_ok=True
---
spec:
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager: {extraArgs: [{name: cloud-config, value: /etc/acme/cloud.conf}]}
      scheduler: {extraArgs: [{name: client-ca-file, value: /etc/kubernetes/pki/own.crt}]}
`)
	config := generatedConfig(n.User, version, "--overlay", flags,
		"--bom", n.Write("bom.yaml", "{apiVersion: lcm/v1, kind: BOM, spec: {include: [builtin], exclude: [overlay-features]}}"),
		"--overlay", harness.Must(filepath.Abs("../../providers/overlay-features"))(t),
		"--set", "NODE_FILES=[{path: /etc/acme/cloud.conf}, {path: /etc/acme/a.key}, {path: /etc/kubernetes/pki/own.crt}]",
		"--set", "APISERVER_EXTRA_ARGS={tls-sni-cert-key: '/etc/kubernetes/pki/own.crt,/etc/acme/a.key:a.test'}")
	if result := n.run("kubeadm init phase control-plane all --config " + config); result.Code != 0 {
		t.Fatalf("%+v", result)
	}
	for program, files := range map[string][]string{
		"apiserver":          {"/etc/kubernetes/pki/own.crt", "/etc/acme/a.key"},
		"controller-manager": {"/etc/acme/cloud.conf"},
		"scheduler":          {"/etc/kubernetes/pki/own.crt"},
	} {
		var pod corev1.Pod
		harness.Check(t, yaml.Unmarshal([]byte(n.Read("etc/kubernetes/manifests/kube-"+program+".yaml")), &pod))
		for _, file := range files {
			mounts := slices.DeleteFunc(slices.Clone(pod.Spec.Containers[0].VolumeMounts), func(mount corev1.VolumeMount) bool {
				return !strings.HasPrefix(file+"/", mount.MountPath+"/")
			})
			if len(mounts) != 1 {
				t.Errorf("%s has %s through %d volumes, want 1", program, file, len(mounts))
			}
		}
	}
}

func TestKubeadmPullsWhatBOMImagesLists(t *testing.T) {
	t.Parallel()
	version := kubeadmVersion(t)
	for name, mirrors := range map[string]string{
		"all":       "{from: registry.k8s.io/, to: mirror.test/k8s/}",
		"CoreDNS":   "{from: registry.k8s.io/coredns/, to: mirror.test/dns/}",
		"etcd away": "{from: registry.k8s.io, to: mirror.test}, {from: registry.k8s.io/etcd, to: other.test/etcd}",
	} {
		t.Run(name, func(t *testing.T) {
			user := harness.NewUser(t)
			user.Write("config/config.yaml", "mirrors: ["+mirrors+"]")
			bom := user.Write("bom.yaml", `{apiVersion: lcm/v1, kind: BOM, spec: {providers: [
  {name: overlay-features, version: v1.0.0, source: "builtin://overlay-features"}]}}`)
			listed := user.LCM("bom", "images", "--bom", bom, "--kubernetes-version", version).Stdout
			pulled := user.Run("kubeadm", "config", "images", "list", "--config", generatedConfig(user, version)).Stdout
			harness.Contains(t, pulled, "mirror.test")
			// The machine image, and not kubeadm, chooses the sandbox's image.
			harness.Contains(t, listed, slices.DeleteFunc(strings.Fields(pulled), func(image string) bool {
				return strings.Contains(image, "/pause:")
			})...)
		})
	}
}
