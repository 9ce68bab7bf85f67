package resolve

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A bomFile is one of the files that went into a BOM.
type bomFile struct {
	name string
	spec bom.Spec
}

// A bomSecret is a value of a BOM that holds a secret.
type bomSecret struct {
	// field says where in the BOM the value is.
	field, key, text string
}

// CheckPublic refuses a BOM whose values would give out a secret. An included value that another replaces or unsets counts
// only if the BOM is from a registry, since a copy then carries each include as it is.
func (b *BOM) CheckPublic() error {
	merged := bom.Spec{Values: b.Values, KubernetesReleases: b.Releases}
	for _, provider := range b.Providers {
		merged.Providers = append(merged.Providers, provider.Entry)
	}
	kept := secretsIn(merged)
	var problems []error
	for _, file := range b.files {
		for _, found := range secretsIn(file.spec) {
			isKept := slices.ContainsFunc(kept, func(other bomSecret) bool { return other.key == found.key && other.text == found.text })
			if isKept || b.Reference != "" {
				problems = append(problems, fmt.Errorf("%s: %s holds a secret in %s; remove it, and let the BOM's users give it",
					file.name, found.field, found.key))
			}
		}
	}
	if len(problems) > 0 {
		return fmt.Errorf("nothing was published:\n%w", errors.Join(problems...))
	}
	return nil
}

func secretsIn(spec bom.Spec) (found []bomSecret) {
	add := func(field string, given bom.Values) {
		layer := Layer(given)
		for _, key := range slices.Sorted(maps.Keys(layer)) {
			if value := layer[key]; value != nil && value.HoldsSecret() {
				found = append(found, bomSecret{field: field, key: key, text: value.Text})
			}
		}
	}
	add("spec.values", spec.Values)
	for _, entry := range spec.Providers {
		add("the entry "+entry.Name, entry.Values)
		byPattern := entry.PlanValues.ByPattern()
		for _, pattern := range slices.Sorted(maps.Keys(byPattern)) {
			add(fmt.Sprintf("the entry %s for the plans %s", entry.Name, pattern), byPattern[pattern])
		}
	}
	for _, release := range spec.KubernetesReleases {
		for _, name := range slices.Sorted(maps.Keys(release.Values)) {
			add(fmt.Sprintf("the release %s for %s", release.Version, name), release.Values[name])
		}
	}
	return found
}

// Masked returns a BOM's values with each one that holds a secret hidden.
func Masked(given bom.Values) bom.Values {
	if given == "" {
		return ""
	}
	layer := Layer(given)
	root, _ := yamldoc.One(values.FromBOM.String(), []byte(given)) // they were checked when the BOM was read
	for key, value := range layer {
		if value != nil && value.HoldsSecret() {
			*yamldoc.Field(root, key) = *yamldoc.String(message.Hidden)
		}
	}
	return bom.Values(values.Flow(root))
}
