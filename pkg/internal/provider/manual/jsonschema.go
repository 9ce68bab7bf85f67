package manual

import (
	"encoding/json"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

type jsonSchema struct {
	Dialect     string                `json:"$schema,omitempty"`
	Title       string                `json:"title,omitempty"`
	Description string                `json:"description,omitempty"`
	Type        string                `json:"type,omitempty"`
	Default     json.RawMessage       `json:"default,omitempty"`
	Enum        []json.RawMessage     `json:"enum,omitempty"`
	Examples    []json.RawMessage     `json:"examples,omitempty"`
	Required    []string              `json:"required,omitempty"`
	Properties  map[string]jsonSchema `json:"properties,omitempty"`
}

// JSONSchema returns a schema for files of values. It requires the variables that the default plan, or the only
// section, requires, apart from those that users pass as flags.
func (m Manual) JSONSchema() ([]byte, error) {
	root := jsonSchema{
		Dialect: "https://json-schema.org/draft/2020-12/schema", Title: "Values of " + m.Name + " " + m.Version,
		Description: m.Description, Type: "object", Properties: map[string]jsonSchema{},
	}
	for _, entry := range m.entries() {
		property := jsonSchema{Description: entry.Description}
		// A slot that no schema describes takes a number or a list as well as text.
		if entry.Type != "any" && !entry.IsUntyped {
			property.Type = entry.Type
		}
		if len(entry.defaults) == 1 {
			if literal, ok := values.Literal(entry.Type, entry.defaults[0]); ok {
				property.Default = json.RawMessage(literal)
			}
		}
		for _, allowed := range entry.Allowed {
			property.Enum = append(property.Enum, asJSON(entry.Type, allowed))
		}
		if entry.Example != "" {
			property.Examples = []json.RawMessage{asJSON(entry.Type, entry.Example)}
		}
		root.Properties[entry.Name] = property
	}
	passedAsFlags := []string{values.ClusterName, values.Namespace, values.KubernetesVersion}
	for _, section := range m.Sections {
		if len(m.Sections) > 1 && (section.Plan == "" || section.Plan != m.DefaultPlan) {
			continue
		}
		for _, variable := range section.Variables {
			if variable.Required && !slices.Contains(passedAsFlags, variable.Name) {
				root.Required = append(root.Required, variable.Name)
			}
		}
	}
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

func asJSON(kind, text string) json.RawMessage { return json.RawMessage(values.AsJSON(kind, text)) }
