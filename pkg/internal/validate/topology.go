package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	coreadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// topology checks a Cluster against its ClusterClass, and expands it, where the manifest holds that.
func (c *check) topology(ctx context.Context, x *index) {
	classRef := classOf(c.object)
	if classRef.name == "" {
		return
	}
	cluster, _ := toHub(ctx, c.stored, conversion.ConvertClusterV1Beta1ToHub) // its own check says why it cannot be read
	if cluster == nil {
		return
	}
	path := field.NewPath("spec", "topology")
	if _, err := label.ParseVersion(cluster.Spec.Topology.Version); err != nil {
		c.refusal(path.Child("version").String(), err.Error())
	}
	found := x.find(classRef)
	c.autoscaledEntries(found)
	if found == nil {
		return
	}
	class, _ := toHub(ctx, found.stored, conversion.ConvertClusterClassV1Beta1ToHub) // its own check says why it cannot be read
	if class == nil {
		return
	}
	c.stackedEtcd(cluster, class, x)
	for _, err := range coreadmission.ValidateClusterForClusterClass(cluster, class) {
		c.refusal(err.Field, err.ErrorBody())
	}
	c.variables(ctx, cluster, class)
	c.expand(ctx, cluster, class, found, x)
}

// variables gives a Cluster's variables their defaults, and checks them against their definitions.
func (c *check) variables(ctx context.Context, cluster *clusterv1.Cluster, class *clusterv1.ClusterClass) {
	// The webhook reads the definitions from the status, which the class's controller would fill.
	var declared []string
	class.Status.Variables = nil
	for _, variable := range class.Spec.Variables {
		declared = append(declared, variable.Name)
		class.Status.Variables = append(class.Status.Variables, clusterv1.ClusterClassStatusVariable{Name: variable.Name,
			Definitions: []clusterv1.ClusterClassStatusVariableDefinition{
				{From: clusterv1.VariableDefinitionFromInline, Required: variable.Required, Schema: variable.Schema},
			}})
	}
	// An extension declares its variables only on a running cluster.
	discovers := slices.ContainsFunc(class.Spec.Patches, func(patch clusterv1.ClusterClassPatch) bool {
		return patch.External != nil && patch.External.DiscoverVariablesExtension != ""
	})
	if discovers {
		cluster.Spec.Topology.Variables = slices.DeleteFunc(cluster.Spec.Topology.Variables, func(variable clusterv1.ClusterVariable) bool {
			return !slices.Contains(declared, variable.Name)
		})
	}
	errs := new(coreadmission.Cluster).DefaultAndValidateVariables(ctx, cluster, nil, class)
	if discovers {
		return
	}
	sortByField(errs)
	for _, err := range slices.CompactFunc(errs, func(a, b *field.Error) bool { return a.Field == b.Field && a.Detail == b.Detail }) {
		detail := err.Detail
		if detail == "" {
			detail = err.Type.String()
		}
		finding := c.report(Error, RuleWebhook, err.Field, "does not fit ClusterClass "+class.Name+": "+strings.TrimSpace(detail))
		if at, ok := resolve(c.object.Object, err.Field); ok {
			if given := c.object.Text(at.With("name")...); given != "" && !slices.Contains(declared, given) {
				finding.Nearest = message.Nearest(given, declared)
			}
		}
	}
}

// stackedEtcd applies kubeadm's rule to the control plane that core would make from the class. On a
// server that refusal comes only later, in a controller's log.
func (c *check) stackedEtcd(cluster *clusterv1.Cluster, class *clusterv1.ClusterClass, x *index) {
	replicas, ref := cluster.Spec.Topology.ControlPlane.Replicas, class.Spec.ControlPlane.TemplateRef
	if replicas == nil || *replicas%2 == 1 || ref.Kind != "KubeadmControlPlaneTemplate" {
		return
	}
	template := x.find(reference{kind: ref.Kind, name: ref.Name, namespace: class.Namespace})
	externalEtcd := manifest.Path{"spec", "template", "spec", "kubeadmConfigSpec", "clusterConfiguration", "etcd", "external"}
	if template == nil || externalEtcd.In(template.object.Object) != nil || slices.ContainsFunc(class.Spec.Patches, maySetExternalEtcd) {
		return
	}
	c.report(Error, RuleWebhook, "spec.topology.controlPlane.replicas", "forbidden: cannot be an even number when etcd is stacked")
}

func maySetExternalEtcd(patch clusterv1.ClusterClassPatch) bool {
	for _, definition := range patch.Definitions {
		for _, change := range definition.JSONPatches {
			if strings.Contains(change.Path, "/etcd/external") ||
				strings.HasSuffix(change.Path, "/etcd") && strings.Contains(fmt.Sprint(change.Value, change.ValueFrom), "external") {
				return true
			}
		}
	}
	return patch.External != nil
}
