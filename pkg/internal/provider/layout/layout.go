// Package layout knows what the files of a bundle mean.
package layout

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// The fixed paths of a bundle.
const (
	MetadataFile       = "metadata.yaml"
	SchemaFile         = "schema.yaml"
	ExampleFile        = "example.yaml"
	PlansDir           = "plans/"
	PoliciesDir        = "policies/"
	TestsDir           = "tests/"
	LibDir             = "lib/"
	TKGDir             = "tkg/"
	TKGPlans           = TKGDir + "plans/"
	ClusterOverlays    = "overlays/cluster/"
	ComponentsOverlays = "overlays/components/"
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

// ChoosePlan returns the plan called name. Without a name it is the plan "default", else the only one.
func ChoosePlan(plans []Plan, name string) (Plan, error) {
	names := PlanNames(plans)
	if name == "" {
		if len(plans) == 1 {
			return plans[0], nil
		}
		if len(plans) > 1 && !slices.Contains(names, DefaultPlan) {
			return Plan{}, fmt.Errorf("no default plan; choose one with --plan: %s", message.List(names))
		}
		name = DefaultPlan
	}
	index := slices.Index(names, name)
	if index < 0 {
		index = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	if index < 0 {
		return Plan{}, fmt.Errorf("unknown plan %q (plans: %s)%s", name, message.List(names), message.DidYouMean(name, names))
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

// ClassFile returns the file that defines a ClusterClass.
func ClassFile(class string) string { return "clusterclass-" + class + ".yaml" }

// Components returns the name of a provider's components file, or "" where it has none.
func Components(files fileset.Set, provider, declared string) (string, error) {
	if declared != "" {
		if !files.Has(declared) {
			return "", fmt.Errorf("components: the bundle has no file %s%s", declared, message.DidYouMean(declared, files.Names()))
		}
		return declared, nil
	}
	kind := string(label.TypeOf(provider))
	names := []string{kind + "-components.yaml", "components.yaml"}
	if provider == label.CertManagerName {
		names = append([]string{"cert-manager.yaml"}, names...)
	}
	if index := slices.IndexFunc(names, files.Has); index >= 0 {
		return names[index], nil
	}
	found := matching(files, kind+"-components*.yaml")
	if len(found) == 0 {
		// Some releases have a name of their own, such as runtime-extensions-components.yaml.
		found = matching(files, kind+"*-components*.yaml")
	}
	switch len(found) {
	case 0:
		return "", nil
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("several components files fit (%s); name one with `components` in the BOM's entry or in provider.yaml",
		message.List(found))
}

// IsBundle reports whether any of the files makes a bundle. A provider's prerequisite may release only an install.yaml.
func IsBundle(files fileset.Set) bool {
	return files.Has("install.yaml") || slices.ContainsFunc(files.Names(), func(name string) bool {
		return name != ExampleFile && !IsTestFile(name) && IsRead(name)
	})
}

// IsRead reports whether a file has a meaning in a bundle.
func IsRead(name string) bool {
	patterns := []string{
		bundle.ProviderFile, MetadataFile, SchemaFile, ExampleFile, "*components*.yaml", "cluster-template*.yaml", "clusterclass-*.yaml",
		"cert-manager.yaml",
	}
	dirs := []string{PlansDir, TKGDir, LibDir, PoliciesDir, ClusterOverlays, ComponentsOverlays}
	fits := func(pattern string) bool { return matches(pattern, name) }
	holds := func(dir string) bool { return strings.HasPrefix(name, dir) }
	return IsTestFile(name) || slices.ContainsFunc(patterns, fits) || slices.ContainsFunc(dirs, holds)
}

func matching(files fileset.Set, pattern string) []string {
	return slices.DeleteFunc(files.Names(), func(name string) bool { return !matches(pattern, name) })
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // the patterns are this package's own
	return ok
}

// HasOverlays reports whether a bundle has overlays for clusters or for components.
func HasOverlays(files fileset.Set) bool {
	return len(files.Under(ClusterOverlays))+len(files.Under(ComponentsOverlays)) > 0
}

// The files of a test, in its folder.
const (
	TestValues   = "values.yaml"
	TestExpected = "expected.yaml"
	TestError    = "error.txt"
)

// IsTestFile reports whether a file is part of one of a bundle's tests.
func IsTestFile(name string) bool {
	return matches(TestsDir+"*/*", name) && slices.Contains([]string{TestValues, TestExpected, TestError}, path.Base(name))
}

var schemaKey = regexp.MustCompile(`(?m)^(\w+):`)

// SchemaKeys returns the variables that the text of a schema spells out.
func SchemaKeys(schema []byte) (keys []string) {
	for _, match := range schemaKey.FindAllSubmatch(schema, -1) {
		keys = append(keys, string(match[1]))
	}
	return keys
}
