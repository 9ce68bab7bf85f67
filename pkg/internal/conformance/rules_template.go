package conformance

import (
	"path"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// onTemplates returns a check that visits the ${VAR} plans, or the class files.
func onTemplates(classes bool, visit func(s *subject, template render.Template, r reporter)) func(*subject, reporter) {
	return func(s *subject, r reporter) {
		for _, template := range s.Templates {
			if (template.Plan == "") == classes && !template.IsYtt {
				visit(s, template, r)
			}
		}
	}
}

func noNamespaceObject(_ *subject, template render.Template, r reporter) {
	for _, namespace := range ofKind(template.Objects, kinds.Namespace) {
		r.on(false, namespace, "it will be renamed to the cluster's namespace, and deleted with the manifest")
	}
}

// statedNamespaces returns the namespaces that objects name, other than by a variable.
func statedNamespaces(objects []*manifest.Object) []string {
	var stated []string
	for _, object := range objects {
		if namespace := object.GetNamespace(); namespace != "" && !strings.Contains(namespace, "${") {
			stated = append(stated, namespace)
		}
	}
	slices.Sort(stated)
	return slices.Compact(stated)
}

var templateRules = []Rule{
	{ID: "tp-present", Fix: "add cluster-template.yaml or a folder in plans/", check: func(s *subject, r reporter) {
		if s.kind == label.Infrastructure && len(s.Plans) == 0 {
			r.add(false, s.Bundle.Name, layout.PlansDir, "the bundle has no plan")
		}
	}},
	{ID: "tp-name", Fix: "call it cluster-template-PLAN.yaml, beside the components", check: func(s *subject, r reporter) {
		for _, name := range s.Files.Names() {
			looksLikeOne := strings.HasPrefix(strings.ReplaceAll(strings.ToLower(path.Base(name)), "_", "-"), "cluster-template")
			isPlan := len(layout.Plans(fileset.Set{name: {}}, s.Bundle.Name)) > 0
			if s.kind == label.Infrastructure && looksLikeOne && !isPlan && !strings.HasPrefix(name, layout.TKGDir) {
				r.add(false, s.Bundle.Name, name, "this file is not a plan")
			}
		}
	}},
	{ID: "tp-no-namespace", Fix: "remove the Namespace object", check: onTemplates(false, noNamespaceObject)},
	{ID: "tp-one-namespace", Fix: "leave the namespace out, or write ${NAMESPACE}",
		check: onTemplates(false, func(s *subject, template render.Template, r reporter) {
			if stated := statedNamespaces(template.Objects); len(stated) > 1 {
				r.add(false, s.Bundle.Name, template.File, "objects of the namespaces %s will all go to one", message.List(stated))
			}
		})},
	{ID: "tp-variables", Fix: "use clusterctl's common variables, so that its flags work",
		check: onTemplates(false, func(s *subject, template render.Template, r reporter) {
			unused := slices.DeleteFunc([]string{values.ClusterName, values.KubernetesVersion}, func(name string) bool {
				return slices.ContainsFunc(template.Variables, func(variable values.Variable) bool { return variable.Name == name })
			})
			if len(unused) > 0 && len(ofKind(template.Objects, kinds.Cluster)) > 0 {
				r.add(false, s.Bundle.Name, template.File, "the template does not use %s", message.List(unused))
			}
		})},
	{ID: "tp-complete", Fix: "include the objects that the template refers to",
		check: onTemplates(false, func(_ *subject, template render.Template, r reporter) {
			for _, finding := range validate.Dangling(template.Objects) {
				// Clusters share a class and an identity. Without its first letter, the word matches identityRef and ...IdentityRef.
				if !strings.Contains(finding.Field, "topology") && !strings.Contains(finding.Field, "dentityRef") {
					r.add(false, finding.Object, finding.Place, "%s %s", finding.Field, finding.Message)
				}
			}
		})},
	{ID: "cc-name", Fix: "put the class NAME in clusterclass-NAME.yaml", check: func(s *subject, r reporter) {
		for _, template := range s.Templates {
			classes := ofKind(template.Objects, kinds.ClusterClass)
			for _, object := range template.Objects {
				if name, _ := kinds.ClassOf(object); name != "" && len(classes) == 0 && !s.hasClassFile(name) {
					r.on(false, object, "the bundle has no %s, so the class must be on the cluster", layout.ClassFile(name))
				}
			}
			if template.Plan == "" && !slices.ContainsFunc(classes, func(class *manifest.Object) bool {
				return layout.ClassFile(class.GetName()) == template.File || strings.Contains(class.GetName(), "${")
			}) {
				r.add(false, s.Bundle.Name, template.File, "the file holds no ClusterClass of its name")
			}
		}
	}},
	{ID: "cc-no-namespace-object", Fix: "remove the Namespace object", check: onTemplates(true, noNamespaceObject)},
	{ID: "cc-no-namespace", Fix: "leave the namespace out",
		check: onTemplates(true, func(s *subject, template render.Template, r reporter) {
			if stated := statedNamespaces(template.Objects); len(stated) > 0 {
				r.add(false, s.Bundle.Name, template.File, "objects name the namespace %s", message.List(stated))
			}
		})},
	{ID: "cc-no-variables", Fix: "use the class's own variables, since clusters share it",
		check: onTemplates(true, func(s *subject, template render.Template, r reporter) {
			if len(template.Variables) > 0 {
				r.add(false, s.Bundle.Name, template.File, "the class uses %s, such as ${%s}",
					message.Count(len(template.Variables), "variable"), template.Variables[0].Name)
			}
		})},
	{ID: "cc-unshared", Fix: "give each class objects of its own", check: func(s *subject, r reporter) {
		files := map[manifest.Key]string{}
		onTemplates(true, func(_ *subject, template render.Template, r reporter) {
			for _, object := range template.Objects {
				if other := files[object.Key()]; other != "" && !strings.Contains(object.GetName(), "${") {
					r.on(false, object, "%s has it too", other)
				}
				files[object.Key()] = template.File
			}
		})(s, r)
	}},
	{ID: "cc-template-kinds", Fix: "refer to kinds that end in Template", check: func(s *subject, r reporter) {
		for _, template := range s.Templates {
			for _, class := range ofKind(template.Objects, kinds.ClusterClass) {
				manifest.Walk(class.Object["spec"], func(at manifest.Path, value any) {
					fields, _ := value.(map[string]any)
					kind := kinds.Referent(fields).Kind
					if kind != "" && roleAt(class, at) != "" && !kinds.IsTemplate(kind) && !strings.Contains(kind, "${") {
						r.on(true, class, "spec.%s refers to a %s", at, kind)
					}
				})
			}
		}
	}},
}

// hasClassFile reports whether the bundle has, or by a variable may have, the file of a class.
func (s *subject) hasClassFile(name string) bool {
	return s.Files.Has(layout.ClassFile(name)) ||
		strings.Contains(name, "${") && slices.ContainsFunc(s.Templates, func(template render.Template) bool { return template.Plan == "" })
}
