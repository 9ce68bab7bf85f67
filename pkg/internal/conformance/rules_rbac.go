package conformance

import (
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render"
)

// The labels of the ClusterRoles that core and the kubeadm control plane take their rights from.
const (
	coreAggregate    = kinds.CoreGroup + "/aggregate-to-manager"
	kubeadmAggregate = "kubeadm." + kinds.ControlPlaneGroup + "/aggregate-to-manager"
)

var rbacRules = []Rule{
	{ID: "rbac-aggregate", Fix: "grant the kind in a ClusterRole labelled " + coreAggregate + `: "true"`,
		check: each(func(s *subject, c *crd, r reporter) {
			if c.isForeign() && len(s.denied(c, coreAggregate)) == len(c.verbs()) {
				c.report(r, c.certain(), "core has no access to group %s", c.kind.Group)
			}
		})},
	{ID: "rbac-verbs", Fix: "grant core create, delete, get, list, patch, update and watch",
		check: each(func(s *subject, c *crd, r reporter) {
			if !c.isReadOnlyTemplate() {
				s.checkVerbs(c, r)
			}
		})},
	{ID: "rbac-verbs-template", Fix: "grant core get, list, patch, update and watch", check: each(func(s *subject, c *crd, r reporter) {
		if c.isReadOnlyTemplate() {
			s.checkVerbs(c, r)
		}
	})},
	{ID: "rbac-kcp", Fix: "grant the kind in a ClusterRole labelled " + kubeadmAggregate + `: "true"`,
		check: each(func(s *subject, c *crd, r reporter) {
			if c.plays(infraMachine) && c.isForeign() && len(s.denied(c, kubeadmAggregate)) == len(c.verbs()) {
				c.report(r, false, "KubeadmControlPlane has no access to this kind")
			}
		})},
}

// isForeign reports whether the kind is outside the groups that core's own role covers.
func (c *crd) isForeign() bool {
	return !slices.Contains([]string{kinds.InfrastructureGroup, kinds.BootstrapGroup, kinds.ControlPlaneGroup}, c.kind.Group)
}

// isReadOnlyTemplate reports whether the kind is a template of which core makes no copies.
func (c *crd) isReadOnlyTemplate() bool {
	return c.isTemplate && (c.plays(infraCluster) || c.plays(controlPlane))
}

func (c *crd) verbs() []string {
	if c.isReadOnlyTemplate() {
		return []string{"get", "list", "patch", "update", "watch"}
	}
	return []string{"create", "delete", "get", "list", "patch", "update", "watch"}
}

func (s *subject) checkVerbs(c *crd, r reporter) {
	if denied := s.denied(c, coreAggregate); c.isForeign() && len(denied) > 0 && len(denied) < len(c.verbs()) {
		c.report(r, c.certain(), "core may not %s it", strings.Join(denied, ", "))
	}
}

// denied returns the verbs on a kind that no ClusterRole grants through a label, or for core by a binding.
func (s *subject) denied(c *crd, aggregate string) []string {
	bound := map[string]bool{}
	for _, object := range s.Components {
		for _, account := range object.Maps("subjects") {
			if aggregate == coreAggregate && object.GetKind() == "ClusterRoleBinding" && account["name"] == "capi-manager" {
				bound[object.Text("roleRef", "name")] = true
			}
		}
	}
	denied := c.verbs()
	for _, object := range s.Components {
		if object.GetKind() != "ClusterRole" || object.Text("metadata", "labels", aggregate) != "true" && !bound[object.GetName()] {
			continue
		}
		for _, rule := range object.Maps("rules") {
			covers := func(list, name string) bool {
				names, _ := rule[list].([]any)
				return slices.Contains(names, any(name)) || slices.Contains(names, any("*"))
			}
			if covers("apiGroups", c.kind.Group) && covers("resources", c.Text("spec", "names", "plural")) && rule["resourceNames"] == nil {
				denied = slices.DeleteFunc(denied, func(verb string) bool { return covers("verbs", verb) })
			}
		}
	}
	return denied
}

// An Access is what core must be allowed to do with one of a provider's resources.
type Access struct {
	Group, Resource string
	Verbs           []string
}

// Accesses returns what core needs on the kinds that certainly have a role.
func Accesses(inspection *render.Inspection) []Access {
	var accesses []Access
	for _, c := range classify(&subject{Inspection: inspection, kind: inspection.Bundle.Type()}) {
		if c.certain() {
			accesses = append(accesses, Access{Group: c.kind.Group, Resource: c.Text("spec", "names", "plural"), Verbs: c.verbs()})
		}
	}
	return accesses
}
