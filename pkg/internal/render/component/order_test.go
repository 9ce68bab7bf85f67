package component

import (
	"testing"
)

func TestMerge(t *testing.T) {
	t.Parallel()
	const crd = "CustomResourceDefinition/providers.clusterctl.cluster.x-k8s.io"
	for name, tc := range map[string]struct {
		components []*Component
		want       string
	}{
		"by stage": {
			[]*Component{newComponent("ipam-a", "apps/v1 Deployment d", "acme.example/v1 Widget w", "v1 Secret s", "v1 Namespace n")},
			"Namespace/n " + crd + " Secret/s Widget/w Deployment/d Provider/ipam-a",
		},
		"webhooks after every provider": {
			[]*Component{
				newComponent("ipam-a", "admissionregistration.k8s.io/v1 MutatingWebhookConfiguration w"),
				newComponent("ipam-b", "v1 Secret s"),
			},
			crd + " Secret/s Provider/ipam-a Provider/ipam-b MutatingWebhookConfiguration/w",
		},
		"shared namespace once, and no record of cert-manager": {
			[]*Component{newComponent("cert-manager", "v1 Namespace n", "v1 Secret s"), newComponent("ipam-a", "v1 Namespace n")},
			"Namespace/n " + crd + " Secret/s Provider/ipam-a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			objects, err := Merge(tc.components)
			if err != nil {
				t.Fatal(err)
			}
			if got := list(objects); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
