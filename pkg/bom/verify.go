package bom

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// Verify says who must have signed something. Any one key or identity will do.
type Verify struct {
	// Keys are paths or PEM text, each with one or more public keys.
	Keys       []string   `json:"keys,omitempty" yaml:"keys,omitempty"`
	Identities []Identity `json:"identities,omitempty" yaml:"identities,omitempty"`
}

// An Identity is a signer without a key, as Sigstore's certificates name one.
type Identity struct {
	// Issuer is the exact address of the OpenID provider.
	Issuer string `json:"issuer" yaml:"issuer"`
	// Subject is a regular expression that must match the whole of the signer's name.
	Subject string `json:"subject" yaml:"subject"`
}

// Validate refuses a Verify that names no signer, or an incomplete one.
func (v Verify) Validate() error {
	if len(v.Keys)+len(v.Identities) == 0 || slices.Contains(v.Keys, "") {
		return errors.New("verify is empty, or has an empty key; give keys or identities, or remove the field")
	}
	for _, identity := range v.Identities {
		if identity.Issuer == "" || identity.Subject == "" {
			return errors.New("verify: an identity needs both an issuer and a subject")
		}
		if _, err := regexp.Compile(identity.Subject); err != nil {
			return fmt.Errorf("verify: subject: %w", err)
		}
	}
	return nil
}

// UnmarshalYAML validates what it reads.
func (v *Verify) UnmarshalYAML(node *yaml.Node) error {
	type plain Verify
	if err := node.Decode((*plain)(v)); err != nil {
		return err
	}
	if err := v.Validate(); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

// A signedInclude is the long form of an include.
type signedInclude struct {
	Source string  `json:"source" yaml:"source"`
	Verify *Verify `json:"verify" yaml:"verify"`
}

// shortenIncludes puts the source of each include in the place of its long form, and returns who must have signed it.
func shortenIncludes(file string, root *yaml.Node) (verify map[string]*Verify, err error) {
	list := yamldoc.Field(yamldoc.Field(root, "spec"), "include")
	if list == nil || list.Kind != yaml.SequenceNode {
		return nil, nil
	}
	for i, item := range list.Content {
		if item.Kind != yaml.MappingNode {
			continue
		}
		var include signedInclude
		if err := errors.Join(yamldoc.Decode(file, item, &include), yamldoc.RefuseEmpty(file, item, "verify")); err != nil {
			return nil, err
		}
		if include.Source == "" {
			return nil, fmt.Errorf("%s:%d: the include has no source", file, item.Line)
		}
		if verify == nil {
			verify = map[string]*Verify{}
		}
		if include.Verify != nil {
			verify[include.Source] = include.Verify
		}
		list.Content[i] = yamldoc.Field(item, "source")
	}
	return verify, nil
}

type plainSpec Spec

// MarshalYAML writes an include that must be signed in its long form.
func (s Spec) MarshalYAML() (any, error) {
	var node yaml.Node
	err := node.Encode(plainSpec(s))
	for i, source := range s.Include {
		if verify := s.IncludeVerify[source]; verify != nil && err == nil {
			err = yamldoc.Field(&node, "include").Content[i].Encode(signedInclude{Source: source, Verify: verify})
		}
	}
	return &node, err
}

// MarshalJSON does as MarshalYAML does.
func (s Spec) MarshalJSON() ([]byte, error) {
	var includes []any
	for _, source := range s.Include {
		includes = append(includes, source)
		if verify := s.IncludeVerify[source]; verify != nil {
			includes[len(includes)-1] = signedInclude{Source: source, Verify: verify}
		}
	}
	return json.Marshal(struct {
		Include []any `json:"include,omitempty"`
		plainSpec
	}{includes, plainSpec(s)})
}
