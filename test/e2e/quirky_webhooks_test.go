//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	admission "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The webhooks of infrastructure-quirky.

// sshKeyPaths has, by kind, the field that gets a random value when it is empty.
var sshKeyPaths = map[string]string{"QuirkyMachineTemplate": "spec.template.spec.sshKey", "QuirkyManagedControlPlane": "spec.sshKey"}

// immutablePaths has, by kind, the field that no update may change.
var immutablePaths = map[string]string{
	"QuirkyMachineTemplate": "spec", "QuirkyDataTemplate": "spec", "QuirkyManagedControlPlane": "spec.sshKey",
}

func (m *management) serveQuirkyWebhooks(t testing.TB) {
	m.serveWebhook(t, "Mutating", "[CREATE, UPDATE]", "[quirkymachinetemplates, quirkymanagedcontrolplanes]", fillSSHKey)
	m.serveWebhook(t, "Validating", "[UPDATE]", "[quirkymachinetemplates, quirkydatatemplates, quirkymanagedcontrolplanes]", refuseChange)
}

func (m *management) serveWebhook(t testing.TB, role, operations, resources string,
	answer func(*admission.AdmissionRequest) *admission.AdmissionResponse,
) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admission.AdmissionReview
		_ = json.NewDecoder(r.Body).Decode(&review) // the API server reports a broken answer
		review.Response = answer(review.Request)
		review.Response.UID = review.Request.UID
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	m.kubectl("create", "-f", m.user.Write("webhook.yaml", fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1,
  kind: %sWebhookConfiguration, metadata: {name: quirky},
  webhooks: [{name: quirky.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
  rules: [{apiGroups: ["*"], apiVersions: [v1beta2], operations: %s, resources: %s}]}]}`,
		role, server.URL, base64.StdEncoding.EncodeToString(ca), operations, resources)))
}

// fillSSHKey makes a new key each time that it sees none, as azure's webhook does. So applying "" again is a change.
func fillSSHKey(request *admission.AdmissionRequest) *admission.AdmissionResponse {
	path := sshKeyPaths[request.Kind.Kind]
	response := &admission.AdmissionResponse{Allowed: true}
	if key := valueIn(request.Object.Raw, path); key == nil || key == "" {
		response.PatchType = new(admission.PatchTypeJSONPatch)
		response.Patch = fmt.Appendf(nil, `[{"op": "add", "path": "/%s", "value": %q}]`, strings.ReplaceAll(path, ".", "/"), rand.Text())
	}
	return response
}

func refuseChange(request *admission.AdmissionRequest) *admission.AdmissionResponse {
	path := immutablePaths[request.Kind.Kind]
	if reflect.DeepEqual(valueIn(request.OldObject.Raw, path), valueIn(request.Object.Raw, path)) {
		return &admission.AdmissionResponse{Allowed: true}
	}
	return &admission.AdmissionResponse{Result: &metav1.Status{Message: fmt.Sprintf("%s of a %s is immutable", path, request.Kind.Kind)}}
}

func valueIn(document []byte, path string) any {
	var content any
	_ = json.Unmarshal(document, &content) // the API server wrote it
	return harness.At(content, path)
}
