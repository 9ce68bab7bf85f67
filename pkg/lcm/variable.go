package lcm

import (
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A Variable is a name that a plan, an overlay or a provider's components read.
type Variable struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Required    bool   `json:"required"`
	Default     string `json:"default"`
	Description string `json:"description"`
	// Source says where the current value comes from: a flag, FILE:LINE, "environment" or "default".
	// It is empty for a required variable that nothing sets.
	Source string `json:"source"`
	// DeclaredBy names the provider or overlay.
	DeclaredBy string `json:"declaredBy"`
	// Feature marks a variable that is not the provider's, but an overlay bundle's or lcm's own.
	Feature bool `json:"feature,omitempty"`
	// Allowed lists, with commas, the values to which the schema limits it.
	Allowed string `json:"allowed,omitempty"`
	Example string `json:"example,omitempty"`
	// DefaultWarning says why the default should not be kept.
	DefaultWarning string `json:"defaultWarning,omitempty"`
	// Deprecated says why it should not be set any more, and RenamedFrom lists its earlier names, with commas.
	Deprecated  string `json:"deprecated,omitempty"`
	RenamedFrom string `json:"renamedFrom,omitempty"`
}

func publicVariable(v values.Variable) Variable {
	if !v.Source.IsKnown() && !v.Required {
		v.Source = values.Default
	}
	return Variable{
		Name: v.Name, Type: v.Type, Required: v.Required, Default: v.Default, Description: v.Description,
		Source: v.Source.String(), DeclaredBy: v.Owner, Feature: v.Owner == values.OwnerLCM || label.TypeOf(v.Owner) == label.Overlay,
		Allowed: values.ListAllowed(v.Allowed), Example: v.Example, DefaultWarning: v.DefaultWarning,
		Deprecated: v.Deprecated, RenamedFrom: strings.Join(v.RenamedFrom, ","),
	}
}
