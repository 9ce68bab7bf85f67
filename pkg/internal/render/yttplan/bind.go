package yttplan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

// A Pass is a Source with its values.
type Pass struct {
	*Source
	Variables []values.Variable
	// Values holds what the templates see, defaults included.
	Values map[string]any
	// Problems lists the given values that are of the wrong type or fail their validation.
	Problems []error
	// Refused names their variables.
	Refused []string

	runner *ytt.Runner
	job    ytt.Job
	set    *values.Set
	// inherits marks the variables whose value is the default of another pass.
	inherits map[string]bool
}

// Inputs are what a pass takes its values from.
type Inputs struct {
	Set *values.Set
	// Fixed holds what lcm itself has decided, such as the cluster's name. Every pass can read
	// these, whether or not it declares them.
	Fixed map[string]values.Value
	// Plan, unless it is "", is the value of CLUSTER_PLAN for a pass that declares it, whoever has chosen that plan.
	Plan string
	// Inherited holds what the variables have in this rendering, defaults included. It goes over a schema's own defaults.
	Inherited map[string]any
}

// Bind gives the pass its values, and checks them.
func (s *Source) Bind(ctx context.Context, runner *ytt.Runner, in Inputs) (*Pass, error) {
	p := &Pass{Source: s, runner: runner, set: in.Set, job: s.newJob(ytt.Render), inherits: map[string]bool{}}
	if !s.hasSchema {
		return p, p.bindUntyped(in)
	}
	described, err := s.describe(ctx, runner)
	if err != nil {
		return nil, err
	}
	given := p.convert(described, in)
	p.job.Values, err = yamldoc.Encode(given)
	if err != nil {
		return nil, err
	}
	p.Values = map[string]any{}
	maps.Copy(p.Values, described.defaults)
	maps.Copy(p.Values, given)
	return p, p.check(ctx)
}

// bindUntyped gives a pass without a schema the plan's values, and the others that it names.
func (p *Pass) bindUntyped(in Inputs) (err error) {
	p.Values = map[string]any{}
	maps.Copy(p.Values, in.Inherited)
	for name, value := range in.Fixed {
		p.Values[name] = value.Text
	}
	isOptional := p.Mentions("#@data/values", "hasattr(", "getattr(", " in data.values")
	for _, name := range p.used() {
		if _, known := p.Values[name]; known {
			continue
		}
		value, isGiven := in.Set.Lookup(name)
		if isGiven {
			p.Values[name] = Untyped(value)
		}
		if err := value.CheckUntyped(); err != nil {
			p.Refused = append(p.Refused, name)
			p.fail(values.Bad(name, value.Source, err))
		}
		variable := values.Variable{Name: name, Type: "any", Source: value.Source, Owner: p.Name, Required: !isOptional}
		p.Variables = append(p.Variables, variable)
	}
	p.job.Values, err = yamldoc.Encode(p.Values)
	return err
}

// convert returns the values that are set, in their declared types.
func (p *Pass) convert(described *schema, in Inputs) map[string]any {
	given := map[string]any{}
	for _, name := range described.names() {
		want := described.properties[name]
		variable := described.variable(name)
		variable.Owner = p.Name
		variable.Required = described.required[name] && (!p.Partial || p.reads(name))
		value, isSet := in.Fixed[name]
		if !isSet {
			value, isSet = in.Set.Lookup(name)
		}
		if name == values.Plan && in.Plan != "" {
			chosen, _ := in.Set.Given(name)
			value, isSet = values.Value{Text: in.Plan, Source: cmp.Or(chosen.Source, values.Place("the default plan"))}, true
		}
		fallback := described.defaults[name]
		if values.IsMachineCount(name) && (fallback == nil || variable.Required) {
			fallback, _ = convert(values.Value{Text: "1"}, want)
			given[name], variable.Required = fallback, false
		}
		if !variable.Required {
			variable.Default = display(fallback)
		}
		variable.Source = value.Source
		if inherited := in.Inherited[name]; inherited != nil && value.Text == "" {
			value, isSet = AsValue(inherited), true
			p.inherits[name] = !isEmpty(inherited)
			if p.inherits[name] {
				variable.Default, variable.Required = value.Text, false
			}
		}
		value.Key = name
		if isSet {
			converted, err := convert(value, want)
			if err != nil {
				p.Refused = append(p.Refused, name)
				p.fail(values.Bad(name, value.Source, err))
			} else if converted != nil {
				given[name] = converted
			}
		}
		p.Variables = append(p.Variables, variable)
	}
	p.declareFixed(described, in.Fixed, given)
	return given
}

// inheritedSource says where a value comes from that neither the user nor the pass itself gave.
var inheritedSource = values.Place("the default of the plan or of another overlay")

// AsValue returns an inherited value as text.
func AsValue(content any) values.Value {
	kind := reflect.ValueOf(content).Kind()
	return values.Value{Text: display(content), Structured: kind == reflect.Map || kind == reflect.Slice, Source: inheritedSource}
}

// declareFixed extends the schema by the fixed values that it lacks, and adds them to given.
func (p *Pass) declareFixed(described *schema, fixed map[string]values.Value, given map[string]any) {
	var extra string
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		if described.properties[name] == nil {
			extra += name + ": \"\"\n"
			given[name] = fixed[name].Text
		}
	}
	if extra != "" {
		extra = "#@data/values-schema\n#@overlay/match-child-defaults missing_ok=True\n---\n" + extra
		p.job.Files = append(slices.Clip(p.files), ytt.File{Name: "lcm-schema.yaml", Data: []byte(extra), Mark: ytt.YAMLTemplate})
	}
}

// check runs the schema's validations. An unset variable is missing only if it fails them with
// the other values in place, since a rule may have a condition.
func (p *Pass) check(ctx context.Context) error {
	job := p.job
	job.Operation = ytt.Check
	result, err := p.runner.Run(ctx, job)
	if err != nil {
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	failing := map[string]bool{}
	wrongType := p.Problems != nil
	indexes := map[string]int{}
	for i, variable := range p.Variables {
		indexes[variable.Name] = i
	}
	for _, invalid := range result.Invalid {
		name := variableOf(invalid)
		failing[name] = true
		index, isDeclared := indexes[name]
		switch {
		case isDeclared && p.inherits[name]:
			p.fail(values.Bad(name, inheritedSource, fmt.Errorf("%s %s; give it a value", invalid.Path, invalid.Message)))
		case isDeclared && p.Variables[index].Source.IsKnown():
			p.Refused = append(p.Refused, name)
			if !wrongType {
				p.fail(values.Bad(name, p.Variables[index].Source, fmt.Errorf("%s %s", invalid.Path, invalid.Message)))
			}
		case isDeclared && p.Partial && !p.reads(name):
			// The variable belongs to another pass with the same schema.
		case isDeclared && isEmpty(p.Values[name]):
			p.Variables[index].Required, p.Variables[index].Default = true, ""
		case isDeclared:
			p.fail(&values.BadError{Variable: name, Err: fmt.Errorf("%s %s", invalid.Path, invalid.Message)})
		default:
			p.fail(fmt.Errorf("%s %s", cmp.Or(invalid.Path, "the values"), invalid.Message))
		}
	}
	for i, variable := range p.Variables {
		if !variable.Source.IsKnown() && !failing[variable.Name] {
			p.Variables[i].Required = false
		}
	}
	return nil
}

func (p *Pass) fail(problem error) {
	p.Problems = append(p.Problems, fmt.Errorf("%s: %w", p.Name, problem))
}

// display writes a default for a listing.
func display(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	data, _ := json.Marshal(value) // it came from JSON
	return string(data)
}
