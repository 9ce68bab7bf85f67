package kinds

import (
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// The API groups of Cluster API's core, and the conventional ones of its providers.
const (
	CoreGroup           = "cluster.x-k8s.io"
	AddonsGroup         = "addons." + CoreGroup
	BootstrapGroup      = "bootstrap." + CoreGroup
	ControlPlaneGroup   = "controlplane." + CoreGroup
	InfrastructureGroup = "infrastructure." + CoreGroup
)

// NodePoolLabel has a pool's name on its MachineDeployment, its MachinePool or its entry in a topology.
const NodePoolLabel = "lcm." + CoreGroup + "/node-pool"

// The kinds that lcm treats specially.
var (
	Cluster            = schema.GroupKind{Group: CoreGroup, Kind: "Cluster"}
	ClusterClass       = schema.GroupKind{Group: CoreGroup, Kind: "ClusterClass"}
	ClusterResourceSet = schema.GroupKind{Group: AddonsGroup, Kind: "ClusterResourceSet"}
	MachineDeployment  = schema.GroupKind{Group: CoreGroup, Kind: "MachineDeployment"}
	MachinePool        = schema.GroupKind{Group: CoreGroup, Kind: "MachinePool"}
	MachineHealthCheck = schema.GroupKind{Group: CoreGroup, Kind: "MachineHealthCheck"}
	MachineSet         = schema.GroupKind{Group: CoreGroup, Kind: "MachineSet"}
	Machine            = schema.GroupKind{Group: CoreGroup, Kind: "Machine"}
	Namespace          = schema.GroupKind{Kind: "Namespace"}
	Secret             = schema.GroupKind{Kind: "Secret"}
	ConfigMap          = schema.GroupKind{Kind: "ConfigMap"}
	Deployment         = schema.GroupKind{Group: "apps", Kind: "Deployment"}
)

var clusterScoped = []string{
	"APIService", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle", "CSIDriver", "CSINode",
	"CustomResourceDefinition", "DeviceClass", "FlowSchema", "IngressClass", "IPAddress", "MutatingAdmissionPolicy",
	"MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PodSecurityPolicy",
	"PriorityClass", "PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass", "ServiceCIDR", "StorageClass",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment",
	"VolumeAttributesClass",
}

// IsBuiltin reports whether an API group is one of Kubernetes' own.
func IsBuiltin(group string) bool {
	return group == CRD.Group || group == "apiregistration.k8s.io" || scheme.Scheme.IsGroupRegistered(group)
}

// GoType returns the type of one of Kubernetes' own kinds, or nil.
func GoType(gvk schema.GroupVersionKind) reflect.Type {
	if gvk == CRD.WithVersion("v1") {
		return reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()
	}
	return scheme.Scheme.AllKnownTypes()[gvk]
}

// BuiltinKinds returns the names of Kubernetes' own kinds in a group.
func BuiltinKinds(group string) []string {
	var names []string
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if gvk.Group == group {
			names = append(names, gvk.Kind)
		}
	}
	return names
}

// Namespaced reports whether a kind lives in namespaces. A kind that no CRD defines is taken to.
func (find Finder) Namespaced(kind schema.GroupKind) (bool, error) {
	if IsBuiltin(kind.Group) {
		return !slices.Contains(clusterScoped, kind.Kind), nil
	}
	definition, err := find(kind)
	return definition == nil || definition.Namespaced, err
}
