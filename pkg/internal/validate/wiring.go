package validate

import (
	"fmt"
	"strings"

	"github.com/blang/semver/v4"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// maxSkew is the number of minor versions by which Kubernetes lets a kubelet be older than the API server.
const maxSkew = 3

// wiring checks, by the contracts' fields, that an object fits those that it names.
func (c *check) wiring(x *index) {
	kind := c.object.GroupKind()
	if kind == kinds.Cluster {
		c.refKind(x, manifest.Path{"spec", "infrastructureRef"}, false)
		c.refKind(x, manifest.Path{"spec", "controlPlaneRef"}, false)
		if controlPlane := x.target(c, "spec", "controlPlaneRef"); controlPlane != nil {
			controlPlane.machineRef(x, controlPlane.controlPlaneMachineRef(), true)
		}
	}
	if kind == kinds.MachineHealthCheck {
		c.healthCheck(x)
	}
	spec := c.machineSpec()
	if spec == nil {
		return
	}
	cloned := kind == kinds.MachineDeployment || kind == kinds.MachineSet
	c.machineRef(x, spec.With("infrastructureRef"), cloned)
	c.refKind(x, spec.With("bootstrap").With("configRef"), cloned)
	c.ownNameLabel()
	c.skew(x, spec)
}

// machineRef checks a reference to the infrastructure of machines.
func (c *check) machineRef(x *index, path manifest.Path, wantTemplate bool) {
	if path == nil {
		return
	}
	fields, _ := path.In(c.object.Object).(map[string]any)
	kind := kinds.Referent(fields)
	stem := kinds.WithoutTemplate(kind.Kind)
	if kind.Group == kinds.BootstrapGroup || strings.HasSuffix(stem, "Cluster") {
		problem := fmt.Sprintf("no machine would come up, since a %s does not describe one", kind.Kind)
		c.report(Error, RuleWiring, path.With("kind").String(), problem).Fix = "name the provider's kind for machines"
		return
	}
	c.refKind(x, path, wantTemplate)
}

// refKind checks that a reference names a template where Cluster API clones one, and no template elsewhere.
func (c *check) refKind(x *index, path manifest.Path, wantTemplate bool) {
	kind, field := c.object.Text(path.With("kind")...), path.With("kind").String()
	stem, isTemplate := strings.CutSuffix(kind, clusterv1.TemplateSuffix)
	target := x.target(c, path...)
	switch {
	case kind == "" || isTemplate == wantTemplate:
	case isTemplate:
		c.report(Error, RuleWiring, field, fmt.Sprintf("this would never become ready, since no controller acts on a %s here", kind)).
			Fix = "name a " + stem
	case target == nil || target.at(manifest.Path{"spec", "template", "spec"}) == nil:
		c.report(Error, RuleWiring, field, fmt.Sprintf("no machine would be made, since a %s is no template to clone", kind)).
			Fix = "name a " + kind + clusterv1.TemplateSuffix
	}
}

// ownNameLabel checks the label that a controller sets to its object's name on every machine, whatever the template says.
func (c *check) ownNameLabel() {
	key := map[string]string{
		kinds.MachineDeployment.Kind: clusterv1.MachineDeploymentNameLabel, kinds.MachineSet.Kind: clusterv1.MachineSetNameLabel,
	}[c.object.GetKind()]
	path := manifest.Path{"spec", "selector", "matchLabels", key}
	if selected, name := c.object.Text(path...), format.MustFormatValue(c.object.GetName()); selected != "" && selected != name {
		problem := fmt.Sprintf("machines would be made without end, since each gets the label %s and the selector seeks %s", name, selected)
		fix := "set it to " + name + " here and in the template's labels, or remove both"
		c.report(Error, RuleWiring, path.String(), problem).Fix = fix
	}
}

// skew compares the version of workers with that of their control plane.
func (c *check) skew(x *index, spec manifest.Path) {
	cluster := x.clusterOf(c)
	if cluster == nil {
		return
	}
	controlPlane := x.target(cluster, "spec", "controlPlaneRef")
	if controlPlane == nil {
		return
	}
	path := spec.With("version")
	own, ownErr := semver.ParseTolerant(c.object.Text(path...))
	leader, leaderErr := semver.ParseTolerant(controlPlane.object.Text("spec", "version"))
	if ownErr != nil || leaderErr != nil || own.Major != leader.Major {
		return
	}
	versions := fmt.Sprintf("these machines have v%d.%d and the control plane has v%d.%d", own.Major, own.Minor, leader.Major, leader.Minor)
	byKubeadm := strings.HasPrefix(c.object.Text(spec.With("bootstrap").With("configRef").With("kind")...), "KubeadmConfig")
	switch {
	case own.Minor > leader.Minor:
		c.report(Error, RuleWiring, path.String(), versions+"; workers cannot be newer, so none would join").
			Fix = "upgrade the control plane first"
	case leader.Minor-own.Minor > maxSkew:
		c.report(Warning, RuleWiring, path.String(), versions+", which is more skew than Kubernetes supports").Fix = "upgrade the workers"
	case own.Minor < leader.Minor && byKubeadm:
		c.report(Warning, RuleWiring, path.String(), versions+"; kubeadm joins only the same minor version, so no machine could be added").
			Fix = "upgrade the workers"
	}
}

// supportedVersion warns of a control plane at a version that core is not tested with.
func (c *check) supportedVersion(core string) {
	path := c.at(manifest.Path{"spec", "topology", "version"}, manifest.Path{"spec", "version"})
	isControlPlane := c.object.GroupKind().Group == kinds.ControlPlaneGroup && c.origin == nil
	if path == nil || !isControlPlane && c.object.GroupKind() != kinds.Cluster {
		return
	}
	if problem := contract.Unsupported(core, c.object.Text(path...)); problem != "" {
		c.report(Warning, RuleWiring, path.String(), "the cluster may never become ready, since "+problem).
			Fix = "choose another version of Kubernetes, or of core"
	}
}
