package yttplan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

// A TemplateSchema describes and constrains the variables of ${VAR} templates. It gives them no defaults.
// The zero value knows of none.
type TemplateSchema struct {
	source *Source
	schema schema
}

// ForTemplates reads the pass's schema. The Source may be nil.
func (s *Source) ForTemplates(ctx context.Context, runner *ytt.Runner) (TemplateSchema, error) {
	if s == nil {
		return TemplateSchema{}, nil
	}
	described, err := s.describe(ctx, runner)
	if err != nil {
		return TemplateSchema{}, err
	}
	return TemplateSchema{source: s, schema: *described}, nil
}

// Describe returns a template's variable with what the schema adds.
func (t TemplateSchema) Describe(variable values.Variable) values.Variable {
	if t.schema.properties[variable.Name] == nil {
		return variable
	}
	described := t.schema.variable(variable.Name)
	described.Description = cmp.Or(described.Description, variable.Description)
	described.Default, described.Required, described.Owner = variable.Default, variable.Required, variable.Owner
	return described
}

// IsOptional reports whether a variable may stay unset although the template has no default for it.
func (t TemplateSchema) IsOptional(name string) bool { return t.schema.notes[name].Optional }

// Judge returns the faults in the values that a template gets, which texts holds by name. The template's own defaults
// are never at fault; they are passed only because other rules may depend on them. err says why it could not judge.
func (t TemplateSchema) Judge(ctx context.Context, runner *ytt.Runner, texts map[string]values.Value) (problems []error, err error) {
	given := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		value, want := texts[name], t.schema.properties[name]
		if want == nil || isOtherShape(value, want) {
			continue
		}
		value.Key = name
		converted, err := convert(value, want)
		if err != nil && value.Source != values.Default {
			problems = append(problems, fmt.Errorf("%s: %w", t.source.Name, values.Bad(name, value.Source, err)))
		}
		if err == nil && converted != nil {
			given[name] = converted
		}
	}
	if len(given) == 0 {
		return problems, nil
	}
	job := t.source.newJob(ytt.Check)
	job.Values, err = yamldoc.Encode(given)
	if err != nil {
		return nil, err
	}
	result, err := runner.Run(ctx, job)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.source.Name, err)
	}
	for _, invalid := range result.Invalid {
		if name := variableOf(invalid); given[name] != nil && texts[name].Source != values.Default {
			bad := values.Bad(name, texts[name].Source, fmt.Errorf("%s %s", invalid.Path, invalid.Message))
			problems = append(problems, fmt.Errorf("%s: %w", t.source.Name, bad))
		}
	}
	return problems, nil
}

// isOtherShape reports whether a template gets a list or a map where the schema has free text. The bundle's ytt plans may
// take one range under the name by which its templates take several.
func isOtherShape(value values.Value, want *property) bool {
	node := values.Untyped(value.Text)
	return want.Type == "string" && want.Enum == nil && node != nil && node.Kind != yaml.ScalarNode
}
