// Package values gathers the user's values from flags, the environment and files, as they were typed.
package values

// The variables that have flags of their own.
const (
	ClusterName        = "CLUSTER_NAME"
	Namespace          = "NAMESPACE"
	Infrastructure     = "INFRASTRUCTURE_PROVIDER"
	Plan               = "CLUSTER_PLAN"
	KubernetesVersion  = "KUBERNETES_VERSION"
	ClusterResources   = "CLUSTER_RESOURCES"
	KubernetesRelease  = "KUBERNETES_RELEASE"
	ControlPlaneCount  = "CONTROL_PLANE_MACHINE_COUNT"
	WorkerCount        = "WORKER_MACHINE_COUNT"
	DeletionProtection = "DELETION_PROTECTION"
	SelfHosted         = "SELF_HOSTED"
)

// IsMachineCount reports whether a variable is the size of the control plane or of the workers.
func IsMachineCount(name string) bool { return name == ControlPlaneCount || name == WorkerCount }

// NodePools is the variable that adds node pools to any plan.
const NodePools = "NODE_POOLS"

// A Value is the text that a user gave for a variable.
type Value struct {
	// Key is the variable's name as the user spelt it.
	Key  string
	Text string
	// Structured is set for a list or map from a file; Text then holds it in YAML's flow style.
	Structured bool
	// Verbatim says that Text is text, whatever it looks like.
	Verbatim bool
	Source   Source
}

// IsFromFile reports whether the value is from a file of values, which several plans may share.
func (v Value) IsFromFile() bool { return !v.Source.IsCommandLine() }
