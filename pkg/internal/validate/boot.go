package validate

import (
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/validate/boot"
)

// boot checks the nodes that an object stands for, where kubeadm starts them.
func (c *check) boot(x *index) {
	switch spec := c.machineSpec(); {
	case c.object.GroupKind() == kinds.Cluster:
		c.bootNetwork(x)
	case c.kubeadm != nil && c.object.GroupKind().Group == kinds.ControlPlaneGroup:
		c.bootNode(c.object.Text("spec", "version"), true)
	case spec != nil:
		if config := x.target(c, spec.With("bootstrap").With("configRef")...); config != nil && config.kubeadm != nil {
			_, controlPlane := c.object.GetLabels()[clusterv1.MachineControlPlaneLabel]
			config.bootNode(c.object.Text(spec.With("version")...), controlPlane)
		}
	}
}

func (c *check) bootNode(version string, controlPlane bool) {
	node := boot.Node{Config: c.kubeadm, Version: version, ControlPlane: controlPlane}
	if slices.Contains(c.booted, node) {
		return
	}
	c.booted = append(c.booted, node)
	c.reportBoot(c.configSpec(), boot.Check(node))
}

// configSpec returns where a control plane, a config or its template has kubeadm's config.
func (c *check) configSpec() manifest.Path {
	return c.at(manifest.Path{"spec", "kubeadmConfigSpec"}, manifest.Path{"spec", "template", "spec"}, manifest.Path{"spec"})
}

// bootNetwork checks what Cluster API passes from a Cluster to kubeadm.
func (c *check) bootNetwork(x *index) {
	controlPlane := x.target(c, "spec", "controlPlaneRef")
	if controlPlane == nil || controlPlane.kubeadm == nil {
		return
	}
	// Older versions of Cluster API prefer the control plane's own settings.
	if controlPlane.at(manifest.Path{"spec", "kubeadmConfigSpec", "clusterConfiguration", "networking"}) == nil {
		at := manifest.Path{"spec", "clusterNetwork"}
		c.reportBoot(at, boot.CheckNetwork(boot.Network{
			Pods: c.texts(podRanges...), Services: c.texts(serviceRanges...), Domain: c.object.Text(at.With("serviceDomain")...),
		}, controlPlane.kubeadm))
	}
	if holder := x.endpointHolder(c); holder != nil && controlPlane.kubeadm.ClusterConfiguration.ControlPlaneEndpoint == "" {
		holder.reportBoot(nil, boot.CheckHost(endpointHost.String(), holder.object.Text(endpointHost...)))
	}
}

func (c *check) reportBoot(at manifest.Path, problems []boot.Problem) {
	for _, problem := range problems {
		if problem.Certainty == boot.Unchecked {
			c.findings = append(c.findings, Finding{Level: Note, Rule: RuleBoot, Message: problem.Message})
			continue
		}
		finding := c.report(levelOf(problem), RuleBoot, strings.Trim(at.String()+"."+problem.Field, "."), problem.Message)
		finding.Nearest, finding.Fix = problem.Nearest, problem.Fix
	}
}

func levelOf(problem boot.Problem) string {
	return map[boot.Certainty]string{boot.Certain: Error, boot.Likely: Warning, boot.Unchecked: Note}[problem.Certainty]
}

// APIServerFlags judges the flags that an adapter has given to the API server of a version.
func APIServerFlags(version string, flags map[string]string) (findings []Finding) {
	for _, problem := range boot.CheckAPIServer(version, flags) {
		findings = append(findings, Finding{
			Level: levelOf(problem), Rule: RuleBoot, Field: problem.Field, Message: problem.Message, Nearest: problem.Nearest, Fix: problem.Fix,
		})
	}
	return findings
}
