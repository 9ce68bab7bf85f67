// Package label reads provider names, which are clusterctl's labels: a type prefix and a short name.
package label

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// The providers that lcm knows by name.
const (
	CoreName            = "cluster-api"
	CertManagerName     = "cert-manager"
	KubeadmBootstrap    = "bootstrap-kubeadm"
	KubeadmControlPlane = "control-plane-kubeadm"
)

// MaxProviders is the limit of providers in a BOM, with those that it includes.
const MaxProviders = 10_000

// A Type is what a provider does. It is also the prefix of its name and of its components file.
type Type string

// ComponentsFile returns the name that clusterctl expects of the components of such a provider.
func (t Type) ComponentsFile() string { return string(t) + "-components.yaml" }

// The provider types.
const (
	CertManager      Type = "cert-manager"
	Core             Type = "core"
	Bootstrap        Type = "bootstrap"
	ControlPlane     Type = "control-plane"
	Infrastructure   Type = "infrastructure"
	IPAM             Type = "ipam"
	RuntimeExtension Type = "runtime-extension"
	Addon            Type = "addon"
	Overlay          Type = "overlay"
)

// Types lists the types in the order of installation.
var Types = []Type{CertManager, Core, Bootstrap, ControlPlane, Infrastructure, IPAM, RuntimeExtension, Addon, Overlay}

var shortName = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`)

// Split returns a name's type and short name. The type is "" for a name without a known prefix.
func Split(name string) (Type, string) {
	switch name {
	case CoreName:
		return Core, name
	case CertManagerName:
		return CertManager, name
	}
	// The first two types have one provider each, and are no prefixes.
	for _, kind := range Types[2:] {
		if rest, ok := strings.CutPrefix(name, string(kind)); ok && strings.HasPrefix(rest, "-") {
			return kind, rest[1:]
		}
	}
	return "", name
}

// TypeOf returns a name's type.
func TypeOf(name string) Type {
	kind, _ := Split(name)
	return kind
}

// Compare orders names for installation: by type, then by name.
func Compare(a, b string) int {
	return cmp.Or(slices.Index(Types, TypeOf(a))-slices.Index(Types, TypeOf(b)), cmp.Compare(a, b))
}

// Short returns a name without its type.
func Short(name string) string {
	_, short := Split(name)
	return short
}

// An UnknownError says that a name fits none of the providers on offer.
type UnknownError struct {
	Name    string
	Offered []string
	text    string
}

func (e *UnknownError) Error() string { return e.text }

// Choose returns the full name, among names, that the user means by a full or short name in any letter case.
// unknown gives the message for a name that fits none.
func Choose(name string, names []string, unknown func() string) (string, error) {
	var matches, spellings []string
	for _, full := range names {
		if strings.EqualFold(name, full) {
			return full, nil
		}
		if strings.EqualFold(name, Short(full)) || full == CoreName && strings.EqualFold(name, string(Core)) {
			matches = append(matches, full)
		}
		spellings = append(spellings, full, Short(full))
	}
	switch len(matches) {
	case 0:
		return "", &UnknownError{Name: name, Offered: names, text: unknown() + message.DidYouMean(name, spellings)}
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("%q is ambiguous: name one of %s", name, message.List(matches))
}

// Check reports why name is not a provider's name.
func Check(name string) error {
	kind, short := Split(name)
	if kind == "" {
		return fmt.Errorf("name %q has no provider type: use cluster-api, cert-manager, or one of the prefixes "+
			"infrastructure-, bootstrap-, control-plane-, ipam-, addon-, runtime-extension- and overlay-", name)
	}
	if !shortName.MatchString(short) || len(name) > 63 {
		return fmt.Errorf("name %q must be at most 63 lower-case letters, digits and hyphens, and end in a letter or digit", name)
	}
	return nil
}

// Kind returns the type as clusterctl's inventory and the operator spell it.
func (t Type) Kind() string {
	return map[Type]string{
		Core: "Core", Bootstrap: "Bootstrap", ControlPlane: "ControlPlane", Infrastructure: "Infrastructure",
		IPAM: "IPAM", RuntimeExtension: "RuntimeExtension", Addon: "Addon",
	}[t] + "Provider"
}
