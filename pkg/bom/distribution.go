package bom

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// Values are defaults for variables: the text of a YAML map, so that each value stays as it was typed. "" has none.
type Values string

// UnmarshalYAML takes a map, as a values file has it.
func (v *Values) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: values must be a map", node.Line)
	}
	if _, err := values.FromNodes("values", node); err != nil {
		return err
	}
	*v = Values(values.Flow(node))
	return nil
}

// MarshalYAML writes the map.
func (v Values) MarshalYAML() (any, error) { return yamldoc.One("values", []byte(v)) }

// MarshalJSON writes the map.
func (v Values) MarshalJSON() ([]byte, error) {
	var content map[string]any
	if err := yaml.Unmarshal([]byte(v), &content); err != nil {
		return nil, err
	}
	return json.Marshal(content)
}

// UnmarshalJSON takes a map.
func (v *Values) UnmarshalJSON(data []byte) error { return yaml.Unmarshal(data, v) }

// A KubernetesRelease is a version of Kubernetes that a BOM offers.
type KubernetesRelease struct {
	Version string `json:"version" yaml:"version"`
	// Default marks the one for clusters that name no version.
	Default bool `json:"default,omitempty" yaml:"default,omitempty"`
	// AppliesTo names the control plane providers that it is for. The default is kubeadm and the managed control planes.
	AppliesTo []string `json:"appliesTo,omitempty" yaml:"appliesTo,omitempty"`
	// Values holds what goes with this version, such as a machine image, by the name of a provider.
	Values map[string]Values `json:"values,omitempty" yaml:"values,omitempty"`
}

// ControlPlanes returns the full names of the providers in AppliesTo, or else kubeadm's.
func (r KubernetesRelease) ControlPlanes() []string {
	if len(r.AppliesTo) == 0 {
		return []string{label.KubeadmControlPlane}
	}
	var names []string
	for _, name := range r.AppliesTo {
		if name = strings.ToLower(name); label.Check(name) != nil {
			name = string(label.ControlPlane) + "-" + name
		}
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (s Spec) checkDistribution() error {
	var problems []error
	for _, image := range s.Images {
		if _, err := reference.ParseNormalizedNamed(image); err != nil {
			problems = append(problems, fmt.Errorf("images: %q: %w", image, err))
		}
	}
	for _, image := range slices.Sorted(maps.Keys(s.ImageDigests)) {
		if _, err := reference.ParseNormalizedNamed(image + "@" + s.ImageDigests[image]); err != nil {
			problems = append(problems, fmt.Errorf("imageDigests: %q: %w", image, err))
		}
	}
	seen := map[[2]string]bool{}
	for _, release := range s.KubernetesReleases {
		_, err := label.ParseVersion(release.Version)
		for _, provider := range release.ControlPlanes() {
			if kind := label.TypeOf(provider); kind != label.ControlPlane && kind != label.Infrastructure {
				err = errors.Join(err, fmt.Errorf("appliesTo: %s is no control plane provider", provider))
			}
			listed, byDefault := [2]string{provider, label.WithV(release.Version)}, [2]string{provider}
			// A suffix may name a provider, which only the resolved BOM can tell.
			if _, suffix, _ := strings.Cut(release.Version, "+"); len(release.AppliesTo) == 0 {
				byDefault[1] = strings.TrimRight(strings.ToLower(suffix), ".0123456789")
			}
			if seen[listed] {
				err = errors.Join(err, fmt.Errorf("%s is listed twice", release.Version))
			}
			if release.Default && seen[byDefault] {
				err = errors.Join(err, fmt.Errorf("only one can be the default for %s", provider))
			}
			seen[listed], seen[byDefault] = true, seen[byDefault] || release.Default
		}
		for _, name := range slices.Sorted(maps.Keys(release.Values)) {
			err = errors.Join(err, label.Check(name))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("kubernetesReleases: %w", err))
		}
	}
	return errors.Join(problems...)
}
