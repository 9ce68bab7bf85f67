package validate

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kjson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	bootstrapadmission "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	bootstrapconversion "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/conversion"
	kcpadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	kcpconversion "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	coreadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// stableFields matches the fields whose webhook rules hold in every version of Cluster API. The BOM's
// core may be another version than the one linked here, so any other refusal is a warning.
var stableFields = regexp.MustCompile(
	`^spec\.replicas$|^spec\.(topology\.|template\.spec\.)?version$|\.cidrBlocks\[|^spec\.topology\..*variables`)

// enableGates assumes the feature gates that a manifest needs: lcm cannot see the cluster's.
var enableGates = sync.OnceValue(func() error {
	return feature.MutableGates.SetFromMap(map[string]bool{
		string(feature.ClusterTopology): true, string(feature.KubeadmBootstrapFormatIgnition): true,
		string(feature.RuntimeSDK): true, string(feature.MachineTaintPropagation): true,
	})
})

func webhookContext(ctx context.Context) context.Context {
	return admission.NewContextWithRequest(logr.NewContext(ctx, logr.Discard()), admission.Request{})
}

// webhooks runs the admission code of core and kubeadm on the kinds that have some.
func (c *check) webhooks(ctx context.Context) {
	ctx = webhookContext(ctx)
	switch kind := c.object.GroupKind(); kind.Group + "/" + kind.Kind {
	case kinds.CoreGroup + "/Cluster":
		admit(ctx, c, conversion.ConvertClusterV1Beta1ToHub, withoutTopology, new(coreadmission.Cluster).ValidateCreate)
	case kinds.CoreGroup + "/ClusterClass":
		admit(ctx, c, conversion.ConvertClusterClassV1Beta1ToHub, nil, new(coreadmission.ClusterClass).ValidateCreate)
	case kinds.CoreGroup + "/MachineDeployment":
		hook := new(coreadmission.MachineDeployment)
		admit(ctx, c, conversion.ConvertMachineDeploymentV1Beta1ToHub, hook.Default, hook.ValidateCreate)
	case kinds.CoreGroup + "/MachinePool":
		hook := new(coreadmission.MachinePool)
		admit(ctx, c, conversion.ConvertMachinePoolV1Beta1ToHub, hook.Default, hook.ValidateCreate)
	case kinds.CoreGroup + "/MachineSet":
		hook := new(coreadmission.MachineSet)
		admit(ctx, c, conversion.ConvertMachineSetV1Beta1ToHub, hook.Default, hook.ValidateCreate)
	case kinds.CoreGroup + "/Machine":
		hook := new(coreadmission.Machine)
		admit(ctx, c, conversion.ConvertMachineV1Beta1ToHub, hook.Default, hook.ValidateCreate)
	case kinds.CoreGroup + "/MachineHealthCheck":
		hook := new(coreadmission.MachineHealthCheck)
		admit(ctx, c, conversion.ConvertMachineHealthCheckV1Beta1ToHub, hook.Default, hook.ValidateCreate)
	case kinds.AddonsGroup + "/ClusterResourceSet":
		hook := new(coreadmission.ClusterResourceSet)
		admit(ctx, c, conversion.ConvertClusterResourceSetV1Beta1ToHub, hook.Default, hook.ValidateCreate)
	case kinds.ControlPlaneGroup + "/KubeadmControlPlane":
		hook := new(kcpadmission.KubeadmControlPlane)
		if hub := admit(ctx, c, kcpconversion.ConvertKubeadmControlPlaneV1Beta1ToHub, hook.Default, hook.ValidateCreate); hub != nil {
			c.kubeadm = &hub.Spec.KubeadmConfigSpec
		}
	case kinds.ControlPlaneGroup + "/KubeadmControlPlaneTemplate":
		admit(ctx, c, kcpconversion.ConvertKubeadmControlPlaneTemplateV1Beta1ToHub, nil,
			new(kcpadmission.KubeadmControlPlaneTemplate).ValidateCreate)
	case kinds.BootstrapGroup + "/KubeadmConfig":
		hook := new(bootstrapadmission.KubeadmConfig)
		if hub := admit(ctx, c, bootstrapconversion.ConvertKubeadmConfigV1Beta1ToHub, nil, hook.ValidateCreate); hub != nil {
			c.kubeadm = &hub.Spec
		}
	case kinds.BootstrapGroup + "/KubeadmConfigTemplate":
		hook := new(bootstrapadmission.KubeadmConfigTemplate)
		if hub := admit(ctx, c, bootstrapconversion.ConvertKubeadmConfigTemplateV1Beta1ToHub, nil, hook.ValidateCreate); hub != nil {
			c.kubeadm = &hub.Spec.Template.Spec
		}
	}
}

// toHub returns an object as the Go type of the current API version, which the webhooks take. It
// is nil for an object that does not convert; the check of its schema says why.
func toHub[Old, Hub any](ctx context.Context, object *manifest.Object, convert func(context.Context, *Old, *Hub) error) *Hub {
	var old Old
	var hub Hub
	// Through JSON, since the unstructured converter is slow on each type that it first meets.
	data, _ := json.Marshal(object.Object) // what fails here does not decode below
	switch object.GroupVersionKind().Version {
	case clusterv1.GroupVersion.Version:
		if kjson.Unmarshal(data, &hub) == nil {
			return &hub
		}
	case "v1beta1":
		if kjson.Unmarshal(data, &old) == nil && convert(ctx, &old, &hub) == nil {
			return &hub
		}
	}
	return nil
}

// admit runs a webhook, and returns the object as that has seen it, or nil.
func admit[Old, Hub any](ctx context.Context, c *check, convert func(context.Context, *Old, *Hub) error,
	setDefaults func(context.Context, *Hub) error, validate func(context.Context, *Hub) (admission.Warnings, error),
) *Hub {
	hub := toHub(ctx, c.stored, convert)
	if hub == nil {
		return nil
	}
	err := enableGates()
	if err == nil && setDefaults != nil {
		err = setDefaults(ctx, hub)
	}
	if err == nil {
		_, err = validate(ctx, hub)
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			c.refusal(cause.Field, cause.Message)
		}
	} else if err != nil {
		c.refusal("", err.Error())
	}
	return hub
}

// structuredValue matches a value in a webhook's message that is too large to help, and may hold a secret.
var structuredValue = regexp.MustCompile(`^(Invalid value): ([\[{].*[\]}]|".{80,}"): `)

// refusal reports what a webhook says against a field.
func (c *check) refusal(fieldPath, message string) {
	// The check of the schema has said all that is useful about a field that it refuses.
	for _, finding := range c.findings {
		if finding.Field == fieldPath && finding.Rule == RuleSchema {
			return
		}
	}
	// On an object that fails its schema, the webhooks mostly restate that in other fields' names.
	isEarlierError := func(finding Finding) bool { return finding.Level == Error && finding.Rule != RuleWebhook }
	if !stableFields.MatchString(fieldPath) && slices.ContainsFunc(c.findings, isEarlierError) {
		return
	}
	message = structuredValue.ReplaceAllString(message, "$1: ")
	message = strings.ToLower(message[:1]) + message[1:]
	if stableFields.MatchString(fieldPath) {
		c.report(Error, RuleWebhook, fieldPath, message)
		return
	}
	c.report(Warning, RuleWebhook, fieldPath, "Cluster API's webhook would refuse this: "+message)
}

// withoutTopology prepares a Cluster for its webhook, which would ask a server for the class.
func withoutTopology(_ context.Context, cluster *clusterv1.Cluster) error {
	if cluster.Spec.Topology.IsDefined() {
		cluster.Spec.Topology, cluster.Spec.InfrastructureRef.Name = clusterv1.Topology{}, cluster.Name
	}
	return nil
}
