package render

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

func TestCandidates(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		group, kind, selected string
		// want marks each likely provider with a *.
		want string
	}{
		"core kind": {"cluster.x-k8s.io", "Cluster", "infrastructure-acme", "cluster-api*"},
		"named by the kind": {
			"bootstrap.cluster.x-k8s.io", "KubeadmConfig", "infrastructure-acme", "bootstrap-kubeadm* infrastructure-acme*",
		},
		"only the selected infrastructure": {
			"infrastructure.cluster.x-k8s.io", "AcmeCluster", "infrastructure-big-co", "infrastructure-big-co*",
		},
		"no selection": {
			"infrastructure.cluster.x-k8s.io", "BigCoCluster", "", "infrastructure-big-co* infrastructure-acme",
		},
		"control plane of an infrastructure provider": {
			"controlplane.cluster.x-k8s.io", "BigCoControlPlane", "", "infrastructure-big-co infrastructure-acme",
		},
		"named by another group": {
			"cert-manager.io", "Issuer", "infrastructure-acme", "cert-manager* infrastructure-acme* cluster-api bootstrap-kubeadm",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var providers []*resolve.Provider
			var selected *resolve.Provider
			for _, name := range []string{
				"cluster-api", "cert-manager", "bootstrap-kubeadm", "infrastructure-acme", "infrastructure-big-co", "overlay-site",
			} {
				provider := &resolve.Provider{Entry: bom.Entry{Name: name}}
				providers = append(providers, provider)
				if name == tc.selected {
					selected = provider
				}
			}
			var names []string
			for provider, likely := range candidates(providers, selected, schema.GroupKind{Group: tc.group, Kind: tc.kind}) {
				name := provider.Name
				if likely {
					name += "*"
				}
				names = append(names, name)
			}
			if got := strings.Join(names, " "); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
