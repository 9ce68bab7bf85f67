package validate

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

var (
	celString  = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`)
	celOldSelf = regexp.MustCompile(`(^|[^\w.])oldSelf\b`)
)

// compiled holds the validators of one version of a kind.
type compiled struct {
	structural *structural.Structural
	validator  validation.SchemaValidator
	// programs holds a CEL validator for each set of places with rules that an object has reached.
	programs syncx.Memo[string, *program]
}

type program struct {
	schema    *structural.Structural
	validator *cel.Validator
}

func compile(version *kinds.Version) (*compiled, error) {
	schema, err := version.Schema()
	if err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(version.Props())
	return &compiled{structural: schema, validator: validator}, err
}

// rules runs the CEL rules. Compiling is their cost, so only those that the server would evaluate on
// this object are compiled: the ones on fields that it has, and not the ones that judge an update.
// The server skips all rules for an object that fails its schema; here they run, and only their
// failures to evaluate are dropped.
func (s *compiled) rules(ctx context.Context, content map[string]any, failsSchema bool) field.ErrorList {
	reached := map[string]bool{}
	markReached(s.structural, content, "", reached)
	if len(reached) == 0 {
		return nil
	}
	compiledRules, _ := s.programs.Get(strings.Join(slices.Sorted(maps.Keys(reached)), " "), func() (*program, error) {
		schema := keepRules(*s.structural, "", reached)
		return &program{schema: &schema, validator: cel.NewValidator(&schema, true, celconfig.PerCallLimit)}, nil
	})
	errs, _ := compiledRules.validator.Validate(ctx, nil, compiledRules.schema, content, nil, celconfig.RuntimeCELCostBudget)
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		return failsSchema && (strings.Contains(err.Detail, "evaluating rule") ||
			strings.Contains(err.Detail, "call arguments did not match"))
	})
}

// onCreate reports whether a rule runs when an object is created: it reads no oldSelf, or takes that as optional.
func onCreate(rule apiextensionsv1.ValidationRule) bool {
	return rule.OptionalOldSelf != nil && *rule.OptionalOldSelf || !strings.Contains(rule.Rule, "oldSelf") ||
		!celOldSelf.MatchString(celString.ReplaceAllString(rule.Rule, ""))
}

// markReached notes the places in the schema that have both a rule and a value.
func markReached(schema *structural.Structural, value any, at string, reached map[string]bool) {
	if schema == nil || value == nil {
		return
	}
	if slices.ContainsFunc(schema.XValidations, onCreate) || schema.ValueValidation != nil && len(schema.ValueValidation.AllOf) > 0 {
		reached[at] = true
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if property, ok := schema.Properties[key]; ok {
				markReached(&property, child, at+"/"+key, reached)
			} else if schema.AdditionalProperties != nil {
				markReached(schema.AdditionalProperties.Structural, child, at+"/*", reached)
			}
		}
	case []any:
		for _, item := range value {
			markReached(schema.Items, item, at+"/*", reached)
		}
	}
}

// keepRules copies a schema with only the rules of the reached places. All fields stay, since a
// rule may name one that the object lacks.
func keepRules(schema structural.Structural, at string, reached map[string]bool) structural.Structural {
	schema.XValidations = slices.DeleteFunc(slices.Clone(schema.XValidations), func(rule apiextensionsv1.ValidationRule) bool {
		return !reached[at] || !onCreate(rule)
	})
	if schema.Properties != nil {
		properties := make(map[string]structural.Structural, len(schema.Properties))
		for key, property := range schema.Properties {
			properties[key] = keepRules(property, at+"/"+key, reached)
		}
		schema.Properties = properties
	}
	if schema.Items != nil {
		schema.Items = new(keepRules(*schema.Items, at+"/*", reached))
	}
	if more := schema.AdditionalProperties; more != nil && more.Structural != nil {
		kept := keepRules(*more.Structural, at+"/*", reached)
		schema.AdditionalProperties = &structural.StructuralOrBool{Bool: more.Bool, Structural: &kept}
	}
	return schema
}

// Prepare builds CEL's environment and warms its parser, which the first rule would otherwise wait for.
var Prepare = sync.OnceFunc(func() {
	schema := &structural.Structural{Generic: structural.Generic{Type: "string"}}
	schema.XValidations = apiextensionsv1.ValidationRules{{Rule: "self.size() > 0 && !(self in ['a']) || self == ''"}}
	cel.NewValidator(schema, false, celconfig.PerCallLimit)
})
