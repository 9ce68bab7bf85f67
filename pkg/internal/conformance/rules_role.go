package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
)

// A need says what it means when a partial schema's fields are absent. One of a wrong type breaks
// core wherever core reads it.
type need int

const (
	optional need = iota
	recommended
	mandatory
)

// A partial is a partial schema: the fields, as PATH:TYPE, that a role has under each contract.
type partial struct {
	id   string
	role role
	need need
	// v1beta1 is "" where it equals v1beta2, and "-" where that contract has no such fields.
	v1beta2, v1beta1 string
	// when limits the rule to kinds that have this field, and unless waives it for those that have that one.
	when, unless string
}

const (
	endpoint = "spec.controlPlaneEndpoint.host:string spec.controlPlaneEndpoint.port:integer"
	// machines stands for a machine template with any fields.
	machines = "spec.machineTemplate"
)

var partials = []partial{
	{id: "ic-provisioned", role: infraCluster, need: mandatory,
		v1beta2: "status.initialization.provisioned:boolean", v1beta1: "status.ready:boolean"},
	{id: "ic-endpoint", role: infraCluster, need: recommended, v1beta2: endpoint},
	{id: "ic-failure-domains", role: infraCluster,
		v1beta2: "status.failureDomains:array status.failureDomains.*.name:string status.failureDomains.*.controlPlane:boolean",
		v1beta1: "status.failureDomains:object status.failureDomains.*.controlPlane:boolean"},

	{id: "im-provider-id", role: infraMachine, need: mandatory, v1beta2: "spec.providerID:string"},
	{id: "im-provisioned", role: infraMachine, need: mandatory,
		v1beta2: "status.initialization.provisioned:boolean", v1beta1: "status.ready:boolean"},
	{id: "im-addresses", role: infraMachine,
		v1beta2: "status.addresses:array status.addresses.*.type:string status.addresses.*.address:string"},
	{id: "im-failure-domain", role: infraMachine, v1beta2: "status.failureDomain:string", v1beta1: "spec.failureDomain:string"},

	{id: "mp-provider-id-list", role: infraPool, need: mandatory, v1beta2: "spec.providerIDList:array spec.providerIDList.*:string"},
	// Core v1.14 reads a pool's status.ready under either contract, whatever its documentation says.
	{id: "mp-ready", role: infraPool, need: mandatory, v1beta2: "status.ready:boolean"},
	{id: "mp-provisioned", role: infraPool, need: recommended, v1beta2: "status.initialization.provisioned:boolean", v1beta1: "-"},
	{id: "mp-replicas", role: infraPool, need: mandatory, v1beta2: "status.replicas:integer"},
	{id: "mp-provider-id", role: infraPool, v1beta2: "spec.providerID:string"},
	{id: "mp-instances", role: infraPool, v1beta2: "status.instances:array"},
	{id: "mp-machine-kind", role: infraPool, v1beta2: "status.infrastructureMachineKind:string"},

	{id: "bc-secret-name", role: bootstrapConfig, need: mandatory, v1beta2: "status.dataSecretName:string"},
	{id: "bc-secret-created", role: bootstrapConfig, need: mandatory,
		v1beta2: "status.initialization.dataSecretCreated:boolean", v1beta1: "status.ready:boolean"},

	{id: "cp-initialized", role: controlPlane, need: mandatory,
		v1beta2: "status.initialization.controlPlaneInitialized:boolean", v1beta1: "status.initialized:boolean"},
	{id: "cp-endpoint", role: controlPlane, v1beta2: endpoint},
	{id: "cp-replicas", role: controlPlane, need: recommended, when: "spec.replicas",
		v1beta2: "spec.replicas:integer status.replicas:integer status.selector:string"},
	{id: "cp-counters", role: controlPlane, need: recommended, when: "spec.replicas",
		v1beta2: "status.readyReplicas:integer status.availableReplicas:integer status.upToDateReplicas:integer",
		v1beta1: "status.readyReplicas:integer status.updatedReplicas:integer status.unavailableReplicas:integer"},
	{id: "cp-version", role: controlPlane, v1beta2: "spec.version:string"},
	{id: "cp-status-version", role: controlPlane, need: recommended, when: "spec.version", unless: "status.versions",
		v1beta2: "status.version:string"},
	{id: "cp-infra-ref", role: controlPlane, need: mandatory, when: machines,
		v1beta2: "spec.machineTemplate.spec.infrastructureRef:object", v1beta1: "spec.machineTemplate.infrastructureRef:object"},
	{id: "cp-machine-metadata", role: controlPlane, need: recommended, when: machines, v1beta2: "spec.machineTemplate.metadata:object"},
	{id: "cp-timeouts", role: controlPlane, need: recommended, when: machines,
		v1beta2: "spec.machineTemplate.spec.deletion.nodeDrainTimeoutSeconds:integer " +
			"spec.machineTemplate.spec.deletion.nodeVolumeDetachTimeoutSeconds:integer " +
			"spec.machineTemplate.spec.deletion.nodeDeletionTimeoutSeconds:integer",
		v1beta1: "spec.machineTemplate.nodeDrainTimeout:string spec.machineTemplate.nodeVolumeDetachTimeout:string " +
			"spec.machineTemplate.nodeDeletionTimeout:string"},
	{id: "cp-readiness-gates", role: controlPlane,
		v1beta2: "spec.machineTemplate.spec.readinessGates:array", v1beta1: "spec.machineTemplate.readinessGates:array"},
	{id: "cp-taints", role: controlPlane, v1beta2: "spec.machineTemplate.spec.taints:array", v1beta1: "spec.machineTemplate.taints:array"},
	{id: "cp-external", role: controlPlane, v1beta2: "status.externalManagedControlPlane:boolean"},
	{id: "cp-rollout-after", role: controlPlane, v1beta2: "spec.rollout.after:string", v1beta1: "-"},
}

func (p partial) fields(contract string) []string {
	fields := p.v1beta2
	if contract == v1beta1 {
		fields = cmp.Or(p.v1beta1, fields)
	}
	return strings.Fields(strings.TrimPrefix(fields, "-"))
}

func (p partial) check(_ *subject, c *crd, r reporter) {
	certain, plays := c.roles[p.role]
	condition, verdict := c.lookup(p.when)
	applies := p.when == "" || verdict == fits && (p.when != machines || condition["properties"] != nil)
	if !plays || c.isTemplate || !applies || p.unless != "" && c.has(p.unless) {
		return
	}
	c.checkFields(r, p.fields(c.contract), p.need, certain)
}

func (c *crd) checkFields(r reporter, fields []string, need need, certain bool) {
	for _, field := range fields {
		verdict, message := c.judge(field)
		if c.version == nil || verdict == fits || verdict != wrongType && need == optional {
			continue
		}
		c.report(r, certain && (verdict == wrongType || verdict == absent && need == mandatory),
			"version %s, contract %s: %s", c.version["name"], c.contract, message)
		if verdict == wrongType {
			return
		}
	}
}

func roleRules() []Rule {
	var rules []Rule
	for _, p := range partials {
		fix := "declare " + strings.Join(p.fields(v1beta2), ", ")
		if old := p.fields(v1beta1); p.v1beta1 != "" && len(old) > 0 {
			fix += "; under v1beta1, " + strings.Join(old, ", ")
		}
		rules = append(rules, Rule{ID: p.id, Fix: strings.ReplaceAll(fix, ".*", "[]"), check: each(p.check)})
	}
	return append(rules,
		templateField("im-capacity", "status.capacity:object"),
		templateField("im-node-info", "status.nodeInfo.architecture:string status.nodeInfo.operatingSystem:string"),
		Rule{ID: "cp-scale", Fix: "add a scale subresource on .spec.replicas, .status.replicas and .status.selector",
			check: each(checkScale)},
		exists("ic-exists", label.Infrastructure, infraCluster, false),
		exists("bc-exists", label.Bootstrap, bootstrapConfig, true),
		exists("cp-exists", label.ControlPlane, controlPlane, true),
		hasTemplate("ic-template", infraCluster, false),
		hasTemplate("im-template", infraMachine, true),
		hasTemplate("mp-template", infraPool, false),
		hasTemplate("bc-template", bootstrapConfig, true),
		hasTemplate("cp-template", controlPlane, false),
		Rule{ID: "ipam-pool", Fix: "define a CRD for address pools", check: func(s *subject, r reporter) {
			if s.kind == label.IPAM && len(s.crds) == 0 {
				r.add(true, s.Bundle.Name, s.ComponentsFile, "the provider defines no CRD")
			}
		}},
		Rule{ID: "ipam-conditions", Fix: "declare status.conditions:array", check: func(s *subject, r reporter) {
			for _, c := range s.crds {
				if s.kind == label.IPAM {
					c.checkFields(r, []string{"status.conditions:array"}, recommended, false)
				}
			}
		}},
	)
}

// templateField returns a rule for optional fields of a machine template, which the autoscaler reads.
func templateField(id, fields string) Rule {
	return Rule{ID: id, Fix: "declare " + strings.ReplaceAll(fields, " ", ", "), check: each(func(_ *subject, c *crd, r reporter) {
		if c.plays(infraMachine) && c.isTemplate {
			c.checkFields(r, strings.Fields(fields), optional, false)
		}
	})}
}

func checkScale(_ *subject, c *crd, r reporter) {
	if !c.plays(controlPlane) || c.isTemplate || !c.has("spec.replicas") {
		return
	}
	version := manifest.New(c.version)
	if version.Text("subresources", "scale", "specReplicasPath") != ".spec.replicas" ||
		version.Text("subresources", "scale", "statusReplicasPath") != ".status.replicas" ||
		version.Text("subresources", "scale", "labelSelectorPath") != ".status.selector" {
		c.report(r, false, "the scale subresource is missing or has other paths")
	}
}

func exists(id string, kind label.Type, part role, broken bool) Rule {
	fix := fmt.Sprintf("define a kind that ends in %s, or name one under roles in provider.yaml", suffixes[part])
	return Rule{ID: id, Fix: fix, check: func(s *subject, r reporter) {
		hasRole := func(c *crd) bool { return c.plays(part) && !c.isTemplate }
		if s.kind == kind && s.Components != nil && !slices.ContainsFunc(s.crds, hasRole) {
			r.add(broken, s.Bundle.Name, s.ComponentsFile, "no CRD has the role %s", part)
		}
	}}
}

// hasTemplate returns the rule that a kind has a template. Only a ClusterClass needs the ones that are not mandatory.
func hasTemplate(id string, part role, isMandatory bool) Rule {
	return Rule{ID: id, Fix: "define the kind's name plus Template", check: each(func(s *subject, c *crd, r reporter) {
		certain, plays := c.roles[part]
		want := schema.GroupKind{Group: c.kind.Group, Kind: c.kind.Kind + "Template"}
		if plays && !c.isTemplate && !slices.ContainsFunc(s.crds, func(other *crd) bool { return other.kind == want }) {
			c.report(r, certain && isMandatory || s.refersTo(want), "there is no CRD for %s", want.Kind)
		}
	})}
}

// refersTo reports whether a template uses a kind.
func (s *subject) refersTo(kind schema.GroupKind) bool {
	return slices.ContainsFunc(s.Templates, func(template render.Template) bool {
		return slices.ContainsFunc(template.Objects, func(object *manifest.Object) bool { return object.GroupKind() == kind })
	})
}
