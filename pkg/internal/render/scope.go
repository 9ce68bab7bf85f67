package render

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
)

// The values that lcm gives to every pass of a cluster, beside its name and namespace.
const (
	providerName    = "LCM_PROVIDER_NAME"
	providerVersion = "LCM_PROVIDER_VERSION"
)

// A scope gathers the variables of one rendering, and the faults in their values.
type scope struct {
	output
	yttplan.Inputs
	variables []values.Variable
	problems  []error
}

// lookup returns a template's variable.
func (s *scope) lookup(name string) (values.Value, bool) {
	if value, ok := s.Fixed[name]; ok {
		return value, true
	}
	return s.Set.Lookup(name)
}

// declare adds a template's variables, and returns the lookup to render it with.
func (s *scope) declare(owner string, template *envsubst.Template) envsubst.Lookup {
	return s.declareFrom(s.lookup, owner, template)
}

func (s *scope) declareFrom(lookup envsubst.Lookup, owner string, template *envsubst.Template) envsubst.Lookup {
	found := map[string]values.Value{}
	for _, declared := range template.Variables() {
		variable := values.Variable{
			Name: declared.Name, Type: "string", Default: declared.Default, Required: declared.Required,
			Description: declared.Hint, Owner: owner,
		}
		value, isSet := lookup(declared.Name)
		if declared.Name == values.ControlPlaneCount || declared.Name == values.WorkerCount {
			variable.Type = "integer"
			if !isSet && (declared.Required || values.IsInteger(declared.Default)) {
				variable.Default, variable.Required = cmp.Or(declared.Default, "1"), false
				value, isSet = values.Value{Text: variable.Default}, true
			}
		}
		variable.Source = value.Source
		s.variables = append(s.variables, variable)
		if isSet {
			found[declared.Name] = value
		}
	}
	declared := func(name string) (values.Value, bool) {
		value, isSet := found[name]
		return value, isSet
	}
	for _, variable := range template.Variables() {
		if text, has := variable.Text(declared); has {
			s.inherit(variable.Name, yttplan.Untyped(values.Value{Text: text}))
		}
	}
	return declared
}

// declareClass is declare for a class, which gets the plan's defaults where its own differ.
func (s *scope) declareClass(owner string, template *envsubst.Template) envsubst.Lookup {
	own := map[string]envsubst.Variable{}
	for _, variable := range template.Variables() {
		own[variable.Name] = variable
	}
	return s.declareFrom(func(name string) (values.Value, bool) {
		value, isSet := s.lookup(name)
		text, _ := own[name].Text(s.lookup)
		if inherited := s.Inherited[name]; !isSet && inherited != nil && inherited != "" && !reflect.DeepEqual(inherited, yttplan.Untyped(values.Value{Text: text})) {
			value = yttplan.AsValue(inherited)
			value.Source, isSet = values.Default, true
		}
		return value, isSet
	}, owner, template)
}

// inherit gives a variable its value for all later passes, unless it has one.
func (s *scope) inherit(name string, value any) {
	if s.Inherited == nil {
		s.Inherited = map[string]any{}
	}
	if s.Inherited[name] == nil {
		s.Inherited[name] = value
	}
}

// inheritDefaults gives each variable that no earlier pass declares the default of the first overlay that has one.
func (s *scope) inheritDefaults(ctx context.Context, sources []*yttplan.Source) error {
	for _, source := range sources {
		defaults, err := source.Defaults(ctx, s.runner)
		if err != nil {
			return err
		}
		for name, value := range defaults {
			if given, _ := s.lookup(name); given.Source == "" {
				s.inherit(name, value)
			}
		}
	}
	return nil
}

// bind gives a pass its values, and adds its variables.
func (s *scope) bind(ctx context.Context, source *yttplan.Source) (*yttplan.Pass, error) {
	bound, err := source.Bind(ctx, s.runner, s.Inputs)
	if err != nil {
		return nil, err
	}
	s.variables = append(s.variables, bound.Variables...)
	// A provider's plan and overlays share a schema, and so its faults.
	isRepeat := func(err error) bool { return err != nil && err.Error() == bound.Problems.Error() }
	if bound.Problems != nil && !slices.ContainsFunc(s.problems, isRepeat) {
		s.problems = append(s.problems, bound.Problems)
	}
	return bound, nil
}

// check reports every missing variable and bad value at once.
func (s *scope) check() error {
	return errors.Join(append([]error{s.Set.Missing(s.variables), s.Set.CheckKeys()}, s.problems...)...)
}
