package policy

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
)

func baseEnvironment() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
}

// plainCompiler serves all policies without variables. Making a compiler costs more than using it.
var plainCompiler = sync.OnceValue(func() cel.ConditionCompiler { return cel.NewConditionCompiler(baseEnvironment()) })

// compile also returns the errors of compiling, which the validator reports on each request.
func compile(definition *admissionv1.ValidatingAdmissionPolicy) (validating.Validator, error) {
	var faults []error
	spec := definition.Spec
	declared := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	var compiler cel.ConditionCompiler
	if len(spec.Variables) == 0 {
		compiler = plainCompiler()
	} else {
		composited, err := cel.NewCompositedCompiler(baseEnvironment())
		if err != nil {
			return validating.NewValidator(nil, nil, nil, nil, spec.FailurePolicy, err), err
		}
		for _, variable := range spec.Variables {
			result := composited.CompileAndStoreVariable(&validating.Variable{Name: variable.Name, Expression: variable.Expression},
				declared, environment.StoredExpressions)
			if result.Error != nil {
				faults = append(faults, result.Error)
			}
		}
		compiler = composited
	}
	var conditions, validations []cel.ExpressionAccessor
	messages := make([]cel.ExpressionAccessor, len(spec.Validations))
	for _, condition := range spec.MatchConditions {
		conditions = append(conditions, new(matchconditions.MatchCondition(condition)))
	}
	for i, validation := range spec.Validations {
		validations = append(validations, &validating.ValidationCondition{Expression: validation.Expression, Message: validation.Message})
		if validation.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: validation.MessageExpression}
		}
	}
	build := func(expressions []cel.ExpressionAccessor, declared cel.OptionalVariableDeclarations) cel.ConditionEvaluator {
		evaluator := compiler.CompileCondition(expressions, declared, environment.StoredExpressions)
		faults = append(faults, evaluator.CompilationErrors()...)
		return evaluator
	}
	var matcher matchconditions.Matcher
	if len(conditions) > 0 {
		matcher = matchconditions.NewMatcher(build(conditions, declared), spec.FailurePolicy, "policy", "validate", definition.Name)
	}
	validator := validating.NewValidator(build(validations, declared), matcher, build(nil, declared),
		build(messages, cel.OptionalVariableDeclarations{HasParams: declared.HasParams}), spec.FailurePolicy, nil)
	return validator, errors.Join(faults...)
}

// Check returns the policy's expressions that do not compile.
func (p *Policy) Check() error {
	if _, err := p.validator(); err != nil {
		return fmt.Errorf("policy %s: %w", p.Name(), err)
	}
	return nil
}

// Prepare builds the compiler that some policies will need.
func Prepare(policies []*Policy) {
	if slices.ContainsFunc(policies, func(p *Policy) bool { return len(p.definition.Spec.Variables) == 0 }) {
		plainCompiler()
	}
}
