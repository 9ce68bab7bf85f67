package kinds

import (
	"reflect"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func TestSetNamespace(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		apiVersion, kind, want string
	}{
		"built-in":                {"v1", "Secret", "new"},
		"built-in, cluster scope": {"rbac.authorization.k8s.io/v1", "ClusterRole", ""},
		"core":                    {"cluster.x-k8s.io/v1beta2", "Cluster", "new"},
		"CRD of cluster scope":    {"acme.example/v1", "Widget", ""},
		"ClusterIssuer":           {"cert-manager.io/v1", "ClusterIssuer", ""},
		"undefined kind":          {"acme.example/v1", "Node", "new"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			object := manifest.New(map[string]any{"apiVersion": tc.apiVersion, "kind": tc.kind})
			object.SetNamespace("old")
			if err := Scopes(parseObjects(t, widgetCRD)).SetNamespace(object, "new"); err != nil {
				t.Fatal(err)
			}
			if got := object.GetNamespace(); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestRetarget(t *testing.T) {
	t.Parallel()
	const (
		binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, subjects: [{namespace: old}, {kind: Group}]}"
		webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
			metadata: {annotations: {cert-manager.io/inject-ca-from: old/cert}},
			webhooks: [{clientConfig: {service: {namespace: old}}}, {clientConfig: {url: "https://acme.example"}}]}`
		certificate = `{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {namespace: old},
			spec: {dnsNames: [old.old.svc, old.example, 1]}}`
		namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: old}}"
	)
	for name, tc := range map[string]struct {
		object, path string
		want         any
	}{
		"namespace":                 {namespace, "metadata.name", "new"},
		"service account":           {binding + "\n---\n" + namespace, "subjects.0.namespace", "new"},
		"another's service account": {binding, "subjects.0.namespace", "old"},
		"subject without namespace": {binding, "subjects.1.namespace", nil},
		"webhook service":           {webhook, "webhooks.0.clientConfig.service.namespace", "new"},
		"webhook with a URL":        {webhook, "webhooks.1.clientConfig.service", nil},
		"CA annotation":             {webhook, "metadata.annotations", map[string]any{InjectCA: "new/cert"}},
		"DNS names":                 {certificate, "spec.dnsNames", []any{"old.new.svc", "old.example", int64(1)}},
		"other kind": {
			"{apiVersion: acme.example/v1, kind: A, subjects: [{namespace: old}]}", "subjects.0.namespace", "old",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			objects := parseObjects(t, tc.object)
			Retarget(objects, "new")
			if got := manifest.Path(strings.Split(tc.path, ".")).In(objects[0].Object); !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}
