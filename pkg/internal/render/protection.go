package render

import (
	"fmt"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// protection is the variable that marks a Cluster against deletion. It is lcm's own, so it holds with any BOM.
var protection = values.Variable{
	Name: values.DeletionProtection, Type: "boolean", Default: "false", Owner: values.OwnerLCM,
	Description: "Refuse to delete the cluster, until a change has turned this off.",
}

// protect marks the Cluster if the values ask for that. It comes after the overlays, so that none drops the mark.
func (b *build) protect(objects []*manifest.Object) error {
	value, _ := b.Set.Lookup(protection.Name)
	switch strings.ToLower(strings.TrimSpace(value.Text)) {
	case "", "false", "no", "off", "0":
		return nil
	case "true", "yes", "on", "1":
	default:
		return values.Bad(protection.Name, value.Source, fmt.Errorf("%s must be true or false", protection.Name))
	}
	for i, object := range objects {
		if object.GroupKind() == kinds.Cluster {
			// The clusters of a fleet may share parsed content.
			marked := *object
			marked.Object = object.Copy().Object
			marked.Put("true", "metadata", "annotations", contract.ProtectionAnnotation)
			objects[i] = &marked
			return nil
		}
	}
	return fmt.Errorf("%s is set, and the plan has no Cluster to protect", protection.Name)
}
