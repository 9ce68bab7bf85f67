//go:build nodes

package nodes

import (
	"fmt"
	"strings"
	"testing"
)

const loginOverlay = `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "Deployment", "metadata": {"name": "capd-controller-manager"}})
---
spec:
  template:
    spec:
      containers:
        #@overlay/match by="name"
        - name: manager
          #@overlay/match missing_ok=True
          envFrom: [{secretRef: {name: login}}]
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: capd-system}
stringData: {CLOUD_PASSWORD: %s}
`

// TestRotatedProviderCredential wants the process of a provider's controller to have a new password when the apply ends.
func TestRotatedProviderCredential(t *testing.T) {
	r := newRig(t)
	r.startKind("management")
	apply := func(password string) (replicaSets string) {
		overlay := r.Write("login.yaml", fmt.Sprintf(loginOverlay, password))
		t.Log(r.LCM("management-cluster", "apply", "-i", "docker", "--overlay", overlay).Stdout)
		// A process may end during the search.
		found := r.onNode("management-control-plane", "sh", "-c", "grep -shzx 'CLOUD_PASSWORD=.*' /proc/[0-9]*/environ || true")
		if !strings.Contains(found, "CLOUD_PASSWORD="+password) {
			t.Fatalf("no running controller has %s, only %q", password, found)
		}
		return r.Run("kubectl", "-n", "capd-system", "get", "replicasets", "-o", "name").Stdout
	}
	apply("first-password")
	if rotated, again := apply("second-password"), apply("second-password"); rotated != again || strings.Count(again, "\n") != 2 {
		t.Errorf("the rotation left\n%sand the next apply\n%s", rotated, again)
	}
}
