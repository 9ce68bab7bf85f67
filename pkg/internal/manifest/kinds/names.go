package kinds

import (
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

// CRD is the kind of a CustomResourceDefinition.
var CRD = schema.GroupKind{Group: apiextensions.GroupName, Kind: "CustomResourceDefinition"}

// IsTemplate reports whether a kind is the template of another.
func IsTemplate(kind string) bool { return WithoutTemplate(kind) != kind }

// WithoutTemplate returns the kind that a template makes, or else the kind itself.
func WithoutTemplate(kind string) string { return strings.TrimSuffix(kind, "Template") }
