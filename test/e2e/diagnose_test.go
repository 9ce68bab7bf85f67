//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// diagnoseStories bring each cause about that needs no real node. test/nodes has the others.
func diagnoseStories() map[string]func(*story) {
	return map[string]func(*story){
		"diagnosed-workers": (*story).diagnoseWorkers, "diagnosed-control-plane": (*story).diagnoseControlPlane,
		"class-diagnosed": (*story).diagnoseTopology, "diagnosed-providers": (*story).diagnoseProviders,
	}
}

const (
	// impatient makes a finding of what has lasted for a few seconds.
	impatient = "--stuck-after=4s"
	// patient makes none of controllers that are slow because other stories keep them busy.
	patient = "--stuck-after=10h"
)

// diagnose wants the exit code to say whether there is a finding.
func (s *story) diagnose(more ...string) (diagnosis lcm.Diagnosis) {
	s.t.Helper()
	result := s.Try("lcm", s.on("diagnose", append(more, "-o", "json")...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &diagnosis); err != nil || result.Code != 3*min(1, len(diagnosis.Findings)) {
		s.t.Fatalf("%v: %+v", err, result)
	}
	return diagnosis
}

// wantCause waits until the first finding has a cause, a kind and some evidence.
func (s *story) wantCause(cause, kind, evidence string, more ...string) (diagnosis lcm.Diagnosis) {
	s.t.Helper()
	eventually(s.t, func() error {
		diagnosis = s.diagnose(append(more, impatient)...)
		found := diagnosis.Findings
		if len(found) == 0 || found[0].ID != cause || found[0].Kind != kind || !strings.Contains(found[0].Evidence, evidence) {
			time.Sleep(time.Second)
			return fmt.Errorf("want %s on a %s with %q first, got %+v", cause, kind, evidence, diagnosis)
		}
		return nil
	})
	return diagnosis
}

// wantSound wants no finding at once, and soon nothing in progress either.
func (s *story) wantSound() {
	s.t.Helper()
	eventually(s.t, func() error {
		diagnosis := s.diagnose(patient)
		if len(diagnosis.Findings)+len(diagnosis.Skipped) > 0 {
			s.t.Fatalf("a sound cluster has %+v", diagnosis)
		}
		if len(diagnosis.InProgress) > 0 {
			time.Sleep(time.Second)
			return fmt.Errorf("a sound cluster has %+v", diagnosis)
		}
		return nil
	})
}

// asViewer returns the flag for a user who may only read core's kinds in the story's namespace.
func (s *story) asViewer() string {
	s.kubectl("create", "role", "viewer", "--verb=get,list", "--resource=*.cluster.x-k8s.io")
	s.kubectl("create", "rolebinding", "viewer", "--role=viewer", "--user=viewer")
	config := harness.Must(clientcmd.Load([]byte(s.kubectl("config", "view", "--raw", "--flatten"))))(s.t)
	for _, user := range config.AuthInfos {
		user.Impersonate = "viewer"
	}
	return "--kubeconfig=" + s.Write("viewer.kubeconfig", string(harness.Must(clientcmd.Write(*config))(s.t)))
}

func (s *story) diagnoseWorkers() {
	s.Refused("not found", s.on("diagnose")...)
	s.create()
	s.wantSound()
	viewer := s.asViewer()
	if diagnosis := s.diagnose(viewer, patient); len(diagnosis.Findings) > 0 || len(diagnosis.Skipped) == 0 {
		s.t.Errorf("a user with a Role gets %+v", diagnosis)
	}

	s.patch("cluster/demo", `{"spec": {"paused": true}}`)
	s.wantCause("paused", "Cluster", "paused")
	s.patch("cluster/demo", `{"spec": {"paused": false}}`)

	s.kubectl("delete", "kubeadmconfigtemplate", "demo-md-0")
	s.wantCause("missing-reference", "MachineDeployment", "KubeadmConfigTemplate/demo-md-0")
	s.LCM(s.on("upgrade", "--wait")...)
	s.wantSound()

	s.LCM(s.on("upgrade", "--set", "WORKER_IMAGE=10h")...)
	stuck := s.wantCause("not-provisioned", "DevMachine", "WaitingForStartupTimeout").Findings[0].Name
	s.Refused("Still in progress: DevMachine/"+stuck, "cluster", "wait", "demo", "-n", s.namespace, "--timeout", "1s")
	s.wantCause("not-provisioned", "Machine", "InfrastructureReady is False", viewer)
	if diagnosis := s.diagnose(); len(diagnosis.Findings) > 0 || len(diagnosis.InProgress) == 0 {
		s.t.Errorf("a machine that is seconds old gives %+v", diagnosis)
	}
	harness.Contains(s.t, s.LCM(s.on("get")...).Stdout, "the machine has not booted", "up to date: 1/2, and 1 more not ready")

	// The provider fails on a jitter that is no number.
	s.kubectl("patch", "devmachine", stuck, "--type=merge", "-p",
		`{"spec": {"backend": {"inMemory": {"vm": {"provisioning": {"startupJitter": "much"}}}}}}`)
	s.wantCause("provider-error", "DevMachine", "InternalError")

	files := overlayOf("KubeadmConfigTemplate",
		"spec: {template: {spec: {files: [{path: /a, contentFrom: {secret: {name: gone, key: a}}}]}}}")
	s.LCM(s.on("scale", "-w", "0", "-y", "--wait")...)
	s.LCM(s.on("upgrade", "--unset", "WORKER_IMAGE", "--overlay", s.Write("files.yaml", files))...)
	s.LCM(s.on("scale", "-w", "1")...)
	s.wantCause("missing-reference", "KubeadmConfig", "Secret/gone")
	timedOut := s.Refused("timed out", "cluster", "wait", "demo", "-n", s.namespace, "--timeout", "1s")
	harness.Contains(s.t, timedOut.Stderr, "Secret/gone, which does not exist", "create Secret/gone")
	s.kubectl("create", "secret", "generic", "gone", "--from-literal=other=key")
	s.wantCause("bootstrap-failed", "KubeadmConfig", "spec.files")

	s.patch("devcluster/demo", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	s.Refused("timed out waiting for the deletion", "cluster", "delete", "demo", "-n", s.namespace, "-y", "--wait", "--timeout", "1s")
	if found := s.wantCause("deletion-held", "DevCluster", "example.com/hold").Findings; len(found) > 1 {
		s.t.Errorf("the Cluster only waits for its infrastructure, and there are %+v", found)
	}
	s.Refused("example.com/hold", "cluster", "delete", "demo", "-n", s.namespace, "-y", "--wait", "--timeout", "1s")
}

func (s *story) diagnoseControlPlane() {
	s.create("-w", "0")
	first := s.machines()[0]
	s.LCM(s.on("upgrade", "--set", "CLUSTER_RESOURCES={apiVersion: example.com/v1, kind: Unknown, metadata: {name: a}}")...)
	s.wantCause("addon-failed", "ClusterResourceSet", "Unknown")
	s.LCM(s.on("upgrade", "--unset", "CLUSTER_RESOURCES", "-y")...)
	s.wantSound()

	s.Refused("timed out", s.on("upgrade", "--set", "PLANE_IMAGE=10h", "--set", "WORKER_IMAGE=2s", "--timeout", "5s")...)
	found := s.wantCause("not-provisioned", "DevMachine", "has not booted").Findings
	if len(found) != 2 || found[1].ID != "unfinished-change" {
		s.t.Fatalf("want the unfinished change after its cause, got %+v", found)
	}
	// A correction by another program leaves the machine, which holds up the control plane.
	s.patch("kubeadmcontrolplane/demo-control-plane",
		`{"spec": {"machineTemplate": {"spec": {"infrastructureRef": {"name": "demo-control-plane"}}},
  "kubeadmConfigSpec": {"postKubeadmCommands": ["echo corrected"]}}}`)
	s.wantCause("control-plane-blocked", "Machine", "outdated and never had a node")
	s.kubectl("delete", "machine", found[0].Name)
	eventually(s.t, func() error {
		if machines := s.machines(); len(machines) != 1 || machines[0] == first {
			return fmt.Errorf("the control plane has not rolled: %v", machines)
		}
		return nil
	})
	s.wantCause("unfinished-change", "Cluster", "cut short")

	inside := "--kubeconfig=" + s.Write("demo.kubeconfig", s.LCM("cluster", "kubeconfig", "get", "demo", "-n", s.namespace).Stdout)
	s.Run("kubectl", inside, "delete", "--raw", "/api/v1/namespaces/kube-system/pods/etcd-"+s.machines()[0])
	s.patch("kubeadmcontrolplane/demo-control-plane", `{"spec": {"replicas": 3}}`)
	s.wantCause("control-plane-blocked", "Machine", "Etcd")
}

func (s *story) diagnoseTopology() {
	p := &planter{story: s, random: rand.New(rand.NewPCG(2, 0)), planted: map[string]string{}}
	s.create(slices.Concat(p.guarded(), slices.Concat(p.exposed()...))...)
	s.kubectl("annotate", "cluster", "demo", "note=password="+p.secret("an annotation"))
	tokens := strings.Fields(s.kubectl("get", "kubeadmconfigs", "-o", "jsonpath={.items[*].spec..bootstrapToken.token}"))
	p.planted[tokens[0]] = "a bootstrap token"
	p.quietly(0, s.on("diagnose", patient, "--output-file", "demo.tar.gz")...)
	content := s.Run("tar", "-xOzf", "demo.tar.gz").Stdout
	p.wantClean("the archive", content)
	harness.Contains(s.t, content, "kind: ClusterClass", "kind: DevMachine\n", "kind: Event", "kind: Deployment", "findings:")
	if mode := harness.Must(os.Stat(s.Path("demo.tar.gz")))(s.t).Mode(); mode != 0o600 {
		s.t.Errorf("the archive has the mode %v", mode)
	}
	s.wantSound()

	s.kubectl("patch", "clusterclass", "in-memory", "--type=merge", "-p", `{"spec": {"patches": [{"name": "broken", "definitions": [{
  "selector": {"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2", "kind": "KubeadmConfigTemplate",
    "matchResources": {"machineDeploymentClass": {"names": ["*"]}}},
  "jsonPatches": [{"op": "add", "path": "/spec/template/spec/users/-", "value": "a"}]}]}]}}`)
	s.wantCause("topology-failed", "Cluster", "doc is missing path")

	s.namespace += "-classless"
	s.kubectl("create", "namespace", s.namespace)
	s.kubectl("create", "-f", s.Write("classless.yaml", `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo},
  spec: {topology: {classRef: {name: gone}, version: v1.33.1}}}`))
	s.wantCause("missing-reference", "Cluster", "ClusterClass/gone")
}

// diagnoseProviders has a managed control plane with a pool, and providers whose controllers no test runs.
func (s *story) diagnoseProviders() {
	s.createManaged()
	s.wantSound()

	s.namespace += "-aws"
	s.createOnAWS("default")
	s.wantCause("controller-not-running", "AWSCluster", "no controller has taken it up")
	s.setStatus("awscluster/demo", `{"ready": false, "conditions": [{"type": "VpcReady", "status": "False", "severity": "Error",
  "reason": "VpcReconciliationFailed", "message": "VpcLimitExceeded", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}`)
	s.wantCause("provider-error", "AWSCluster", "VpcLimitExceeded")
	s.patch("awscluster/demo", `{"spec": {"identityRef": {"kind": "AWSClusterStaticIdentity", "name": "diagnosed"}}}`)
	s.wantCause("missing-reference", "AWSCluster", "AWSClusterStaticIdentity/diagnosed")
	s.kubectl("create", "-f", s.Write("identity.yaml", `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2,
  kind: AWSClusterStaticIdentity, metadata: {name: diagnosed}, spec: {secretRef: diagnosed-keys}}`))
	s.wantCause("missing-reference", "AWSClusterStaticIdentity", "Secret/diagnosed-keys")
	s.kubectl("create", "secret", "generic", "diagnosed-keys", "-n", "capa-system")
	s.wantCause("provider-error", "AWSCluster", "VpcLimitExceeded")
}
