// Package component holds the rendered CRDs and controllers of providers, as clusterctl would install them.
package component

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A Selection asks for the components of some providers.
type Selection struct {
	Providers []*resolve.Provider
	Set       *values.Set
	Overlays  []*yttplan.Overlay
	// Namespaces replaces the namespaces of the providers that it names.
	Namespaces map[string]string
	// SharesValues says that the values also serve other renderings, so none is reported as unused.
	SharesValues bool
	// Placeholders leaves variables without a value as ${NAME}, for callers that only inspect the result.
	Placeholders bool
}

// A Component is one provider's CRDs and controllers.
type Component struct {
	Bundle *resolve.Bundle
	// File is the name of the components file in the bundle.
	File      string
	Namespace string
	Objects   []*manifest.Object
	// Variables names what its file and the overlays for it read.
	Variables []string
	// ChangedBy lists the user's overlays that changed it.
	ChangedBy []*yttplan.Overlay
	// OverlayBundles lists the BOM's overlay bundles that changed it.
	OverlayBundles []*resolve.Bundle
}

// SetNamespace puts the objects in one namespace: the given one, or for "" the release's own.
// cert-manager spans two namespaces, and keeps them.
func (c *Component) SetNamespace(namespace string) error {
	var declared []string
	stated := ""
	for _, object := range c.Objects {
		stated = cmp.Or(stated, object.GetNamespace())
		if object.GroupKind() == kinds.Namespace {
			declared = append(declared, object.GetName())
		}
	}
	c.Namespace = cmp.Or(namespace, cmp.Or(declared...), stated, c.Bundle.Name+"-system")
	if c.Bundle.Type() == label.CertManager {
		return nil
	}
	if len(declared) > 1 {
		return fmt.Errorf("%s holds several Namespace objects (%s), and a provider has one; name another file with `components`",
			c.File, message.List(declared))
	}
	if len(declared) == 0 {
		c.Objects = append(c.Objects, manifest.New(map[string]any{"apiVersion": "v1", "kind": kinds.Namespace.Kind}))
	}
	kinds.Retarget(c.Objects, c.Namespace)
	find := kinds.Scopes(c.Objects)
	for _, object := range c.Objects {
		if err := find.SetNamespace(object, c.Namespace); err != nil {
			return err
		}
	}
	return nil
}

// SetLabels marks the objects as clusterctl does.
func (c *Component) SetLabels() {
	for _, object := range c.Objects {
		object.Put("", "metadata", "labels", label.ClusterctlKey)
		if c.Bundle.Type() == label.CertManager {
			object.Put(label.CertManagerName, "metadata", "labels", label.CoreKey)
			object.Put(c.Bundle.Version, "metadata", "annotations", label.CertManagerVersionKey)
		} else {
			object.Put(c.Bundle.Name, "metadata", "labels", label.ProviderKey)
		}
	}
}

// CheckOwners refuses CRDs that two providers define: each would overwrite the other's.
func CheckOwners(components []*Component) error {
	owners := map[string]string{}
	shared := map[[2]string][]string{}
	var pairs [][2]string
	for _, component := range components {
		for _, object := range component.Objects {
			if object.GroupKind() != kinds.CRD {
				continue
			}
			if first, taken := owners[object.GetName()]; taken && first != component.Bundle.Name {
				pair := [2]string{first, component.Bundle.Name}
				shared[pair] = append(shared[pair], object.GetName())
				if len(shared[pair]) == 1 {
					pairs = append(pairs, pair)
				}
				continue
			}
			owners[object.GetName()] = component.Bundle.Name
		}
	}
	var problems []error
	for _, pair := range pairs {
		problems = append(problems, fmt.Errorf("%s and %s both define the CRD %s; select one of them",
			pair[0], pair[1], message.List(shared[pair])))
	}
	return errors.Join(problems...)
}
