//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	admission "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The stories of providers that have only their CRDs here, and of webhooks.

// guardConfigMaps puts a webhook in front of the story's ConfigMaps.
func (s *story) guardConfigMaps(judge func(*admission.AdmissionRequest) error) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admission.AdmissionReview
		_ = json.NewDecoder(r.Body).Decode(&review) // the API server reports a broken answer
		review.Response = &admission.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if err := judge(review.Request); err != nil {
			review.Response.Allowed, review.Response.Result = false, &metav1.Status{Message: err.Error()}
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.kubectl("create", "-f", s.Write("webhook.yaml", fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1,
  kind: ValidatingWebhookConfiguration,
  metadata: {name: %[1]s}, webhooks: [{name: guard.example.com, sideEffects: None, admissionReviewVersions: [v1],
  clientConfig: {url: %q, caBundle: %s},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}]}`,
		s.namespace, server.URL, base64.StdEncoding.EncodeToString(ca))))
}

func (s *story) createAwkward() {
	s.guardConfigMaps(func(request *admission.AdmissionRequest) error {
		if request.Name == "fails" && !*request.DryRun {
			return fmt.Errorf("out of quota")
		}
		if request.Name == "looks-up" {
			key := client.ObjectKey{Namespace: s.namespace, Name: "demo"}
			return s.m.Get(s.t.Context(), key, object("cluster.x-k8s.io/v1beta2", "Cluster"))
		}
		return nil
	})
	awsValues := corpus(s.t, "values", "infrastructure-aws.yaml")
	s.Refused("nothing was created", s.with("create", "-c", "2", "--validate", "off", "-i", "aws", "-p", "default", "-f", awsValues)...)
	if s.Try("kubectl", "get", "namespace", s.namespace).Code == 0 {
		s.t.Error("a refused cluster left its namespace")
	}

	// A failure in a new namespace takes back the cluster's own objects, and leaves the namespace to others.
	fails := s.Write("fails.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: fails}}")
	s.Refused("out of quota", s.with("create", "--overlay", fails)...)
	if left := s.kubectl("get", "clusters,devclusters,devmachinetemplates,secrets", "-o", "name"); left != "" {
		s.t.Errorf("a failed creation left %s", left)
	}
	harness.Contains(s.t, s.kubectl("get", "namespace", s.namespace, "-o", "jsonpath={.status.phase}"), "Active")

	looksUp := s.Write("looks-up.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: looks-up}}")
	s.LCM(s.with("create", "-w", "0", "--overlay", looksUp)...)
	s.kubectl("get", "configmap", "looks-up")
	s.Refused("already exists", s.with("create")...)

	empty := []string{"nulls", "-n", s.namespace, "-i", "openstack", "-f", corpus(s.t, "values", "infrastructure-openstack.yaml"),
		"--kubernetes-version", "v1.33.1", "--set", "OPENSTACK_SSH_KEY_NAME="}
	harness.Contains(s.t, s.LCM(append([]string{"cluster", "generate"}, empty...)...).Stdout, "sshKeyName: null")
	s.LCM(append([]string{"cluster", "create"}, empty...)...)
	s.wantNoDiff(append([]string{"cluster", "diff"}, empty...)...)
}

func (s *story) createOnAWS(plan string, more ...string) {
	values := corpus(s.t, "values", "infrastructure-aws.yaml")
	s.LCM(s.with("create", append([]string{"-i", "aws", "-p", plan, "-f", values}, more...)...)...)
}

func (s *story) setStatus(object, status string) {
	s.kubectl("patch", object, "--subresource=status", "--type=merge", "-p", `{"status": `+status+`}`)
}

// upgradePools has a plan in the older API, whose pool has its image in an object that changes in place.
func (s *story) upgradePools() {
	s.createOnAWS("machinepool")
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
	upgrade := s.on("upgrade", "--kubernetes-version", "v1.34.0",
		"--set", "AWS_NODE_MACHINE_TYPE=new-type", "--set", "NTP_SERVERS=[time.test]")
	s.Refused("the workers are unchanged", append(upgrade, "--timeout", "2s")...)
	s.wantField(plane, "spec.version", `"v1.34.0"`)
	if pool := s.field("infrastructure/AWSMachinePool", "spec"); strings.Contains(pool, "new-type") {
		s.t.Errorf("the pool changed before the control plane: %s", pool)
	}

	// No machine can boot, so the test speaks for the control plane.
	s.kubectl("annotate", "kcp/demo-control-plane", "cluster.x-k8s.io/paused=true")
	shows(s.User, "True", "-n", s.namespace, "get", "kcp", "-o", `jsonpath={..conditions[?(@.type=="Paused")].status}`)
	s.setStatus("kcp/demo-control-plane", `{"version": "v1.34.0", "versions": null}`)
	s.LCM(s.on("upgrade")...)
	s.wantField("infrastructure/AWSMachinePool", "spec.awsLaunchTemplate.instanceType", `"new-type"`)
	s.wantField("MachinePool", "spec.template.spec.version", `"v1.34.0"`)
	config := strings.Trim(s.field("MachinePool", "spec.template.spec.bootstrap.configRef.name"), `"`)
	harness.Contains(s.t, s.kubectl("get", "kubeadmconfig", config, "-o", "yaml"), "demo-mp-0-", "time.test")
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

// upgradeManaged has a control plane that leaves its version to the service.
func (s *story) upgradeManaged() {
	const managed = "controlplane/AWSManagedControlPlane"
	versionless := s.Write("versionless.yaml", overlayOf("AWSManagedControlPlane", "spec:\n  #@overlay/remove\n  version:"))
	s.createOnAWS("eks", "--overlay", versionless)
	s.wantField(managed, "spec.version", "null")
	s.setStatus("awsmanagedcontrolplane/demo-control-plane", `{"ready": true, "version": "v1.33.1"}`)
	s.Refused("skip a minor version", s.on("upgrade", "--kubernetes-version", "v1.35.0")...)
	s.Refused("the workers are unchanged", s.on("upgrade", "--kubernetes-version", "v1.34.0", "--timeout", "20s")...)
	s.wantField(managed, "spec.version", `"v1.34.0"`)
	s.setStatus("awsmanagedcontrolplane/demo-control-plane", `{"version": "v1.34.2-eks.1"}`)
	s.LCM(s.on("upgrade")...)
	s.wantField("MachineDeployment", "spec.template.spec.version", `"v1.34.0"`)
}
