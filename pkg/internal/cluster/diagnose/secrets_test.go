package diagnose

import (
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func TestHideAddonSecrets(t *testing.T) {
	t.Parallel()
	objects, err := manifest.Parse("in.yaml", []byte(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo}}
---
{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet, metadata: {name: a}, spec: {resources: [{kind: Secret, name: a}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {
  a: "{apiVersion: v1, kind: Secret, metadata: {name: b}, stringData: {licence: abcd-1234}}"}}
`), nil)
	if err != nil {
		t.Fatal(err)
	}
	facts := &Facts{objects: objects[:2], known: manifest.NewIndex(objects), secrets: new(message.Notifier)}
	facts.hideAddonSecrets()
	if got := facts.redact("the value abcd-1234 is invalid"); got != "the value "+message.Hidden+" is invalid" {
		t.Errorf("got %q", got)
	}
}
