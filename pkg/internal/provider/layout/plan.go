package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// DefaultPlan is the name of the plan in cluster-template.yaml.
const DefaultPlan = "default"

// A Plan is one way to generate a cluster.
type Plan struct {
	Name string
	// Template is the plan's ${VAR} template, and Definition its TemplateDefinition. A plan written
	// in ytt has neither.
	Template, Definition string
}

// Dir returns the folder of a plan written in ytt.
func (p Plan) Dir() string { return PlansDir + p.Name + "/" }

// Path returns the plan's file or folder.
func (p Plan) Path() string { return cmp.Or(p.Template, p.Definition, p.Dir()) }

// IsDir reports whether the plan is written in ytt, in a folder of its own.
func (p Plan) IsDir() bool { return p.Template == "" && p.Definition == "" }

// Plans returns a provider's plans by name. A ytt plan hides a template of the same name.
func Plans(files fileset.Set, provider string) []Plan {
	if label.TypeOf(provider) != label.Infrastructure {
		return nil
	}
	var plans []Plan
	for name := range files {
		if rest, ok := strings.CutPrefix(name, PlansDir); ok {
			if plan, _, isDir := strings.Cut(rest, "/"); isDir {
				plans = append(plans, Plan{Name: plan})
			}
		} else if rest, ok := strings.CutPrefix(name, TKGPlans); ok {
			plans = append(plans, Plan{Name: strings.TrimSuffix(rest, ".yaml"), Definition: name})
		} else if name == "cluster-template.yaml" {
			plans = append(plans, Plan{Name: DefaultPlan, Template: name})
		} else if matches("cluster-template-?*.yaml", name) {
			plans = append(plans, Plan{Name: name[len("cluster-template-") : len(name)-len(".yaml")], Template: name})
		}
	}
	slices.SortFunc(plans, func(a, b Plan) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Template+a.Definition, b.Template+b.Definition))
	})
	return slices.CompactFunc(plans, func(a, b Plan) bool { return a.Name == b.Name })
}

// PlanNames returns the names of plans.
func PlanNames(plans []Plan) []string {
	names := make([]string, len(plans))
	for i, plan := range plans {
		names[i] = plan.Name
	}
	return names
}

// An UnknownPlanError says that a provider has no plan of a name.
type UnknownPlanError struct {
	Name    string
	Offered []string
}

func (e *UnknownPlanError) Error() string {
	return fmt.Sprintf("unknown plan %q (plans: %s)%s", e.Name, message.List(e.Offered), message.DidYouMean(e.Name, e.Offered))
}

// ChoosePlan returns the plan called name. Without a name it is the plan "default", else the only one.
func ChoosePlan(plans []Plan, name string) (Plan, error) {
	names := PlanNames(plans)
	if name == "" {
		if len(plans) == 1 {
			return plans[0], nil
		}
		if len(plans) > 1 && !slices.Contains(names, DefaultPlan) {
			return Plan{}, message.WithHint(fmt.Errorf("no default plan (plans: %s)", message.List(names)), message.Hint{
				CommandLine: "choose one with --plan",
				API:         "choose one with Plan",
			})
		}
		name = DefaultPlan
	}
	index := slices.Index(names, name)
	if index < 0 {
		index = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	if index < 0 {
		return Plan{}, &UnknownPlanError{Name: name, Offered: names}
	}
	return plans[index], nil
}

// TemplateFile returns the file of a plan with ${VAR} slots. "" is the default plan.
func TemplateFile(plan string) string {
	if plan == "" || plan == DefaultPlan {
		return "cluster-template.yaml"
	}
	return "cluster-template-" + plan + ".yaml"
}
