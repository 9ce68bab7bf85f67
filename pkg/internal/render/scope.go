package render

import (
	"context"
	"errors"
	"slices"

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

func (o output) newScope(set *values.Set) scope {
	return scope{output: o, Inputs: yttplan.Inputs{Set: set}}
}

// lookup returns a template's variable.
func (s *scope) lookup(name string) (values.Value, bool) {
	if value, ok := s.Fixed[name]; ok {
		return value, true
	}
	return s.Set.Lookup(name)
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
			if given, _ := s.lookup(name); !given.Source.IsKnown() {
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
	s.addProblems(bound.Problems...)
	return bound, nil
}

// addProblems adds the problems that are new. A provider's plan, class and overlays share a schema, and so its faults.
func (s *scope) addProblems(problems ...error) {
	for _, problem := range problems {
		if problem != nil && !slices.ContainsFunc(s.problems, func(known error) bool { return known.Error() == problem.Error() }) {
			s.problems = append(s.problems, problem)
		}
	}
}

// warnOfDefaults warns of each default in use that its schema advises against.
func (s *scope) warnOfDefaults() {
	for _, variable := range values.Merge(s.variables) {
		if variable.DefaultWarning == "" {
			continue
		}
		if value, _ := s.lookup(variable.Name); value.Text == "" {
			s.notify.Warnf("%s: %s has its default, %q: %s", variable.Owner, variable.Name, variable.Default, variable.DefaultWarning)
		}
	}
}

// check reports every missing variable and bad value at once.
func (s *scope) check() error {
	return errors.Join(append([]error{s.Set.CheckNames(s.variables), s.Set.Missing(s.variables), s.Set.CheckKeys()}, s.problems...)...)
}
