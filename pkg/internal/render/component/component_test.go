package component

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// newComponent returns a provider's component. Each object is "APIVERSION KIND NAME", with an optional namespace after it.
func newComponent(provider string, objects ...string) *Component {
	c := &Component{File: "c.yaml", Bundle: &resolve.Bundle{Provider: &resolve.Provider{Entry: bom.Entry{Name: provider}}}}
	for _, text := range objects {
		fields := append(strings.Fields(text), "")
		object := manifest.New(map[string]any{"apiVersion": fields[0], "kind": fields[1]})
		object.SetName(fields[2])
		object.SetNamespace(fields[3])
		c.Objects = append(c.Objects, object)
	}
	return c
}

// list writes objects as KIND/NAME, with @NAMESPACE for those that have one.
func list(objects []*manifest.Object) string {
	var names []string
	for _, object := range objects {
		names = append(names, strings.TrimSuffix(object.String()+"@"+object.GetNamespace(), "@"))
	}
	return strings.Join(names, " ")
}

func TestSetNamespace(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		component                *Component
		namespace, want, wantErr string
	}{
		"given": {
			component: newComponent("ipam-acme", "v1 Namespace old", "v1 Secret s old"), namespace: "new",
			want: "Namespace/new Secret/s@new",
		},
		"declared": {
			component: newComponent("ipam-acme", "v1 Secret s other", "v1 Namespace own"), want: "Secret/s@own Namespace/own",
		},
		"stated by an object":        {component: newComponent("ipam-acme", "v1 Secret s own"), want: "Secret/s@own Namespace/own"},
		"from the name":              {component: newComponent("ipam-acme", "v1 Node n"), want: "Node/n Namespace/ipam-acme-system"},
		"cert-manager keeps its own": {component: newComponent("cert-manager", "v1 Secret s own"), namespace: "new", want: "Secret/s@own"},
		"two namespaces": {
			component: newComponent("ipam-acme", "v1 Namespace a", "v1 Namespace b"),
			wantErr:   "c.yaml holds several Namespace objects (a, b), and a provider has one; name another file with `components`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := tc.component.SetNamespace(tc.namespace)
			if errorText(err) != tc.wantErr {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			if err != nil {
				return
			}
			if got := list(tc.component.Objects); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestCheckOwners(t *testing.T) {
	t.Parallel()
	const crd = "apiextensions.k8s.io/v1 CustomResourceDefinition "
	for name, tc := range map[string]struct {
		first, second []string
		want          string
	}{
		"different CRDs":           {first: []string{crd + "x"}, second: []string{crd + "y"}},
		"other kinds may repeat":   {first: []string{"v1 Namespace x"}, second: []string{"v1 Namespace x"}},
		"repeat within a provider": {first: []string{crd + "x", crd + "x"}},
		"one error for a pair": {
			first: []string{crd + "x", crd + "y"}, second: []string{crd + "x", crd + "y"},
			want: "ipam-a and ipam-b both define the CRD x, y; select one of them",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := CheckOwners([]*Component{newComponent("ipam-a", tc.first...), newComponent("ipam-b", tc.second...)})
			if got := errorText(err); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
