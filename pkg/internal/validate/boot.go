package validate

import (
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/validate/boot"
)

// boot checks the nodes that an object stands for, where kubeadm starts them.
func (c *check) boot(x *index) {
	switch spec := c.machineSpec(); {
	case c.object.GroupKind() == kinds.Cluster:
		c.bootNetwork(x)
	case c.kubeadm != nil && strings.HasSuffix(c.object.GetKind(), "ControlPlane"):
		c.bootNode(boot.Node{Version: c.object.Text("spec", "version"), ControlPlane: true})
	case spec != nil:
		if config := x.target(c, spec.With("bootstrap").With("configRef")...); config != nil && config.kubeadm != nil {
			node := boot.Node{Version: c.object.Text(spec.With("version")...)}
			_, node.ControlPlane = c.object.GetLabels()[clusterv1.MachineControlPlaneLabel]
			if cluster := x.clusterOf(c); cluster != nil {
				if controlPlane := x.target(cluster, "spec", "controlPlaneRef"); controlPlane != nil {
					node.Joins = controlPlane.kubeadm
				}
			}
			config.bootNode(node)
		}
	}
}

func (c *check) bootNode(node boot.Node) {
	node.Config = c.kubeadm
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
	port, _ := c.object.Number("spec.clusterNetwork.apiServerPort")
	controlPlane.reportBoot(controlPlane.configSpec(), boot.CheckJoin(controlPlane.kubeadm, int32(port)))
	c.etcdSecrets(x, controlPlane)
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

// etcdSecrets warns of the certificates for an external etcd that the manifest lacks. Cluster API makes none, and waits for them.
func (c *check) etcdSecrets(x *index, controlPlane *check) {
	if !controlPlane.kubeadm.ClusterConfiguration.Etcd.External.IsDefined() ||
		c.at(manifest.Path{"spec", "managedExternalEtcdRef"}) != nil {
		return
	}
	absent := slices.DeleteFunc(EtcdSecrets(c.object), func(name string) bool {
		return x.find(reference{kind: kinds.Secret.Kind, name: name, namespace: c.object.GetNamespace()}) != nil
	})
	if len(absent) > 0 {
		problem := "no machine would start without the Secrets " + message.List(absent) + ", which are not in the manifest"
		controlPlane.report(Warning, RuleReference, controlPlane.configSpec().String()+".clusterConfiguration.etcd.external", problem).
			Fix = "create them, with etcd's CA and the API server's client certificate"
	}
}

// EtcdSecrets returns the names of the Secrets that a Cluster needs for an external etcd.
func EtcdSecrets(cluster *manifest.Object) []string {
	return []string{cluster.GetName() + "-etcd", cluster.GetName() + "-apiserver-etcd-client"}
}

func (c *check) reportBoot(at manifest.Path, problems []boot.Problem) {
	for _, problem := range problems {
		if problem.Certainty == boot.Unchecked && problem.Field == "" {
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
			Level: levelOf(problem), Rule: RuleBoot, Field: problem.Field, Message: problem.Message, Nearest: problem.Nearest,
			Fix: problem.Fix,
		})
	}
	return findings
}
