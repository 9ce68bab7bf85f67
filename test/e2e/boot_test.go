//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	kubeadmtypes "sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/types"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/types/upstream"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// argsField says where a kubeadm config has each program's flags.
var argsField = map[string]string{
	"kube-apiserver": "clusterConfiguration.apiServer.extraArgs", "kube-scheduler": "clusterConfiguration.scheduler.extraArgs",
	"kube-controller-manager": "clusterConfiguration.controllerManager.extraArgs",
	"kubelet":                 "initConfiguration.nodeRegistration.kubeletExtraArgs",
}

// kubeadmValues has values, good and bad, for fields of a Cluster's network and of a kubeadm config. A field with [] is a list.
var kubeadmValues = map[string]string{
	"network.services.cidrBlocks[]": "10.0.0.0/8 10.96.0.0/12 10.96.0.0/11 10.96.0.0/28 10.96.0.0/29 10.1.0.0/16,10.2.0.0/16 " +
		"10.1.0.0/16,fd00::/108 fd00::/107 fd00::/112,fd01::/112",
	"network.pods.cidrBlocks[]": "10.244.0.0/25 10.244.0.0/24 10.0.0.0/8 8.0.0.0/7 fd00::/48 fd00::/47 fd00::/65 10.1.0.0/16,fd00::/56",
	"network.serviceDomain":     "cluster.local Cluster.Local cluster.local. a_b corp",

	"clusterConfiguration.imageRepository": "mirror.example/k8s https://mirror.example mirror.example/ " +
		"mirror.example/K8s a:5000/b a/b:v1",
	"clusterConfiguration.dns.imageRepository":        "mirror.example/dns mirror.example//dns",
	"clusterConfiguration.etcd.local.imageRepository": "mirror.example mirror.example/a@b",
	"clusterConfiguration.etcd.local.dataDir":         "/var/lib/etcd var/lib/etcd",
	"clusterConfiguration.etcd.local.peerCertSANs[]":  "etcd.example etcd_0",
	"clusterConfiguration.apiServer.certSANs[]":       "*.example a.example:6443 API.example ::1 10.0.0.0/8 https://a.example",
	"clusterConfiguration.certificatesDir":            "/etc/pki pki",
	"clusterConfiguration.controlPlaneEndpoint": "a.example:6443 https://a.example:6443 a.example:70000 a.example " +
		"[::1]:6443 A.example",
	"clusterConfiguration.featureGates": "EtcdLearnerMode ControlPlaneKubeletLocalMode RootlessControlPlane PublicKeysECDSA " +
		"NodeLocalCRISocket IPv6DualStack UpgradeAddonsBeforeControlPlane WaitForAllControlPlaneComponents",
	"initConfiguration.nodeRegistration.name":             "node-1 Node-1 node_1 -node",
	"initConfiguration.localAPIEndpoint.advertiseAddress": "192.0.2.1 node.example",
}

const nodeLabels = "a=b node-role.kubernetes.io/worker= node.kubernetes.io/pool=a topology.kubernetes.io/zone=a x.k8s.io/a=b a " +
	"a=b,c/d/e=f a=-b kubernetes.io/role=node kubelet.kubernetes.io/a=b example.com/a=b"

// A change is one setting of a cluster. One without a program is for kubeadm.
type change struct{ program, name, value string }

// drawChanges takes the names of flags and gates from the help of all versions, so that some are too old or too new.
func drawChanges(user *harness.User, dirs []string, count int, seed uint64) (changes []change) {
	var kubeadm, flags, gates []change
	for field, values := range kubeadmValues {
		for value := range strings.FieldsSeq(values) {
			kubeadm = append(kubeadm, change{name: field, value: value})
		}
	}
	for label := range strings.FieldsSeq(nodeLabels) {
		kubeadm = append(kubeadm, change{"kubelet", "node-labels", label})
	}
	typed := regexp.MustCompile(`(?m)^ +--([\w-]+)(?: (int|int32|duration|float32))?  `)
	for program := range argsField {
		for _, dir := range dirs {
			help := user.Try(filepath.Join(dir, program), "--help").Stdout
			for _, match := range typed.FindAllStringSubmatch(help, -1) {
				good := map[string]string{"": "true", "duration": "90s"}[match[2]]
				if good == "" {
					good = "5"
				}
				flags = append(flags,
					change{program, match[1], good}, change{program, match[1], "5x"}, change{program, match[1] + "s", good})
			}
			for _, match := range regexp.MustCompile(`(\w+)=true\|false`).FindAllStringSubmatch(help, -1) {
				gates = append(gates,
					change{program, "feature-gates", match[1] + "=true"}, change{program, "feature-gates", match[1] + "=false"})
			}
		}
	}
	random := rand.New(rand.NewPCG(seed, 15))
	for _, pool := range [][]change{kubeadm, flags, gates} {
		slices.SortFunc(pool, func(a, b change) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		random.Shuffle(len(pool), func(i, k int) { pool[i], pool[k] = pool[k], pool[i] })
		changes = append(changes, pool[:min(count/3, len(pool))]...)
	}
	return changes
}

func (c change) apply(t *testing.T, cluster, controlPlane *unstructured.Unstructured) {
	field, value, object := "spec.kubeadmConfigSpec."+c.name, any(c.value), controlPlane
	if rest, isNetwork := strings.CutPrefix(c.name, "network."); isNetwork {
		field, object = "spec.clusterNetwork."+rest, cluster
	}
	switch {
	case c.program != "":
		field, value = "spec.kubeadmConfigSpec."+argsField[c.program], []any{map[string]any{"name": c.name, "value": c.value}}
	case strings.HasSuffix(field, "featureGates"):
		value = map[string]any{c.value: true}
	case strings.HasSuffix(field, "[]"):
		var items []any
		for item := range strings.SplitSeq(c.value, ",") {
			items = append(items, item)
		}
		field, value = strings.TrimSuffix(field, "[]"), items
	}
	harness.Check(t, unstructured.SetNestedField(object.Object, value, strings.Split(field, ".")...))
}

// refusal returns what the real program says against a change, or "".
func (c change) refusal(user *harness.User, dir string, cluster, controlPlane *unstructured.Unstructured) string {
	var result harness.Result
	switch flag := "--" + c.name + "=" + c.value; c.program {
	case "":
		result = user.Try(filepath.Join(dir, "kubeadm"), "config", "validate", "--config",
			user.Write("kubeadm.yaml", kubeadmConfig(user.T, cluster, controlPlane)))
	case "kubelet":
		// It reads its config once it has accepted its flags.
		result = user.Try(filepath.Join(dir, c.program), flag, "--config=/nonexistent")
		if strings.Contains(result.Stderr, "failed to load kubelet config file") {
			return ""
		}
	default:
		result = user.Try(filepath.Join(dir, c.program), flag, "--version")
	}
	if result.Code == 0 {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(result.Stderr), "\n")
	return "refused: " + lines[0] + " ... " + lines[len(lines)-1]
}

// kubeadmConfig returns the file that the bootstrap controller would write for the first machine.
func kubeadmConfig(t testing.TB, cluster, controlPlane *unstructured.Unstructured) string {
	var spec bootstrapv1.KubeadmConfigSpec
	harness.Check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(
		harness.At(controlPlane.Object, "spec.kubeadmConfigSpec").(map[string]any), &spec))
	joined := func(name string) *string {
		blocks, _, _ := unstructured.NestedStringSlice(cluster.Object, "spec", "clusterNetwork", name, "cidrBlocks")
		return new(strings.Join(blocks, ","))
	}
	domain, _, _ := unstructured.NestedString(cluster.Object, "spec", "clusterNetwork", "serviceDomain")
	version := harness.At(controlPlane.Object, "spec.version").(string)
	parsed := harness.Must(semver.ParseTolerant(version))(t)
	if name := &spec.InitConfiguration.NodeRegistration.Name; strings.Contains(*name, "{{") {
		*name = "node" // cloud-init fills it in
	}
	// Without these two kubeadm would look at this machine.
	spec.InitConfiguration.NodeRegistration.CRISocket = "unix:///run/containerd/containerd.sock"
	if endpoint := &spec.InitConfiguration.LocalAPIEndpoint; endpoint.AdvertiseAddress == "" {
		endpoint.AdvertiseAddress = "192.0.2.1"
	}
	return harness.Must(kubeadmtypes.MarshalInitConfigurationForVersion(&spec.InitConfiguration, parsed))(t) + "---\n" +
		harness.Must(kubeadmtypes.MarshalClusterConfigurationForVersion(&spec.ClusterConfiguration, parsed, &upstream.AdditionalData{
			KubernetesVersion: &version, PodSubnet: joined("pods"), ServiceSubnet: joined("services"),
			DNSDomain: &domain,
		}))(t)
}

// TestBootAgreesWithThePrograms wants a boot error exactly where kubeadm or one of the four programs refuses a change.
func TestBootAgreesWithThePrograms(t *testing.T) {
	t.Parallel()
	needTools(t, "kubeadm")
	newer := filepath.Dir(harness.Must(exec.LookPath("kubeadm"))(t))
	dirs := []string{filepath.Join(newer, "../../older/bin"), newer}
	needTools(t, filepath.Join(dirs[0], "kubeadm"))
	for seed, dir := range dirs {
		t.Run(filepath.Base(filepath.Dir(dir)), func(t *testing.T) {
			t.Parallel()
			user := harness.NewUser(t)
			version := regexp.MustCompile(`v1\.\d+\.\d+`).FindString(user.Run(filepath.Join(dir, "kubelet"), "--version").Stdout)
			valid := user.LCM("cluster", "generate", "demo", "-i", "docker", "-p", "prod", "--kubernetes-version", version).Stdout
			changes, refused := drawChanges(user, dirs, 210, uint64(seed)), 0
			for _, c := range changes {
				objects := harness.Objects(t, valid)
				cluster, controlPlane := harness.OfKind(objects, "Cluster")[0], harness.OfKind(objects, "KubeadmControlPlane")[0]
				c.apply(t, cluster, controlPlane)
				list := harness.Must(json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}))(t)
				var report lcm.Report
				output := user.Try("lcm", "cluster", "validate", "--offline", "-o", "json", user.Write("changed.json", string(list))).Stdout
				harness.Check(t, json.Unmarshal([]byte(output), &report))
				caught := slices.ContainsFunc(report.Findings, func(f lcm.Finding) bool { return f.Rule == "boot" && f.Level == "error" })
				refusal := c.refusal(user, dir, cluster, controlPlane)
				if refusal == "" && strings.Contains(c.name, "cidr") {
					// kubeadm reads these flags too.
					refusal = change{}.refusal(user, dir, cluster, controlPlane)
				}
				if refusal != "" {
					refused++
				}
				if caught != (refusal != "") {
					t.Errorf("%s %v: lcm has a boot error: %t; the program: %q", version, c, caught, refusal)
				}
			}
			t.Logf("%s: %d changes, %d refused", version, len(changes), refused)
			if len(changes) < 150 || refused < len(changes)/5 || refused > len(changes)*4/5 {
				t.Errorf("%d of %d changes were refused, which tests too little", refused, len(changes))
			}
		})
	}
}
