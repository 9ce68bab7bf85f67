// Package bom reads the BOM format: a list of independently published provider bundles.
package bom

import (
	"errors"
	"fmt"

	"github.com/opencontainers/go-digest"
	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/version"
)

// The header of a BOM.
const (
	APIVersion = "lcm/v1"
	Kind       = "BOM"
)

// A BOM is one file, with its includes unresolved.
type BOM struct {
	APIVersion string   `json:"apiVersion" yaml:"apiVersion"`
	Kind       string   `json:"kind" yaml:"kind"`
	Metadata   Metadata `json:"metadata" yaml:"metadata"`
	Spec       Spec     `json:"spec" yaml:"spec"`
}

// Metadata names a BOM.
type Metadata struct {
	Name string `json:"name" yaml:"name"`
}

// Spec is a BOM's content.
type Spec struct {
	// Requires limits the versions of lcm that may read the BOM.
	Requires *Requires `json:"requires,omitempty" yaml:"requires,omitempty"`
	// Include lists other BOMs. A later entry replaces an earlier one of its name.
	Include []string `json:"include,omitempty" yaml:"include,omitempty"`
	// IncludeVerify says, by its source, who must have signed an include. A file states that as {source: …, verify: …}.
	IncludeVerify map[string]*Verify `json:"-" yaml:"-"`
	// Exclude names included entries to drop.
	Exclude   []string `json:"exclude,omitempty" yaml:"exclude,omitempty"`
	Providers []Entry  `json:"providers,omitempty" yaml:"providers,omitempty"`
	// Values are defaults for every provider, and go over those of the included BOMs.
	Values Values `json:"values,omitempty" yaml:"values,omitempty"`
	// Images names more container images to list and to copy.
	Images []string `json:"images,omitempty" yaml:"images,omitempty"`
	// ImageDigests pins container images, by their names.
	ImageDigests map[string]string `json:"imageDigests,omitempty" yaml:"imageDigests,omitempty"`
	// KubernetesReleases, if there are any, are the only versions that clusters may have.
	KubernetesReleases []KubernetesRelease `json:"kubernetesReleases,omitempty" yaml:"kubernetesReleases,omitempty"`
}

// Requires is what a BOM needs.
type Requires struct {
	// LCM is a range of versions, such as ">=0.2".
	LCM string `json:"lcm" yaml:"lcm"`
}

// An Entry says where one provider's bundle is.
type Entry struct {
	Name    string `json:"name" yaml:"name"`
	Version string `json:"version" yaml:"version"`
	// Source is oci://REF, a release's URL, builtin://NAME, or a folder relative to the BOM.
	Source string `json:"source" yaml:"source"`
	// Digest pins an artifact's manifest, or the names and contents of the files of a release or a built-in bundle.
	Digest string `json:"digest,omitempty" yaml:"digest,omitempty"`
	// Files lists the files of a pinned GitHub release, with spaces between them, so that fetching it needs no API.
	Files string `json:"files,omitempty" yaml:"files,omitempty"`
	// PublicKey is a path or PEM text. The bundle must be signed with it.
	PublicKey string `json:"publicKey,omitempty" yaml:"publicKey,omitempty"`
	// Verify names more signers, of whom any will do.
	Verify *Verify `json:"verify,omitempty" yaml:"verify,omitempty"`
	// Included marks an entry that only pins the included one of its name, version and source.
	Included bool `json:"included,omitempty" yaml:"included,omitempty"`
	// Base replaces or pins the base that the bundle names.
	Base *Base `json:"base,omitempty" yaml:"base,omitempty"`
	// Components names the components file, where a bundle has several.
	Components string `json:"components,omitempty" yaml:"components,omitempty"`
	// Values are defaults for this provider, and go over the BOM's.
	Values Values `json:"values,omitempty" yaml:"values,omitempty"`
	// PlanValues go over Values, for some plans.
	PlanValues PlanValues `json:"planValues,omitempty" yaml:"planValues,omitempty"`
}

// OnlyAddsValues reports whether the entry has nothing but values for the included one of its name.
func (e Entry) OnlyAddsValues() bool {
	return e.Values+Values(e.PlanValues) != "" && e == Entry{Name: e.Name, Values: e.Values, PlanValues: e.PlanValues}
}

// A Base is a source whose files show through where a bundle has none of that name.
type Base struct {
	Source string `json:"source,omitempty" yaml:"source,omitempty"`
	Digest string `json:"digest,omitempty" yaml:"digest,omitempty"`
	// Files and Verify are as in an Entry.
	Files  string  `json:"files,omitempty" yaml:"files,omitempty"`
	Verify *Verify `json:"verify,omitempty" yaml:"verify,omitempty"`
}

// Parse reads a BOM in YAML or JSON. It reports all mistakes at once, each with file and line.
func Parse(file string, data []byte) (*BOM, error) {
	root, err := yamldoc.One(file, data)
	if err != nil {
		return nil, err
	}
	if yamldoc.Field(root, "kind") == nil && yamldoc.Field(root, "imageConfig") != nil {
		return nil, fmt.Errorf("%s is one of Tanzu's BOMs; include it in a BOM of your own, or convert it with `lcm bom import`", file)
	}
	if err := version.CheckRequired(file, root); err != nil {
		return nil, err
	}
	if err := yamldoc.CheckHeader(file, root, APIVersion, Kind); err != nil {
		return nil, err
	}
	entries := yamldoc.Field(yamldoc.Field(root, "spec"), "providers")
	if entries != nil && len(entries.Content) > label.MaxProviders {
		return nil, fmt.Errorf("%s: more providers than the limit of %d a BOM", file, label.MaxProviders)
	}
	verify, err := shortenIncludes(file, root)
	if err != nil {
		return nil, err
	}
	var parsed BOM
	if err := yamldoc.Decode(file, root, &parsed); err != nil {
		return nil, err
	}
	parsed.Spec.IncludeVerify = verify
	if err := parsed.check(file, root, entries); err != nil {
		return nil, err
	}
	return &parsed, nil
}

func (b *BOM) check(file string, root, entries *yaml.Node) error {
	var problems []error
	for _, include := range b.Spec.Include {
		if err := source.CheckSecretless(include); err != nil {
			problems = append(problems, fmt.Errorf("%s: include: %w", file, err))
		}
	}
	if err := b.Spec.checkDistribution(); err != nil {
		problems = append(problems, fmt.Errorf("%s: %w", file, err))
	}
	lines := make(map[string]int, len(b.Spec.Providers))
	for i, entry := range b.Spec.Providers {
		line := root.Line
		if entries != nil && len(entries.Content) == len(b.Spec.Providers) {
			line = entries.Content[i].Line
			problems = append(problems, yamldoc.RefuseEmpty(file, entries.Content[i], "publicKey", "verify"),
				yamldoc.RefuseEmpty(file, yamldoc.Field(entries.Content[i], "base"), "verify"))
		}
		if first, repeated := lines[entry.Name]; repeated {
			problems = append(problems, fmt.Errorf("%s:%d: duplicate provider %s, first listed on line %d", file, line, entry.Name, first))
			continue
		}
		if err := entry.check(); err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: %w", file, line, err))
		}
		lines[entry.Name] = line
	}
	return errors.Join(problems...)
}

func (e Entry) check() error {
	if err := label.Check(e.Name); err != nil || e.OnlyAddsValues() {
		return err
	}
	if _, err := label.ParseVersion(e.Version); err != nil {
		return fmt.Errorf("%s: %w", e.Name, err)
	}
	if e.Source == "" {
		return fmt.Errorf("%s: source is missing", e.Name)
	}
	places := []Base{{Source: e.Source, Digest: e.Digest}}
	if e.Base != nil {
		places = append(places, *e.Base)
	}
	for _, place := range places {
		if err := source.CheckSecretless(place.Source); err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
		if place.Digest != "" && digest.Digest(place.Digest).Validate() != nil {
			return fmt.Errorf("%s: digest %q is not sha256: and 64 hexadecimal digits", e.Name, place.Digest)
		}
	}
	return nil
}
