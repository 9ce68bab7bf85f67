// Package bundle reads provider.yaml, the metadata of a bundle. A bundle itself is any fs.FS.
package bundle

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/version"
)

// The name and header of provider.yaml.
const (
	ProviderFile = "provider.yaml"
	APIVersion   = "lcm/v1"
	Kind         = "Provider"
)

// Provider is provider.yaml.
type Provider struct {
	APIVersion string       `json:"apiVersion" yaml:"apiVersion"`
	Kind       string       `json:"kind" yaml:"kind"`
	Metadata   bom.Metadata `json:"metadata" yaml:"metadata"`
	Spec       Spec         `json:"spec" yaml:"spec"`
}

// Spec describes a bundle. Every field is optional.
type Spec struct {
	Version     string `json:"version,omitempty" yaml:"version,omitempty"`
	Description string `json:"description,omitempty" yaml:"description,omitempty"`
	// Source is the address of the source code, License an SPDX expression, and Homepage that of the provider's manual.
	Source   string `json:"source,omitempty" yaml:"source,omitempty"`
	License  string `json:"license,omitempty" yaml:"license,omitempty"`
	Homepage string `json:"homepage,omitempty" yaml:"homepage,omitempty"`
	// Plans describes the plans, by their names.
	Plans map[string]Plan `json:"plans,omitempty" yaml:"plans,omitempty"`
	// Base is a source whose files show through where the bundle has none of that name.
	Base *bom.Base `json:"base,omitempty" yaml:"base,omitempty"`
	// Components names the components file, where the bundle has several.
	Components  string `json:"components,omitempty" yaml:"components,omitempty"`
	DefaultPlan string `json:"defaultPlan,omitempty" yaml:"defaultPlan,omitempty"`
	// Requires maps names of providers, and lcm, to ranges of versions, such as ">=1.11".
	Requires map[string]string `json:"requires,omitempty" yaml:"requires,omitempty"`
	// Prerequisites names entries of the BOM that are installed with this provider, and before it.
	Prerequisites []string `json:"prerequisites,omitempty" yaml:"prerequisites,omitempty"`
	// AppliesTo limits an overlay bundle to these providers.
	AppliesTo []string `json:"appliesTo,omitempty" yaml:"appliesTo,omitempty"`
	// ActivatedBy lists variables. The bundle's overlays run only when one of them is set.
	ActivatedBy []string `json:"activatedBy,omitempty" yaml:"activatedBy,omitempty"`
	// Sets lists, by variable, the fields of a kubeadm config that the bundle's overlays set for it, such as ntp.
	Sets map[string][]string `json:"sets,omitempty" yaml:"sets,omitempty"`
	// Adapters lists, by a Starlark file in adapters/, the kinds in whose fields that file writes the settings of a node.
	Adapters map[string][]string `json:"adapters,omitempty" yaml:"adapters,omitempty"`
	// Roles gives a kind its role in the contract where its name or use would mislead: InfraCluster,
	// InfraMachine, InfraMachinePool, BootstrapConfig, ControlPlane or None.
	Roles map[string]string `json:"roles,omitempty" yaml:"roles,omitempty"`
	// Kinds says, by kind, what the provider does with its objects beyond the contract.
	Kinds map[string]Traits `json:"kinds,omitempty" yaml:"kinds,omitempty"`
	// Waivers lists the rules of `lcm bundle check` whose findings do not count.
	Waivers []Waiver `json:"waivers,omitempty" yaml:"waivers,omitempty"`
}

// A Plan is what a bundle says of one of its plans.
type Plan struct {
	Description string `json:"description" yaml:"description"`
}

// Traits are what a provider does with the objects of one kind.
type Traits struct {
	// GeneratedFields lists the paths, such as spec.sshPublicKey, at which a webhook fills in an empty text.
	GeneratedFields []string `json:"generatedFields,omitempty" yaml:"generatedFields,omitempty"`
	// DerivedSecrets lists suffixes. For each template the provider makes a Secret with the template's name and that suffix.
	DerivedSecrets []string `json:"derivedSecrets,omitempty" yaml:"derivedSecrets,omitempty"`
	// CloudConfig says what the machines of this kind cannot take.
	CloudConfig *CloudConfig `json:"cloudConfig,omitempty" yaml:"cloudConfig,omitempty"`
}

// CloudConfig names the fields of a kubeadm config, such as ntp, that a provider cannot carry out from cloud-config.
type CloudConfig struct {
	// Refuses lists the fields with which a machine does not boot.
	Refuses []string `json:"refuses,omitempty" yaml:"refuses,omitempty"`
	// Ignores lists the fields that have no effect.
	Ignores []string `json:"ignores,omitempty" yaml:"ignores,omitempty"`
	// MaxBytes, unless it is 0, is the most bootstrap data that the cloud takes.
	MaxBytes int `json:"maxBytes,omitempty" yaml:"maxBytes,omitempty"`
	// Unless is a path. None of this holds for an object that has a value there.
	Unless string `json:"unless,omitempty" yaml:"unless,omitempty"`
}

// cloudConfigFields are the fields of a kubeadm config that the bootstrap controller turns into cloud-config.
var cloudConfigFields = []string{
	"bootCommands", "diskSetup", "files", "mounts", "ntp", "postKubeadmCommands", "preKubeadmCommands", "users",
}

func checkCloudConfigFields(fields []string) error {
	for _, field := range fields {
		if !slices.Contains(cloudConfigFields, field) {
			return fmt.Errorf("%q is none of %s", field, strings.Join(cloudConfigFields, ", "))
		}
	}
	return nil
}

func isSpecPath(path string) bool {
	return strings.HasPrefix(path, "spec.") && path != "spec." && !strings.ContainsAny(path, "[]* ")
}

func (t Traits) check() error {
	for _, path := range t.GeneratedFields {
		if !isSpecPath(path) {
			return fmt.Errorf("generatedFields: %q is not a path such as spec.sshPublicKey", path)
		}
	}
	for _, suffix := range t.DerivedSecrets {
		if !strings.HasPrefix(suffix, "-") {
			return fmt.Errorf("derivedSecrets: %q is not a suffix such as -config", suffix)
		}
	}
	if t.CloudConfig == nil {
		return nil
	}
	if t.CloudConfig.MaxBytes < 0 {
		return errors.New("cloudConfig.maxBytes cannot be negative")
	}
	if unless := t.CloudConfig.Unless; unless != "" && !isSpecPath(unless) {
		return fmt.Errorf("cloudConfig.unless: %q is not a path such as spec.backend.simulated", unless)
	}
	if err := checkCloudConfigFields(slices.Concat(t.CloudConfig.Refuses, t.CloudConfig.Ignores)); err != nil {
		return fmt.Errorf("cloudConfig: %w", err)
	}
	return nil
}

// A Waiver sets one rule aside.
type Waiver struct {
	Rule   string `json:"rule" yaml:"rule"`
	Reason string `json:"reason" yaml:"reason"`
	// Object limits the waiver to findings whose object or place holds this text.
	Object string `json:"object,omitempty" yaml:"object,omitempty"`
}

// ParseProvider reads provider.yaml; file is its name in messages.
func ParseProvider(file string, data []byte) (*Provider, error) {
	root, err := yamldoc.One(file, data)
	if err != nil {
		return nil, err
	}
	if err := version.CheckRequired(file, root); err != nil {
		return nil, err
	}
	if err := yamldoc.RefuseEmpty(file, yamldoc.Field(yamldoc.Field(root, "spec"), "base"), "verify"); err != nil {
		return nil, err
	}
	if err := yamldoc.CheckHeader(file, root, APIVersion, Kind); err != nil {
		return nil, err
	}
	var parsed Provider
	if err := yamldoc.Decode(file, root, &parsed); err != nil {
		return nil, err
	}
	if err := parsed.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return &parsed, nil
}

func (p *Provider) check() error {
	var problems []error
	if p.Metadata.Name != "" {
		problems = append(problems, label.Check(p.Metadata.Name))
	}
	if p.Spec.Version != "" {
		_, err := label.ParseVersion(p.Spec.Version)
		problems = append(problems, err)
	}
	if base := p.Spec.Base; base != nil {
		problems = append(problems, source.CheckSecretless(base.Source))
		if base.Source == "" {
			problems = append(problems, errors.New("base.source is missing"))
		}
		if base.Digest != "" && digest.Digest(base.Digest).Validate() != nil {
			problems = append(problems, fmt.Errorf("base.digest %q is not sha256: and 64 hexadecimal digits", base.Digest))
		}
	}
	for _, address := range []string{p.Spec.Source, p.Spec.Homepage} {
		if address != "" && !source.IsRelease(address) {
			problems = append(problems, errors.New("source and homepage must be addresses that start with https://"))
		}
		problems = append(problems, source.CheckSecretless(address))
	}
	roles := []string{"InfraCluster", "InfraMachine", "InfraMachinePool", "BootstrapConfig", "ControlPlane", "None"}
	for _, kind := range slices.Sorted(maps.Keys(p.Spec.Roles)) {
		if role := p.Spec.Roles[kind]; !slices.Contains(roles, role) {
			problems = append(problems, fmt.Errorf("roles.%s: %q is none of %s", kind, role, strings.Join(roles, ", ")))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(p.Spec.Kinds)) {
		if err := p.Spec.Kinds[kind].check(); err != nil {
			problems = append(problems, fmt.Errorf("kinds.%s.%w", kind, err))
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(p.Spec.Sets)) {
		if err := checkCloudConfigFields(p.Spec.Sets[variable]); err != nil {
			problems = append(problems, fmt.Errorf("sets.%s: %w", variable, err))
		}
	}
	problems = append(problems, checkAdapters(p.Spec.Adapters))
	for i, waiver := range p.Spec.Waivers {
		if waiver.Rule == "" || strings.TrimSpace(waiver.Reason) == "" {
			problems = append(problems, fmt.Errorf("waivers[%d] needs both a rule and a reason", i))
		}
	}
	for _, name := range p.Spec.Prerequisites {
		if err := label.Check(name); err != nil {
			problems = append(problems, fmt.Errorf("prerequisites: %w", err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Spec.Requires)) {
		versions := p.Spec.Requires[name]
		if err := label.Check(name); err != nil && !strings.EqualFold(name, version.Name) {
			problems = append(problems, fmt.Errorf("requires: %w", err))
		}
		if _, err := semver.NewConstraint(versions); err != nil {
			problems = append(problems, fmt.Errorf("requires.%s: %q is not a range of versions such as \">=1.11\"", name, versions))
		}
	}
	return errors.Join(problems...)
}
