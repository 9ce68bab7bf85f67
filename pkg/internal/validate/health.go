package validate

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A machineLabel is one label of a cluster's machines. The one without a key stands for all machines.
type machineLabel struct {
	cluster    *check
	key, value string
}

// A machineGroup is some machines with the same labels. count is 0 if their number is not known.
type machineGroup struct {
	labels labels.Set
	count  int
}

// machineLabels returns the groups of machines, indexed by each of their labels.
func (x *index) machineLabels() map[machineLabel][]machineGroup {
	found := map[machineLabel][]machineGroup{}
	add := func(cluster, owner *check, set labels.Set) {
		count, _ := owner.object.Number("spec.replicas")
		group := machineGroup{labels: set, count: int(count)}
		set[clusterv1.ClusterNameLabel] = cluster.object.GetName()
		found[machineLabel{cluster: cluster}] = append(found[machineLabel{cluster: cluster}], group)
		for key, value := range set {
			found[machineLabel{cluster, key, value}] = append(found[machineLabel{cluster, key, value}], group)
		}
	}
	nameLabels := map[string]string{
		kinds.MachineDeployment.Kind: clusterv1.MachineDeploymentNameLabel, kinds.MachineSet.Kind: clusterv1.MachineSetNameLabel,
		kinds.MachinePool.Kind: clusterv1.MachinePoolNameLabel,
	}
	for _, c := range x.checks {
		switch cluster := x.clusterOf(c); {
		case c.object.GroupKind() == kinds.Cluster:
			if controlPlane := x.target(c, "spec", "controlPlaneRef"); controlPlane != nil {
				set := controlPlane.labels("spec", "machineTemplate", "metadata", "labels")
				set[clusterv1.MachineControlPlaneLabel] = ""
				set[clusterv1.MachineControlPlaneNameLabel] = format.MustFormatValue(controlPlane.object.GetName())
				add(c, controlPlane, set)
			}
		case cluster == nil || c.machineSpec() == nil:
		case c.object.GroupKind() == kinds.Machine:
			add(cluster, c, c.labels("metadata", "labels"))
		default:
			set := c.labels("spec", "template", "metadata", "labels")
			set[nameLabels[c.object.GetKind()]] = format.MustFormatValue(c.object.GetName())
			add(cluster, c, set)
		}
	}
	return found
}

// healthCheck warns of a MachineHealthCheck that selects none of its cluster's machines.
func (c *check) healthCheck(x *index) {
	cluster := x.clusterOf(c)
	if cluster == nil || x.target(cluster, "spec", "controlPlaneRef") == nil {
		return // the manifest does not show the whole cluster
	}
	path := manifest.Path{"spec", "selector"}
	fields, _ := path.In(c.object.Object).(map[string]any)
	var written metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &written) != nil {
		return
	}
	// The names of a deployment's MachineSets are not known beforehand.
	delete(written.MatchLabels, clusterv1.MachineSetNameLabel)
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return
	}
	// A match has all of the selector's labels, so only the groups with its rarest label are tried.
	groups := x.machines()[machineLabel{cluster: cluster}]
	for _, key := range slices.Sorted(maps.Keys(written.MatchLabels)) {
		if fewer := x.machines()[machineLabel{cluster, key, written.MatchLabels[key]}]; len(fewer) < len(groups) {
			groups = fewer
		}
	}
	groups = slices.DeleteFunc(slices.Clone(groups), func(group machineGroup) bool { return !selector.Matches(group.labels) })
	if len(groups) > 0 {
		c.unhealthyShare(groups)
	} else {
		problem := "no unhealthy machine would be replaced, since no machine of the cluster has the labels " + selector.String()
		const fix = "select by " + clusterv1.MachineDeploymentNameLabel + " or " + clusterv1.MachineControlPlaneLabel +
			", or add the labels to the machines' template"
		c.report(Warning, RuleWiring, path.String(), problem).Fix = fix
	}
}

// unhealthyShare warns of a limit that is less than one machine. One or two machines are left alone, since a share is often meant
// for the size to which a small group will grow.
func (c *check) unhealthyShare(groups []machineGroup) {
	path := c.at(manifest.Path{"spec", "remediation", "triggerIf", "unhealthyLessThanOrEqualTo"}, manifest.Path{"spec", "maxUnhealthy"})
	count := 0
	for _, group := range groups {
		if group.count == 0 {
			return
		}
		count += group.count
	}
	if path == nil || count < 3 {
		return
	}
	share := c.object.Text(path...)
	allowed, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.FromString(share)), count, false)
	if err == nil && allowed == 0 && share != "0%" {
		problem := fmt.Sprintf("no unhealthy machine would be replaced, since %s of %d machines is less than one", share, count)
		c.report(Warning, RuleWiring, path.String(), problem).Fix = "give a larger share, or a number"
	}
}
