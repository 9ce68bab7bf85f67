package yttplan

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

// A property is a data value's type, as ytt exports it in OpenAPI.
type property struct {
	Type        string               `json:"type"`
	Nullable    bool                 `json:"nullable"`
	Description string               `json:"description"`
	Items       *property            `json:"items"`
	Properties  map[string]*property `json:"properties"`
	Example     any                  `json:"example"`
	Enum        []any                `json:"enum"`
}

type schema struct {
	properties map[string]*property
	// defaults are the schema's, as the pass's own #@data/values documents leave them.
	defaults map[string]any
	// required holds the variables whose default is empty and fails its validation.
	required map[string]bool
	notes    map[string]ytt.Note
}

// variable returns what the schema says of a name that it declares.
func (s *schema) variable(name string) values.Variable {
	declared := s.properties[name]
	variable := values.Variable{
		Name: name, Type: cmp.Or(declared.Type, "any"), Description: declared.Description, Example: display(declared.Example),
		DefaultWarning: s.notes[name].DefaultWarning, Deprecated: s.notes[name].Deprecated, RenamedFrom: s.notes[name].RenamedFrom,
	}
	for _, allowed := range declared.Enum {
		variable.Allowed = append(variable.Allowed, display(allowed))
	}
	return variable
}

func (s *schema) names() []string { return slices.Sorted(maps.Keys(s.properties)) }

// Declares reports whether the pass's schema has a variable.
func (s *Source) Declares(ctx context.Context, runner *ytt.Runner, name string) (bool, error) {
	if !s.hasSchema {
		return false, nil
	}
	described, err := s.describe(ctx, runner)
	return err == nil && described.properties[name] != nil, err
}

// Renamed returns the schema's variables that had other names. The Source may be nil.
func (s *Source) Renamed(ctx context.Context, runner *ytt.Runner) (renamed []values.Variable, _ error) {
	renames := func(file ytt.File) bool { return bytes.Contains(file.Data, []byte("@lcm/renamed-from")) }
	if s == nil || !slices.ContainsFunc(s.files, renames) {
		return nil, nil
	}
	described, err := s.describe(ctx, runner)
	if err != nil {
		return nil, err
	}
	for _, name := range described.names() {
		if variable := described.variable(name); len(variable.RenamedFrom) > 0 {
			variable.Owner = s.Name
			renamed = append(renamed, variable)
		}
	}
	return renamed, nil
}

// Defaults returns those of the schema's defaults that are not empty or false.
func (s *Source) Defaults(ctx context.Context, runner *ytt.Runner) (map[string]any, error) {
	if !s.hasSchema {
		return nil, nil
	}
	described, err := s.describe(ctx, runner)
	if err != nil {
		return nil, err
	}
	defaults := maps.Clone(described.defaults)
	maps.DeleteFunc(defaults, func(_ string, value any) bool { return IsOff(value) })
	return defaults, nil
}

// IsOff reports whether a default asks for nothing.
func IsOff(value any) bool { return value == false || isEmpty(value) }

// IsFalse reports whether a value is what a boolean variable reads as false.
func IsFalse(value values.Value) bool {
	converted, err := convert(value, &property{Type: "boolean"})
	return err == nil && converted == false
}

// describe asks ytt for the schema, once.
func (s *Source) describe(ctx context.Context, runner *ytt.Runner) (*schema, error) {
	s.once.Do(func() {
		s.schema, s.err = s.inspect(ctx, runner)
		if s.err != nil {
			s.err = fmt.Errorf("%s: %w", s.Name, s.err)
		}
	})
	return s.schema, s.err
}

func (s *Source) inspect(ctx context.Context, runner *ytt.Runner) (*schema, error) {
	result, err := runner.Run(ctx, s.newJob(ytt.Describe))
	if err != nil {
		return nil, err
	}
	var exported struct {
		Components struct {
			Schemas struct {
				DataValues property `json:"dataValues"`
			} `json:"schemas"`
		} `json:"components"`
	}
	if err := kjson.Unmarshal(result.Schema, &exported); err != nil {
		return nil, err
	}
	described := &schema{properties: exported.Components.Schemas.DataValues.Properties, required: map[string]bool{}, notes: result.Notes}
	if err := kjson.Unmarshal(result.Values, &described.defaults); err != nil {
		return nil, fmt.Errorf("the schema must be a map of variables: %w", err)
	}
	for _, invalid := range result.Invalid {
		name := variableOf(invalid)
		described.required[name] = isEmpty(described.defaults[name])
	}
	return described, nil
}

func variableOf(invalid ytt.Invalid) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(invalid.Path, "[", "."), ".")
	return name
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(field any) bool { return !isEmpty(field) })
	}
	return value == nil || value == "" || value == int64(0)
}

// Lint finds, without running a template, syntax errors and values that the schema does not declare.
// Those in implicit need no declaration.
func (s *Source) Lint(ctx context.Context, runner *ytt.Runner, implicit ...string) error {
	if _, err := runner.Run(ctx, s.newJob(ytt.Parse)); err != nil || !s.hasSchema {
		return err
	}
	described, err := s.describe(ctx, runner)
	if err != nil {
		return err
	}
	for _, name := range s.used() {
		if described.properties[name] == nil && !slices.Contains(implicit, name) && !s.Mentions("hasattr(", "getattr(") {
			return fmt.Errorf("data.values.%s is not in the schema%s", name, message.DidYouMean(name, described.names()))
		}
	}
	return nil
}
