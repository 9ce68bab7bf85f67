package render

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A template is a file with ${VAR} slots, with what its bundle's schema says of them.
type template struct {
	*envsubst.Template
	bundle *resolve.Bundle
	schema yttplan.TemplateSchema
}

// A boundTemplate is a template with the values that are set.
type boundTemplate struct {
	*template
	values map[string]values.Value
}

func (t boundTemplate) lookup(name string) (values.Value, bool) {
	value, isSet := t.values[name]
	return value, isSet
}

// render returns the template's objects, without the fields that an optional variable leaves empty.
func (t boundTemplate) render(find kinds.Finder, notifier *message.Notifier) ([]*manifest.Object, error) {
	objects, err := t.Render(envsubst.Inputs{Lookup: t.lookup, Find: find, Notify: notifier, IsOptional: t.schema.IsOptional})
	for _, object := range objects {
		// From the end, since an item's removal moves those after it.
		for _, slot := range slices.Backward(object.Slots) {
			if len(slot.Variables) != 1 || !t.schema.IsOptional(slot.Variables[0]) {
				continue
			}
			if content := slot.Path.In(object.Object); content == nil || content == "" {
				removeField(object, slot.Path)
			}
		}
	}
	return objects, err
}

// removeField also removes a list that has lost its only item.
func removeField(object *manifest.Object, path manifest.Path) {
	if items, isList := path[:len(path)-1].In(object.Object).([]any); isList && len(items) == 1 {
		path = path[:len(path)-1]
	}
	path.Delete(object.Object)
}

// declare adds a template's variables, and gives it its values.
func (s *scope) declare(t *template) boundTemplate { return s.declareFrom(s.lookup, t) }

func (s *scope) declareFrom(lookup envsubst.Lookup, t *template) boundTemplate {
	bound, declarations := boundTemplate{template: t, values: map[string]values.Value{}}, t.Variables()
	for _, declared := range declarations {
		variable := t.schema.Describe(values.Variable{
			Name: declared.Name, Type: "string", IsUntyped: true, Default: declared.Default, Required: declared.Required,
			Description: declared.Hint, Owner: t.bundle.Name,
		})
		value, isSet := lookup(declared.Name)
		switch {
		case values.IsMachineCount(declared.Name):
			variable.Type, variable.IsUntyped = "integer", false
			if !isSet && (declared.Required || values.IsInteger(declared.Default)) {
				variable.Default, variable.Required = cmp.Or(declared.Default, "1"), false
				value, isSet = values.Value{Text: variable.Default}, true
			}
		case t.schema.IsOptional(declared.Name):
			variable.Required, isSet = false, true
		case value.Source == values.Default && declared.Name == values.Namespace:
			variable.Default, variable.Required = value.Text, false
		}
		variable.Source = value.Source
		s.variables = append(s.variables, variable)
		if isSet {
			bound.values[declared.Name] = value
		}
	}
	for _, declared := range declarations {
		if text, has := declared.Text(bound.lookup); has {
			s.inherit(declared.Name, yttplan.Untyped(values.Value{Text: text}))
		}
	}
	return bound
}

// declareClass is declare for a class, which gets the plan's defaults where its own differ.
func (s *scope) declareClass(t *template) boundTemplate {
	own := map[string]envsubst.Variable{}
	for _, variable := range t.Variables() {
		own[variable.Name] = variable
	}
	return s.declareFrom(func(name string) (values.Value, bool) {
		value, isSet := s.lookup(name)
		inherited := s.Inherited[name]
		if isSet || inherited == nil || inherited == "" {
			return value, isSet
		}
		if text, _ := own[name].Text(s.lookup); !reflect.DeepEqual(inherited, yttplan.Untyped(values.Value{Text: text})) {
			value = yttplan.AsValue(inherited)
			value.Source, isSet = values.Default, true
		}
		return value, isSet
	}, t)
}

// judge has the bundle's schema judge the values that a template is given.
func (s *scope) judge(ctx context.Context, t boundTemplate) error {
	texts := map[string]values.Value{}
	for _, declared := range t.Variables() {
		value := t.values[declared.Name]
		text, _ := declared.Text(t.lookup)
		switch isGiven := value.Source.IsKnown() && value.Text == text; {
		case text == "" && (!declared.Required || t.schema.IsOptional(declared.Name)):
			// A variable that may be empty has nothing to judge.
		case isGiven:
			texts[declared.Name] = value
		case text != "":
			texts[declared.Name] = values.Value{Text: text, Source: values.Default}
		}
	}
	problems, err := t.schema.Judge(ctx, s.runner, texts)
	s.addProblems(problems...)
	return err
}
